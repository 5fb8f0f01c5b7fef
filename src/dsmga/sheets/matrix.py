"""Read the marks of a matrix whose rows and columns have been found."""

import numpy as np
from scipy.sparse import csr_array

from dsmga.messages import counted, listing
from dsmga.sheets.cells import is_void, shown
from dsmga.sheets.labelled import Body
from dsmga.sheets.marks import check_marks, weights_by_code
from dsmga.sheets.merges import covered, unmerged
from dsmga.sheets.records import Choices, Dsm
from dsmga.sheets.table import Table, check_elements
from dsmga.sheets.voids import check_values


def read_matrix(table: Table, body: Body, choices: Choices) -> Dsm:
    if choices.weight is not None:
        raise ValueError("It is a matrix, and --weight (in Python, weight=) chooses a column in a list of links.")
    n = len(body.labels)
    check_elements(n)
    _check_row_widths(table, body)
    table, merged = _with_known_marks(table, body, choices)
    # A workbook ends at its last filled cell, which may be short of the matrix's last row or column.
    missing = np.maximum(np.array([body.rows.max(), body.columns.max()]) + 1 - table.codes.shape, 0)
    whole = np.pad(table.codes, [(0, missing[0]), (0, missing[1])]) if missing.any() else table.codes
    codes = whole[np.ix_(body.rows, body.columns)]
    diagonal = {(one, one): table.texts[code] for one, code in enumerate(codes.diagonal().tolist()) if code}
    np.fill_diagonal(codes, 0)

    def place(code: int) -> str:
        row, column = divmod(int(np.argmax(codes == code)), n)
        pair = f"{shown(body.labels[row])} and {shown(body.labels[column])}"
        return f"{table.place(body.rows[row], body.columns[column])} for {pair}"

    weights, notes = weights_by_code(table, codes, choices.marks, place, np.count_nonzero(codes) == n * (n - 1))
    rows, columns = np.nonzero((weights != 0)[codes])
    matrix = csr_array((weights[codes[rows, columns]], (rows, columns)), shape=(n, n))
    own = np.argwhere(((weights != 0) & (weights != table.numbers))[codes]).tolist()
    own_marks = diagonal | {(row, column): table.texts[codes[row, column]] for row, column in own}
    owners = {row: element for element, row in enumerate(body.rows.tolist())}
    return Dsm(body.labels, matrix, "matrix", body.notes + merged + notes, own_marks, [owners])


def _with_known_marks(table: Table, body: Body, choices: Choices) -> tuple[Table, list[str]]:
    """Spread merged marks over their cells, and refuse void marks and labels. Return the table and notes."""
    if not table.merges and not table.voids.any():
        return table, []
    cells, diagonal = table.mask(body.rows, body.columns), np.zeros(table.codes.shape, bool)
    diagonal[body.diagonal(table)] = True
    spread = []
    for area, _, rows, columns in covered(table):
        count = cells[rows, columns].sum()
        # Without labels to go by, a merged cell may be one wide element or several. The diagonal holds no marks.
        if (count and not body.frame) or (count > 1 and diagonal[rows, columns].any()):
            raise ValueError(
                f"It is unclear which links the merged cells {area} stand for. Unmerge them, and mark each link."
            )
        spread += [str(area)] * bool(count > 1)
    table = unmerged(table, cells)
    check_marks(table, cells & ~diagonal, choices.marks)
    if body.frame:
        check_values(table, table.mask(body.frame.heading_row, body.columns))
        check_values(table, table.mask(body.rows, body.frame.label_column))
        # Names may stand beside the codes that pair the rows with the columns.
        if any(is_void(label.split(" (")[0]) for label in body.labels):
            check_values(table, ~cells)
    else:
        # Only positions say whose a cell is, and a row of void cells would pass for a title.
        check_values(table, ~cells | diagonal & any(map(is_void, body.labels)))
    return table, [f"A merged mark counts in each cell that it covers: {listing(spread, 6)}."] if spread else []


def _check_row_widths(table: Table, body: Body) -> None:
    """Many short rows are a triangle, or trimmed. A rare one has lost a cell, and its marks may have slipped."""
    if table.widths is None:
        return
    rows = body.rows[body.rows < len(table.widths)]
    needed = np.where(body.columns == body.columns.max(), body.columns.max(), body.columns.max() + 1)[: len(rows)]
    short = np.flatnonzero(table.widths[rows] < needed)
    if 0 < len(short) <= max(1, len(rows) // 10):
        row = rows[short[0]]
        raise ValueError(
            f"The matrix is not square: {table.row_name(row)}, for {shown(body.labels[short[0]])}, has "
            f"{counted(int(table.widths[row]), 'cell')} where the others have {body.columns.max() + 1:,}. "
            "Add what is missing."
        )
