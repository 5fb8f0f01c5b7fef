"""Tell the formats of problem files apart."""

from collections.abc import Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

from dsmga.problems.base import Problem
from dsmga.problems.lines import MAX_BYTES, Line, significant_lines
from dsmga.problems.maxcut import read_graph
from dsmga.problems.maxsat import read_with_header, read_without_header


def read(path: str | PathLike[str]) -> Problem:
    r"""Return the problem in a file: a `MaxSat` for DIMACS CNF and WCNF, or a `MaxCut` for a Gset or Biq Mac graph.

    The first line that is not a comment shows the format. A malformed file raises a ValueError that names the line.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "either.cnf")
    ...     _ = path.write_text("p cnf 2 2\n1 2 0\n-1 -2 0\n")
    ...     problem = read(path)
    >>> problem.direction, problem([[0, 0], [0, 1]])
    ('minimize', array([1., 0.]))
    """
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a problem file.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        try:
            return _read_lines(path, significant_lines(file))
        except ValueError as error:
            raise ValueError(f"{path}, {error}") from None


def _read_lines(path: Path, lines: Iterator[Line]) -> Problem:
    if (first := next(lines, None)) is None:
        raise Line(1, []).fault("the file is empty, or holds only comments.")
    words, suffix = first.words, path.suffix.lower()
    if words[0] in ("p", "P"):
        return read_with_header(path.name, first, lines)
    if suffix == ".cnf" and words[0] != "h":
        raise first.fault("a CNF file must start with 'p cnf VARIABLES CLAUSES'. Put c before any comment.")
    if suffix == ".wcnf" or words[0] == "h" or (len(words) > 2 and words[-1] == "0"):
        return read_without_header(path.name, chain([first], lines))
    if len(words) == 2:
        return read_graph(path.name, first, lines)
    raise first.fault(
        f"{' '.join(words)[:40]!r} starts no known format. Expected 'p cnf ...', 'p wcnf ...', a weighted clause, "
        "or a graph's 'NODES EDGES' with a space between. Put c before any comment."
    )
