"""Design structure matrices and tables of trials, in CSV files and Excel workbooks."""

from dsmga.sheets.reading import read_dsm

__all__ = ["read_dsm"]
