"""The values that expressions work on, and their arithmetic, which is exact for numbers as they are written."""

import ast
import math
import numbers
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Self

import numpy as np

from dsmga.space.scale import exactly

_LARGEST_EXACT_POWER = 4_096
"""In bits. Beyond it a power is worked out in floating point, so that 9 ** 9 ** 9 takes no time."""


def operand(value: Any) -> Any:
    """Return a value as expressions see it: a number exactly as it is written, so that 0.1 + 0.2 <= 0.3 holds."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return exactly(value)
    if type(value) in (list, tuple):
        return type(value)(map(operand, value))
    return value


def choice_operand(choice: Any) -> Any:
    """Text such as "1e-3", which a program must get as it is written, counts as that text and as its number."""
    if isinstance(choice, str) and re.fullmatch(r"[-+]?[\d.][\w.+-]{0,40}", choice):
        for parse in float, lambda text: int(text, 0):
            try:
                return _Numeral.of(exactly(parse(choice)), choice)
            except (ValueError, OverflowError):
                continue
    return operand(choice)


class _Numeral(Fraction):
    text: str

    @classmethod
    def of(cls, number: Fraction, text: str) -> Self:
        numeral = cls(number)
        numeral.text = text
        return numeral

    def __eq__(self, other: object) -> bool:
        return self.text == other if isinstance(other, str) else super().__eq__(other)

    __hash__ = Fraction.__hash__


def as_number(value: Any) -> Any:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{value!r:.60} is not a number")
    return value


def _divide(one: Any, other: Any) -> Any:
    return (Fraction(one) if isinstance(one, int) else one) / other


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, numbers.Rational) and isinstance(exponent, numbers.Rational) and exponent.denominator == 1:
        bits = max(int(base.numerator).bit_length(), int(base.denominator).bit_length())
        if bits * abs(int(exponent.numerator)) <= _LARGEST_EXACT_POWER:
            return Fraction(base) ** int(exponent.numerator)
    if isinstance(result := float(base) ** float(exponent), complex):
        raise ArithmeticError
    return result


ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
