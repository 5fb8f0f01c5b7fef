"""An explanation as plain sentences and a small table."""

from dsmga.messages import counted
from dsmga.structure.core import Structure
from dsmga.structure.explanation import Explanation, Interaction
from dsmga.structure.phrases import choice, label, members

_TABLE_ROWS = 20
_PAIR_SENTENCES = 8


def describe(structure: Structure) -> str:
    """Return the structure's explanation in the user's names and units, or "" if it has none."""
    return "" if structure.explanation is None else _Writer(structure, structure.explanation).text()


def sentences(structure: Structure) -> list[str]:
    """Return what `describe` says outside its table."""
    return [] if structure.explanation is None else _Writer(structure, structure.explanation).sentences()


def _number(value: float, error: float = 0.0, sign: str = "") -> str:
    if error:
        return f"{float(f'{value:.3g}'):{sign}.12g} ± {float(f'{error:.2g}'):.12g}"
    return f"{value:{sign}.{12 if float(value).is_integer() else 6}g}"


class _Writer:
    def __init__(self, structure: Structure, explanation: Explanation) -> None:
        self.structure, self.found = structure, explanation
        self.sign = 1 if explanation.maximized else -1

    def text(self) -> str:
        paragraphs = [self._opening()], self._table(), self._other_variables(), self._pairs()
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)

    def sentences(self) -> list[str]:
        return [self._opening(), *self._other_variables(), *self._pairs()]

    def _opening(self) -> str:
        found = self.found
        text = f"The solution scores {_number(found.score)} ({'higher' if found.maximized else 'lower'} is better)."
        if found.baseline is not None:
            changes = sum(new != old for new, old in zip(found.solution, found.baseline, strict=True))
            score = "" if found.baseline_score is None else f", which scores {_number(found.baseline_score)}"
            text += f" It makes {counted(changes, 'change')} to the baseline{score}."
        if found.noise:
            text += f" Repeated scores have a standard deviation of {found.noise:.2g}."
        if found.modelled:
            text += " The figures below come from the exact model."
        return text

    def _table(self) -> list[str]:
        found = self.found
        if not found.effects:
            return []
        rows = [("variable", "setting", "instead of", "effect on the score")]
        for variable, other, size, error in found.effects[:_TABLE_ROWS]:
            harm = " (worse)" if self.sign * size < 0 else ""
            labels = self._label(variable, found.solution[variable]), self._label(variable, other)
            rows.append((self._name(variable), *labels, _number(size, error, "+") + harm))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if rest := found.effects[_TABLE_ROWS:]:
            lines.append(f"  and {len(rest):,} more, none larger than {_number(abs(rest[0].size))}")
        return lines

    def _other_variables(self) -> list[str]:
        found = self.found
        kinds = (
            ("The evaluation fails without the setting of", found.required),
            (f"No effect {'beyond the noise' if found.noise else 'here'} when changed alone", found.inert),
            ("Untested", found.untested),
        )
        lines = [f"{title}: {members(self.structure, variables)}." for title, variables in kinds if variables]
        if found.baseline is not None:
            kept = sum(new == old for new, old in zip(found.solution, found.baseline, strict=True))
            lines += [f"Left as in the baseline, and untested: {counted(kept, 'variable')}."] if kept else []
        return lines

    def _pairs(self) -> list[str]:
        found = self.found
        covered = len(found.effects) + len(found.inert) + len(found.required) + len(found.untested)
        if not (pairs := covered * (covered - 1) // 2):
            return []
        shown = sorted(found.interactions, key=lambda pair: pair.gate is None)[:_PAIR_SENTENCES]
        lines = [self._sentence(pair) for pair in shown]
        untested = pairs - len(found.interactions) - len(found.independent)
        counts = (
            (len(found.interactions), "interacting"),
            (len(found.independent), "with no interaction beyond the noise" if found.noise else "independent here"),
            (untested, "not worked out" if found.modelled else "untested"),
        )
        tally = ", ".join(f"{count:,} {kind}" for count, kind in counts if count)
        return [*lines, f"Of {counted(pairs, 'pair')}: {tally}."]

    def _sentence(self, pair: Interaction) -> str:
        solution, size = self.found.solution, _number(abs(pair.size), pair.error)
        both = " and ".join(f"{self._name(one)} = {self._label(one, solution[one])}" for one in pair[:2])
        verdict = "better" if self.sign * pair.size > 0 else "worse"
        if pair.gate is None or pair.gate_choice is None:
            return f"{both} together do {size} {verdict} than the sum of their parts."
        if not pair.mutual:
            gated = self._name(pair.first + pair.second - pair.gate)
            condition = f"{self._name(pair.gate)} is {self._label(pair.gate, pair.gate_choice)}"
            return f"{gated} matters only when {condition}, and then by {size}."
        if pair.gate_choice == solution[pair.gate]:
            return f"{both} matter only together, and then make the score {size} {verdict}."
        return f"{both} stand in for each other: only changing both moves the score, by {size}."

    def _name(self, variable: int) -> str:
        return label(self.structure.names[variable])

    def _label(self, variable: int, gene: int) -> str:
        return label(choice(self.structure, variable, gene)) or '""'
