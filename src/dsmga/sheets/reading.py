"""`read_dsm`: choose the sheet and its layout, and read the marks."""

import math
import os
from collections.abc import Mapping
from pathlib import Path

from dsmga.arrays import Floats
from dsmga.messages import listing
from dsmga.sheets.bare import bare_body, headed_body
from dsmga.sheets.cells import shown, unguarded
from dsmga.sheets.current import find_heading, no_such_column, with_current, without_column
from dsmga.sheets.dsm_editor import plain_export
from dsmga.sheets.files import open_tables
from dsmga.sheets.frames import Frame, corner_frame, labelled_frame, matched_frame
from dsmga.sheets.labelled import Body, labelled_body
from dsmga.sheets.link_columns import guessed_columns, headed_columns
from dsmga.sheets.links import read_links
from dsmga.sheets.lookalikes import blaming_figures, has_plain_diagonal
from dsmga.sheets.matrix import read_matrix
from dsmga.sheets.merges import filled_down
from dsmga.sheets.records import OWN_SHEETS, Choices, Dsm
from dsmga.sheets.table import NoDsmError, Table
from dsmga.sheets.voids import blaming_voids


def read_dsm(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    cell_range: str | None = None,
    labels: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    marks: Mapping[str, float] | None = None,
    encoding: str | None = None,
    weighted: bool = True,
) -> tuple[list[str], Floats]:
    """Read a design structure matrix from CSV, TSV or Excel, saved as a matrix or as a list of links.

    Most files need no option. Where a file can be read in several ways, the error names the option that decides.

    Parameters
    ----------
    path
        A file of up to 200 MB, 30 million cells a sheet and 10,000 elements.
    sheet
        The name of the sheet, if several hold a DSM.
    cell_range
        The cells of the DSM with its labels, such as "A3:M15", if the sheet holds more.
    labels
        Whether the first row and column are labels. For a list, whether it has headings.
    source, target, weight
        The headings of a list's columns.
    marks
        Weights for cells that hold text, such as {"high": 3, "low": 1}. Ticks and letters are otherwise 1.
    encoding
        Of a text file that is not UTF-8.
    weighted
        If False, every link is 1, or -1 if its weight is negative. A list's other columns of numbers are ignored.

    Returns
    -------
    labels
        The elements in the file's order. Without labels in the file, they are "1", "2" and so on.
    matrix
        Square, with a zero diagonal. A link of a list is in its target's row and its source's column.

    Raises
    ------
    ValueError
        If the file is faulty, ambiguous or too large. The message gives the place and the remedy.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "pump.csv")
    ...     _ = path.write_text(";Shaft;Motor\\nMotor;0,5;\\nShaft;;2")
    ...     read_dsm(path)
    (['Motor', 'Shaft'], array([[0. , 0.5],
           [2. , 0. ]]))
    """
    dsm = load(Path(path), Choices(sheet, cell_range, labels, source, target, weight, marks or {}, encoding, weighted))
    return dsm.labels, (dsm.matrix if weighted else dsm.matrix.sign()).toarray()


def load(path: Path, choices: Choices) -> Dsm:
    """Do the work of `read_dsm`, keeping the matrix sparse and an account of the reading."""
    if (choices.source is None) != (choices.target is None):
        raise ValueError("Name both ends of a link: --source and --target (in Python, source= and target=).")
    if not all(math.isfinite(weight) for weight in choices.marks.values()):
        raise ValueError("The weight of a mark must be a finite number.")
    try:
        loaders = open_tables(path, choices.sheet, choices.encoding)
    except ValueError as error:
        raise ValueError(f"Cannot read {path}. {error}") from None
    if set(OWN_SHEETS) <= loaders.keys():  # Our own output, whose list of interfaces is a DSM too.
        loaders = {OWN_SHEETS[0]: loaders[OWN_SHEETS[0]]}
    outcomes: dict[str | None, Dsm | ValueError] = {}
    for sheet, loader in loaders.items():
        try:
            outcomes[sheet] = _read_table(loader(), choices)
        except ValueError as error:
            outcomes[sheet] = error.with_traceback(None)
    # A sheet with a faulty DSM is a candidate too: passing it over would answer from the wrong sheet.
    found = [sheet for sheet, outcome in outcomes.items() if not isinstance(outcome, NoDsmError)]
    if len(found) > 1 or (not found and len(outcomes) != 1):
        names = [str(sheet) for sheet in found or outcomes]
        problem = "Several sheets hold a DSM" if found else "No DSM shows on any of its sheets"
        raise ValueError(
            f"Cannot read {path}. {problem}: {listing(map(shown, names), 30)}. "
            f"Choose one with --sheet, such as --sheet {shown(''.join(names[:1]))} (in Python, sheet=)."
        )
    sheet = (found or list(outcomes))[0]
    if isinstance(outcome := outcomes[sheet], ValueError):
        raise ValueError(f"Cannot read {path}{'' if sheet is None else f', sheet {shown(sheet)}'}. {outcome}")
    labels = [unguarded(label) for label in outcome.labels] if sheet is None else outcome.labels
    labels = labels if len(set(labels)) == len(labels) else outcome.labels
    renamed = dict(zip(outcome.labels, labels, strict=True))
    current = outcome.current and {renamed[label]: module for label, module in outcome.current.items()}
    return outcome._replace(sheet=sheet, labels=labels, current=current)


def _read_table(table: Table, choices: Choices) -> Dsm:
    table = table if choices.cell_range is None else table.cropped(choices.cell_range)
    if not table.codes.any():
        raise NoDsmError("It is empty." if choices.cell_range is None else f"{choices.cell_range} is empty.")
    plain, groups = plain_export(table)
    heading = groups if choices.current is None else find_heading(table, choices.current)
    try:
        dsm = _read_layout(without_column(plain, heading) if heading else plain, choices)
    except ValueError as error:
        raise blaming_voids(table, error) from None
    if heading is None and choices.current is not None:
        raise no_such_column(table, choices.current)
    return with_current(dsm, table, heading) if heading else dsm


def _read_layout(table: Table, choices: Choices) -> Dsm:
    """Try the layouts, from the one that shows most plainly to the one that shows least."""
    if choices.labels is not False:
        table = table.with_corner().with_labels_first()
    frame = matched_frame(table) if choices.source is None and choices.labels is None else None
    listed, columns, no_links = filled_down(table), None, None
    try:
        if choices.labels is not False and (frame is None or len(frame.shared) < 3):
            columns = headed_columns(listed, choices)
        if columns is None and frame is None:
            columns = guessed_columns(listed, choices.labels)
    except NoDsmError as error:
        no_links = error
    if columns:
        return read_links(listed, columns, choices)
    try:
        body = _matrix_body(table, frame, choices)
    except ValueError as error:
        raise no_links or (error if frame or choices.labels is not None else blaming_figures(table, error)) from None
    if no_links and not (frame or choices.labels or has_plain_diagonal(table, body)):
        raise no_links
    return read_matrix(table, body, choices)


def _matrix_body(table: Table, frame: Frame | None, choices: Choices) -> Body:
    if choices.labels is False:
        return bare_body(table)
    if choices.labels:
        return labelled_body(table, corner_frame(table))
    if frame := labelled_frame(table, frame):
        return labelled_body(table, frame)
    if beside := headed_body(table.flipped):
        return beside._replace(rows=beside.columns, columns=beside.rows)
    return headed_body(table) or bare_body(table)
