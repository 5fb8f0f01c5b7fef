"""Lists of links: one to a row, or each element with all that it depends on."""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dsmga.arrays import Floats, Ints
from dsmga.messages import counted, listing, unknown
from dsmga.sheets.cells import BLANKS, Kind, folded, shown
from dsmga.sheets.frames import TOP_ROWS
from dsmga.sheets.labelled import TOTAL
from dsmga.sheets.marks import weights_by_code
from dsmga.sheets.records import Choices, Dsm
from dsmga.sheets.table import Table, check_elements

_NOUN = r"(?:[ _-]?(?:id|name|node|element|component|part|task|activity|item|system))*"
_SOURCE = re.compile(rf"{_NOUN}[ _-]?(?:source|src|from|origin|sender|provider|supplier|upstream|von|quelle){_NOUN}")
_TARGET = re.compile(
    rf"{_NOUN}[ _-]?(?:target|tgt|to|dest|dst|destination|receiver|consumer|downstream|nach|ziel){_NOUN}"
)
_NEEDS = re.compile(r"(?:immediate )?predecessors?|depends[ _-]?(?:up)?on|dependenc(?:y|ies)|prerequisites?|requires")
_SIDE = re.compile(r"(node|element|component|part|task|item|vertex|)[ _-]?[12abijuv]|row|col(umn)?")
_WEIGHT = re.compile(r"weights?|strength|value|adjacency")
_SERIAL = re.compile(r"|#|(?:(?:link|edge|row|interface)[ _-]?)?(?:id|no\.?|nr\.?|number|index|name|key)|unnamed: 0")
_NO_WEIGHTS = "This list has no column of weights. Leave out --weight (in Python, weight=)."


class Columns(NamedTuple):
    """Where a list is. Without headings, `heading_row` is None."""

    heading_row: int | None
    source: int
    target: int
    several_sources: bool = False


def headed_columns(table: Table, choices: Choices) -> Columns | None:
    """Find the headings that the user named, or those that lists of links usually have."""
    tops = table.filled_rows[:TOP_ROWS].tolist()
    for top in tops:
        headings = [folded(text) for text in table.line(top, slice(200))]
        if choices.source is not None and choices.target is not None:
            wanted = folded(choices.source), folded(choices.target)
            if set(wanted) <= set(headings):
                return Columns(top, headings.index(wanted[0]), headings.index(wanted[1]), True)
            continue
        sources, targets, needs = (
            [column for column, heading in enumerate(headings) if pattern.fullmatch(heading)]
            for pattern in (_SOURCE, _TARGET, _NEEDS)
        )
        if len(sources) * len(targets) > 1:
            raise ValueError(
                f"Several columns could be a link's ends: {listing(map(shown, table.line(top, sources + targets)))}. "
                "Choose with --source and --target (in Python, source= and target=)."
            )
        if sources and targets:
            return Columns(top, sources[0], targets[0])
        if needs and len(others := [column for column, text in enumerate(headings) if text and column != needs[0]]):
            needed = {
                piece for text in set(table.line(slice(top + 1, None), needs[0])) for piece in (text, *_pieces(text))
            }
            known = [len(needed.intersection(table.line(slice(top + 1, None), column)) - {""}) for column in others]
            if max(known) or len(others) == 1:
                return Columns(top, needs[0], others[int(np.argmax(known))], True)
    if choices.source is not None and choices.target is not None:
        headings = max(([text for text in table.line(top, slice(200)) if text] for top in tops), key=len)
        missing = choices.target if folded(choices.source) in map(folded, headings) else choices.source
        raise ValueError(unknown("column", missing, headings))
    return None


