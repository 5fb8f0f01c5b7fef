import pytest

from dsmga import read_dsm


@pytest.fixture
def read(tmp_path):
    """Read a text as a CSV file, with " / " between its lines. Return the labels and the matrix as lists."""

    def read(text, **options):
        path = tmp_path / "dsm.csv"
        path.write_text(text.replace(" / ", "\n"), encoding="utf-8")
        labels, matrix = read_dsm(path, **options)
        return labels, matrix.tolist()

    return read
