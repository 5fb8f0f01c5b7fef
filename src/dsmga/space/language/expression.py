"""Turn a syntax tree into functions that say whether it holds, and how far it is from holding."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

from dsmga.space.language.operands import ARITHMETIC, as_number, operand
from dsmga.space.language.syntax import compared_texts, parse

MAX_LENGTH = 50_000

Values = Mapping[str, Any]
"""An `operand` for each name. An inactive variable is absent."""
_Term = Callable[[Values], Any]

_LANGUAGE = "Use names, numbers, quoted text, + - * / // % **, comparisons, in, and, or, not, min, max and abs."
_NUMBERS: Any = int, Fraction, float
_FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max, "abs": abs}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_OPPOSITES = {ast.Lt: operator.ge, ast.LtE: operator.gt, ast.Gt: operator.le, ast.GtE: operator.lt}


class Expression:
    """A parsed condition. `names` are the variables or metrics in it, and `role` says in errors what it is.

    >>> rule = Expression("`tree-ter` + share <= 1.3 and level in ('-O2', '-O3')")
    >>> rule.names, rule.holds({"tree-ter": True, "share": operand(0.3), "level": "-O2"})
    (('tree-ter', 'share', 'level'), True)
    """

    def __init__(self, text: str, role: str = "The constraint") -> None:
        if not isinstance(text, str):
            raise TypeError(f'{role} is {text!r:.80}. Write it as text, such as "a + b <= 4".')
        self.text, self.role, self.title = text, role, f"{role} {_abridged(text)!r}"
        if len(text) > MAX_LENGTH:
            raise ValueError(f"{self.title} has over {MAX_LENGTH:,} characters. Split it up.")
        try:
            tree = parse(text)
            self._names: dict[str, None] = {}
            self._gap = self._gap_of(tree)
            self.compared_texts = tuple(compared_texts(tree))
            """Each name that is compared with quoted text, and that text."""
        except SyntaxError as error:
            advice = "Write == to compare." if re.search(r"(?<![=!<>])=(?!=)", text) else _LANGUAGE
            raise ValueError(
                f"{self.title} cannot be read: {error.msg.partition(' (')[0].rstrip('.?')}. {advice} "
                "A name such as tree-ter goes in backticks."
            ) from None
        except (RecursionError, MemoryError):
            raise ValueError(f"{self.title} is too long or too deeply nested. Split it up.") from None
        self.names = tuple(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.text, self.role)

    def holds(self, values: Values) -> bool:
        """A part that needs an absent name, or divides by zero, is not true. Text in a sum raises a TypeError."""
        return not self.gap(values)

    def gap(self, values: Values) -> float:
        """Return 0 if it holds, and otherwise how far it is from holding, which a search for a remedy can follow."""
        return self._gap(values)

    def margin(self, values: Values) -> float:
        """Return how far it is from breaking if it holds, and otherwise minus its gap."""
        return -self._gap(values) or self._opposite_gap(values)

    @cached_property
    def _opposite_gap(self) -> Callable[[Values], float]:
        return self._gap_of(parse(self.text), negated=True)

    def _gap_of(self, node: ast.expr, negated: bool = False) -> Callable[[Values], float]:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self._gap_of(node.operand, not negated)
        if isinstance(node, ast.BoolOp):
            parts = [self._gap_of(part, negated) for part in node.values]
            return _gap_of_all(parts) if isinstance(node.op, ast.And) != negated else _gap_of_any(parts)
        if isinstance(node, ast.Compare) and not negated:
            terms = [self._term(node.left), *map(self._compared, node.ops, node.comparators)]
            links = zip(node.ops, terms, terms[1:], strict=False)
            return _gap_of_all([_gap_between(_COMPARISONS[type(test)], *sides) for test, *sides in links])
        if isinstance(node, ast.Compare) and all(type(test) in _OPPOSITES for test in node.ops):
            terms = list(map(self._term, [node.left, *node.comparators]))
            links = zip(node.ops, terms, terms[1:], strict=False)
            return _gap_of_any([_gap_between(_OPPOSITES[type(test)], *sides) for test, *sides in links])
        term = self._term(node)
        return _gap_between(operator.is_not if negated else operator.is_, lambda values: bool(term(values)), _true)

    def _term(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(value=None | int() | float() | str() as written):
                constant = operand(written)
                return lambda values: constant
            case ast.Name(id=name):
                self._names[name] = None
                return operator.itemgetter(name)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Not() as sign):
                inner = self._term(node.operand)
                if isinstance(sign, ast.Not):
                    return lambda values: not inner(values)
                factor = -1 if isinstance(sign, ast.USub) else 1
                return lambda values: factor * as_number(inner(values))
            case ast.BinOp():
                return self._chain(node)
            case ast.BoolOp():
                return _first_deciding(list(map(self._term, node.values)), isinstance(node.op, ast.Or))
            case ast.Compare():
                terms = [self._term(node.left), *map(self._compared, node.ops, node.comparators)]
                links = list(zip([_COMPARISONS[type(test)] for test in node.ops], terms, terms[1:], strict=False))
                return lambda values: all(test(left(values), right(values)) for test, left, right in links)
            case ast.Tuple() | ast.List():
                items, kind = list(map(self._term, node.elts)), tuple if isinstance(node, ast.Tuple) else list
                return lambda values: kind([item(values) for item in items])
            case ast.Call(func=ast.Name(id=name), args=[_, *rest], keywords=[]) if name in _FUNCTIONS and not (
                rest and name == "abs"
            ):
                function, arguments = _FUNCTIONS[name], list(map(self._term, node.args))
                return lambda values: function(*[argument(values) for argument in arguments])
        raise self._outside(node)

    def _compared(self, test: ast.cmpop, node: ast.expr) -> _Term:
        if type(test) not in _COMPARISONS:
            raise ValueError(f"{self.title} uses `is`. Write == or != instead.")
        return self._term(ast.Tuple(node.elts) if isinstance(node, ast.Set) else node)

    def _chain(self, node: ast.expr) -> _Term:
        """Take a + b + c in a loop, since a sum of many variables is nested too deeply for recursion."""
        links = []
        while isinstance(node, ast.BinOp):
            if type(node.op) not in ARITHMETIC:
                raise self._outside(node)
            links.append(node)
            node = node.left
        first, steps = self._term(node), [(ARITHMETIC[type(one.op)], self._term(one.right)) for one in links[::-1]]

        summed = [node, *(one.right for one in links)]
        if all(isinstance(one.op, ast.Add) for one in links) and all(isinstance(one, ast.Name) for one in summed):
            read = operator.itemgetter(*(one.id for one in summed if isinstance(one, ast.Name)))
            return lambda values: sum(read(values))  # A count of hundreds of switches must be quick.

        def work_out(values: Values) -> Any:
            result = as_number(first(values))
            for combine, term in steps:
                other = term(values)
                result = combine(result, other if type(other) is int else as_number(other))
            return result

        return work_out

    def _outside(self, node: ast.expr) -> ValueError:
        return ValueError(f"{self.title} uses {_abridged(ast.unparse(node))!r}, which is not allowed. {_LANGUAGE}")


def _true(values: Values) -> bool:
    return True


def _gap_between(test: Callable[[Any, Any], Any], left: _Term, right: _Term) -> Callable[[Values], float]:
    def gap(values: Values) -> float:
        try:
            if test(one := left(values), other := right(values)):
                return 0.0
            goals = other if isinstance(other, tuple | list) else [other]
            numbers = [goal for goal in goals if isinstance(goal, _NUMBERS)] if isinstance(one, _NUMBERS) else []
            distance = float(min((abs(one - goal) for goal in numbers), default=1))
        except (KeyError, ArithmeticError):
            return 1.0
        return distance if 0 < distance < math.inf else 1.0

    return gap


def _gap_of_all(parts: list[Callable[[Values], float]]) -> Callable[[Values], float]:
    def gap(values: Values) -> float:
        total = 0.0
        for part in parts:
            try:
                total += part(values)
            except TypeError:
                if not total:  # Otherwise an earlier part guards this one, as in "depth != None and depth < 5".
                    raise
        return total

    return parts[0] if len(parts) == 1 else gap


def _gap_of_any(parts: list[Callable[[Values], float]]) -> Callable[[Values], float]:
    def gap(values: Values) -> float:
        least = math.inf
        for part in parts:
            if not (least := min(least, part(values))):
                break
        return least

    return gap


def _first_deciding(terms: list[_Term], decides: bool) -> _Term:
    def work_out(values: Values) -> Any:
        for term in terms:
            if bool(value := term(values)) == decides:
                break
        return value

    return work_out


def _abridged(text: str) -> str:
    return text if len(text) <= 120 else text[:117] + "..."