def guessed_columns(table: Table, has_headings: bool | None) -> Columns | None:
    """Recognise a narrow table as links if two of its columns draw on the same names."""
    columns = table.filled_columns.tolist()
    rows = np.flatnonzero(np.count_nonzero(table.codes, axis=1) > 1)
    if not 2 <= len(columns) <= 8 or not len(rows):
        return None
    top = int(rows[0])
    sides = [column for column in columns if _SIDE.fullmatch(folded(table.text(top, column)))]
    for source, target in combinations(columns, 2):
        ends = table.codes[rows][:, [source, target]]
        numbers = table.numbers[ends[1:]]
        numbered = ~np.isnan(numbers)
        if not ends.all() or np.mean(ends[:, 0] == ends[:, 1]) > 0.25 or np.any(numbers[numbered] % 1):
            continue
        if numbered.any() and (len(columns) > 3 or len(rows) <= len(columns) + 1 or source != columns[0]):
            continue
        if len(np.unique(ends, axis=0)) < 0.75 * len(ends) or numbered[:, 0].any() != numbered[:, 1].any():
            continue
        recurs = np.isin(ends[0], ends[1:]).any()
        plainly_headed = sides == [source, target] and not recurs and table.are(Kind.WORDS, ends[0]).all()
        if not (plainly_headed or len(np.intersect1d(ends[:, 0], ends[:, 1]))):
            continue
        kinds = table.are(Kind.NUMBER, table.codes[rows])
        words_over_numbers = len(rows) > 1 and np.any(~kinds[0] & (table.codes[top] != 0) & kinds[1:].all(axis=0))
        if has_headings is None and not (recurs or plainly_headed or words_over_numbers or kinds[0].any()):
            raise ValueError(
                f"In this list of links, {table.row_name(top)} may be headings or the first link. Say which with "
                "--labels or --no-labels (in Python, labels=True or False)."
            )
        headed = (plainly_headed or words_over_numbers) if has_headings is None else has_headings
        return Columns(top if headed else None, source, target)
    return None


def read_links(table: Table, columns: Columns, choices: Choices) -> Dsm:
    """Put each link in its target's row and its source's column. Elements are in order of first appearance."""
    rows, notes = _link_rows(table, columns)
    ends: Ints = table.codes[rows][:, [columns.source, columns.target]].astype(np.int64)
    weights = _weights(table, columns, rows, choices, notes)
    names = table.texts
    if columns.several_sources:
        names, ends, weights = _spread(table, columns, rows, weights)
    is_roster = columns.several_sources and np.isin(ends[:, 0], [0, *ends[:, 1]]).all()
    listed = ends[:, 1] if is_roster else ends[:, :: 1 if columns.source < columns.target else -1].ravel()
    codes, first = np.unique(listed[listed != 0], return_index=True)
    check_elements(len(codes))
    codes = codes[np.argsort(first)]
    index = np.zeros(len(names), np.int64)
    index[codes] = np.arange(len(codes))
    linked = ends.all(axis=1) & (ends[:, 0] != ends[:, 1]) & (weights != 0)
    sources, targets = index[ends[linked]].T
    matrix = csr_array((weights[linked], (targets, sources)), shape=(len(codes), len(codes)))
    if repeats := int(linked.sum()) - matrix.nnz:
        notes.append(f"Added the weights of {counted(repeats, 'repeated link')}.")
    matrix.eliminate_zeros()
    labels = [names[code] for code in codes]
    _check_spellings(table, labels)
    return Dsm(labels, matrix, "list of links", notes)


def _check_spellings(table: Table, labels: list[str]) -> None:
    """In a list, a slip of the keyboard would make a second element."""
    spellings: dict[str, str] = {}
    for label in labels:
        if (first := spellings.setdefault(folded(label).rstrip("."), label)) != label:
            place = table.place(*np.argwhere(table.codes == table.texts.index(label))[0])
            raise ValueError(
                f"{shown(label)} in {place} differs from {shown(first)} only in its spelling. "
                "Write them alike if they are one element, or rename one if they are two."
            )


def _link_rows(table: Table, columns: Columns) -> tuple[Ints, list[str]]:
    """Return the rows of links and of lone elements, without titles, totals and notes."""
    rows, both = table.filled_rows, [columns.source, columns.target]
    whole = np.count_nonzero(table.codes[:, both], axis=1) == 2
    if columns.heading_row is None:
        rows = rows[rows >= whole.argmax()]
    else:
        repeated_headings = (table.codes[rows][:, both] == table.codes[columns.heading_row, both]).all(axis=1)
        rows = rows[(rows > columns.heading_row) & ~repeated_headings]
    if not table.codes[rows][:, both].any():
        raise ValueError("It has the headings of a list of links, but no links under them.")
    if columns.heading_row is not None:
        _check_width(table, rows[whole[rows]], columns.heading_row)
    skipped, last = [], np.flatnonzero(whole)[-1]
    for row in rows[~whole[rows]].tolist():
        texts = [text for text in table.line(row, slice(None)) if text]
        is_note = len(texts) == 1 and re.search(r"^(#|\*|```)|: |\.$", texts[0])
        if (row > last and TOTAL.fullmatch(folded(texts[0]))) or is_note:
            skipped.append(row)
        elif not table.codes[row, columns.target] if columns.several_sources else len(texts) > 1:
            empty = columns.source if table.codes[row, columns.target] else columns.target
            raise ValueError(f"A link lacks one end: {table.place(row, empty)} is empty. Fill it, or delete the row.")
    notes = [f"Left out as no part of the list: {listing(map(table.row_name, skipped), 6)}."] if skipped else []
    return np.setdiff1d(rows, skipped), notes


