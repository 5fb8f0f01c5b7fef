"""An explanation as plain sentences and a small table."""

from dsmga.messages import counted
from dsmga.records.digits import rounded, with_error
from dsmga.records.explanation import Explanation, Interaction
from dsmga.records.joint import Joint, joint_findings
from dsmga.records.structure import StructureRecord
from dsmga.wording.gains import baseline_text, gain_sentence
from dsmga.wording.phrases import choice, label, members, pair_counts

_TABLE_ROWS = 20
_PAIR_SENTENCES = 8


def describe(structure: StructureRecord) -> str:
    """Return the structure's explanation in the user's names and units, or "" if it has none."""
    return "" if structure.explanation is None else _Writer(structure, structure.explanation).text()


def sentences(structure: StructureRecord) -> list[str]:
    """Return what `describe` says outside its table."""
    return [] if structure.explanation is None else _Writer(structure, structure.explanation).sentences()


def _number(value: float, error: float = 0.0, sign: str = "") -> str:
    if error:
        return with_error(value, error, sign)
    return f"{value:{sign}.{12 if float(value).is_integer() else 6}g}"


def _and(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


class _Writer:
    def __init__(self, structure: StructureRecord, explanation: Explanation) -> None:
        self.structure, self.found = structure, explanation
        self.sign = 1 if explanation.maximized else -1

    def text(self) -> str:
        paragraphs = self._opening(), self._table(), self._other_variables(), self._pairs()
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)

    def sentences(self) -> list[str]:
        return [*self._opening(), *self._other_variables(), *self._pairs()]

    def _opening(self) -> list[str]:
        found, verdict = self.found, ""
        better = "higher" if found.maximized else "lower"
        text = f"The solution scores {_number(found.score, found.error)} ({better} is better)."
        if found.baseline is not None:
            changes = len(found.changes)
            score = ""
            if found.baseline_score is not None:
                score = f", which scores {baseline_text(found) if found.noise else _number(found.baseline_score)}"
            text += (
                f" It makes {counted(changes, 'change')} to the baseline{score}." if changes else " It is the baseline."
            )
            if changes and found.noise:
                verdict = gain_sentence(found.gain, found.score, maximized=found.maximized)
                verdict = verdict or "The two were not measured in turns, so no gain is claimed."
        if found.noise:
            text += f" Single scores have a standard deviation of {rounded(found.noise, found.noise)}."
        if found.modelled:
            text += " The figures below come from the exact model."
        return [text, verdict] if verdict else [text]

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
            size, error = abs(rest[0].size), rest[0].error
            lines.append(
                f"  and {len(rest):,} more, none larger than {rounded(size, error) if error else _number(size)}"
            )
        return lines

    def _other_variables(self) -> list[str]:
        found, settled = self.found, {*self.found.infeasible, *self.structure.irrelevant}
        kinds = (
            (f"The evaluation failed{' or broke a limit' * found.limited} on changing", found.required),
            (f"No effect {'beyond the noise' if found.noise else 'here'} when changed alone", found.inert),
            ("Some changes are not feasible alone", found.infeasible),
            ("Inactive here", found.inactive),
            ("Active here but not in the baseline", sorted({*found.baseline_inactive} - {*found.inactive})),
            ("Effect here not measured", [variable for variable in found.untested if variable not in settled]),
        )
        lines = [f"{title}: {members(self.structure, variables)}." for title, variables in kinds if variables]
        if found.baseline is not None:
            kept = len(found.solution) - len(found.changes) - len(found.inactive)
            lines += [f"Left as in the baseline: {counted(kept, 'variable')}."] if kept else []
        return lines

    def _pairs(self) -> list[str]:
        if len(self.structure.names) < 2:
            return []
        shown = joint_findings(self.found)[:_PAIR_SENTENCES]
        lines = [self._of_joint(one) if isinstance(one, Joint) else self._of_pair(one) for one in shown]
        return [*lines, pair_counts(self.structure)]

    def _of_joint(self, joint: Joint) -> str:
        size, solution = _number(abs(joint.size), joint.error), self.found.solution
        condition = _and([self._condition(gate, solution[gate]) for gate in joint.gates])
        if len(joint.members) == 1:
            return f"Here {self._subject(joint.members[0])} matters only when {condition}, and then by {size}."
        subject, verdict = _and(list(map(self._setting, joint.members))), self._verdict(-joint.size)
        undoing = "either or both" if len(joint.members) == 2 else "any one or two"
        condition = condition and f", and only when {condition}"
        return f"Here {subject} matter only together{condition}: undoing {undoing} makes the score {size} {verdict}."

    def _of_pair(self, pair: Interaction) -> str:
        size, both = _number(abs(pair.size), pair.error), _and(list(map(self._setting, pair[:2])))
        if pair.gate is None or pair.gate_choice is None:
            return f"Here {both} together do {size} {self._verdict(pair.size)} than the sum of their parts."
        if pair.mutual:
            return f"Here {both} stand in for each other: it takes changing both to move the score, by {size}."
        gated, gate = self._name(pair.first + pair.second - pair.gate), self._name(pair.gate)
        return (
            f"{gated} has no effect here, but one of {size} when {gate} is {self._label(pair.gate, pair.gate_choice)}."
        )

    def _verdict(self, gain: float) -> str:
        return "better" if self.sign * gain > 0 else "worse"

    def _setting(self, variable: int) -> str:
        return f"{self._name(variable)} = {self._label(variable, self.found.solution[variable])}{self._rival(variable)}"

    def _subject(self, variable: int) -> str:
        return self._setting(variable) if self._rival(variable) else self._name(variable)

    def _condition(self, variable: int, gene: int) -> str:
        return f"{self._name(variable)} is {self._label(variable, gene)}{self._rival(variable)}"

    def _rival(self, variable: int) -> str:
        """Of several other choices only one was tried in pairs, so a sentence must name it."""
        choices = self.structure.choices
        other = next((effect.other for effect in self.found.effects if effect.variable == variable), None)
        if choices is None or len(choices[variable]) <= 2 or other is None:
            return ""
        return f" (against {self._label(variable, other)})"

    def _name(self, variable: int) -> str:
        return label(self.structure.names[variable])

    def _label(self, variable: int, gene: int) -> str:
        return label(choice(self.structure, variable, gene)) or '""'
