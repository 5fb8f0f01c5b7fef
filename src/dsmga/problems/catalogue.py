"""The built-in problems by name."""

import inspect
import re
from collections.abc import Callable

from dsmga.messages import unknown
from dsmga.problems.additive import cyclic_trap, folded_trap, nk, onemax, spin_glass, trap
from dsmga.problems.base import Problem
from dsmga.problems.hierarchical import hiff, htrap, hxor

BUILT_INS: dict[str, Callable[..., Problem]] = {
    "onemax": onemax,
    "trap": trap,
    "cyclic-trap": cyclic_trap,
    "folded-trap": folded_trap,
    "hiff": hiff,
    "hxor": hxor,
    "htrap": htrap,
    "nk": nk,
    "spin-glass": spin_glass,
}


def parse(text: str) -> Problem:
    """Return the built-in problem that `name:bits` names. Keywords may follow, as in `trap:60:k=4:seed=1`.

    Examples
    --------
    >>> parse("htrap:243")
    <htrap: maximize over 243 bits>
    >>> parse("trap:6:k=3").groups
    ((0, 1, 2), (3, 4, 5))
    """
    written, *parts = (part.strip() for part in re.split("[:,]", text))
    name = written.lower().replace("_", "-")
    if name not in BUILT_INS:
        raise ValueError(unknown("problem", written, BUILT_INS))
    if not parts or not parts[0].isdecimal():
        raise ValueError(f"{text!r} gives no size. Write {name}:BITS, with a whole number of bits.")
    known = list(inspect.signature(BUILT_INS[name]).parameters)[1:]
    keywords = {}
    for part in parts[1:]:
        keyword, _, value = (word.strip() for word in part.partition("="))
        if not value.isdecimal():
            raise ValueError(f"{part!r} in {text!r} is not a keyword with a whole number. Write it like seed=1.")
        if keyword not in known:
            raise ValueError(f"{text!r} does not fit {name}. {unknown('keyword', keyword, known)}")
        keywords[keyword] = int(value)
    return BUILT_INS[name](int(parts[0]), **keywords)