def _check_width(table: Table, rows: Ints, heading_row: int) -> None:
    """A cell past the headings comes from an unquoted comma, which has cut a name or a number in two."""
    width = table.codes.shape[1] if table.widths is None else table.widths[heading_row]
    if len(beyond := np.argwhere(table.codes[rows, width:])):
        row, column = rows[beyond[0, 0]], width + beyond[0, 1]
        raise ValueError(
            f"Stray {shown(table.text(row, column))} in {table.place(row, column)}, past the last heading. "
            "Put quotation marks around a name or number that holds a separator."
        )


def _weights(table: Table, columns: Columns, rows: Ints, choices: Choices, notes: list[str]) -> Floats:
    headings = {
        column: table.flipped.row_name(column)
        if columns.heading_row is None
        else table.text(columns.heading_row, column)
        for column in table.filled_columns[:200].tolist()
        if column not in (columns.source, columns.target)
    }
    candidates = [
        column for column, heading in headings.items() if _holds_weights(table, columns, rows, column, heading)
    ]
    if choices.weight is not None:
        chosen = [column for column, heading in headings.items() if folded(heading) == folded(choices.weight)]
        if not chosen:
            raise ValueError(unknown("weight column", choices.weight, headings.values()) if headings else _NO_WEIGHTS)
    else:
        chosen = candidates
    if len(chosen) > 1:
        raise ValueError(
            f"It has several columns of weights: {listing(shown(headings[column]) for column in chosen)}. "
            f"Choose one with --weight, such as --weight {shown(headings[chosen[0]])} (in Python, weight=)."
        )
    if not chosen:
        return np.ones(len(rows))
    codes = table.codes[rows, chosen[0]]
    unweighted = (codes == 0) & table.codes[rows][:, [columns.source, columns.target]].all(axis=1)
    if (
        unweighted.any() and len(candidates) < 2
    ):  # Among several kinds of weight, an empty cell means none of that kind.
        place = table.place(rows[unweighted.argmax()], chosen[0])
        raise ValueError(f"A link has no weight: {place} is empty. Fill it, with 0 for no link.")
    by_code, assumed = weights_by_code(
        table, codes, choices.marks, lambda code: table.place(rows[np.argmax(codes == code)], chosen[0]), False
    )
    notes += [f"The weights are from {shown(headings[chosen[0]])}.", *assumed]
    return by_code[codes]


def _holds_weights(table: Table, columns: Columns, rows: Ints, column: int, heading: str) -> bool:
    codes = table.codes[rows, column]
    if _WEIGHT.fullmatch(folded(heading)):
        return bool(codes.any())
    describes_elements = (
        columns.several_sources
        and columns.heading_row is not None
        and _NEEDS.fullmatch(folded(table.text(columns.heading_row, columns.source)))
    )
    serial = _SERIAL.fullmatch(folded(heading)) and (heading or len(np.unique(codes)) == len(codes))
    return not (describes_elements or serial) and 2 * table.are(Kind.NUMBER, codes).sum() > np.count_nonzero(codes)


def _pieces(text: str) -> list[str]:
    return [piece.strip() for piece in re.split(r"[,;\n]", text) if piece.strip()]


def _spread(table: Table, columns: Columns, rows: Ints, weights: Floats) -> tuple[list[str], Ints, Floats]:
    """Make one link of each source in cells such as "A, B". Return the names, the ends as indices, and the weights."""
    targets = table.line(rows, columns.target)
    known = {"": 0} | {name: index for index, name in enumerate(dict.fromkeys(targets), 1)}
    listed, links = set(targets), []
    for row, target, weight in zip(rows.tolist(), targets, weights.tolist(), strict=True):
        cell = table.text(row, columns.source)
        pieces = [""] if folded(cell) in BLANKS and cell not in listed else [cell]
        if cell not in listed and listed.intersection(_pieces(cell)):
            pieces = _pieces(cell)
            if strangers := [piece for piece in pieces if piece not in listed]:
                raise ValueError(f"In {table.place(row, columns.source)}: {unknown('element', strangers[0], targets)}")
        links += [(known.setdefault(piece, len(known)), known[target], weight) for piece in pieces]
    spread = np.array(links).reshape(-1, 3)
    return list(known), spread[:, :2].astype(np.int64), spread[:, 2]
