"""Check that every index in a structure from outside points at something."""

import math
from collections.abc import Iterable, Sequence

from dsmga.arrays import Group
from dsmga.packing import MAX_CHOICES
from dsmga.records.clustering import Clustering
from dsmga.records.estimate import Estimate
from dsmga.records.explanation import Explanation
from dsmga.records.parts import Schema
from dsmga.records.structure import StructureRecord
from dsmga.space.outline import Outline
from dsmga.space.scale import Scale
from dsmga.space.variables import check_scale

_MOST_PROCESS_ROWS, _MOST_FACTORS = 5_000, 10


def validate(structure: StructureRecord) -> None:
    """Raise a ValueError that names the first field at odds with `names` and `choices`."""
    check = _Checker(structure)
    check.groups("groups", structure.groups)
    for height, level in enumerate(structure.levels):
        check.groups(f"levels[{height}]", level)
    check.variables("irrelevant", structure.irrelevant)
    check.variables("bus", structure.bus)
    for link in structure.links:
        check.variables("links", link[:2])
    for pair in structure.estimated:
        check.variables("estimated", pair)
    for group, schemata in structure.schemata.items():
        check.settings("schemata", group, *schemata)
    for term in structure.terms:
        check.settings("terms", term.variables, term.values)
    if len(structure.term_errors) not in (0, len(structure.terms)):
        raise ValueError(f"term_errors has {len(structure.term_errors):,} values for {len(structure.terms):,} terms.")
    check.candidate("base", structure.base)
    for compression in structure.compressions:
        check.settings("compressions", compression.variables, *compression.schemata)
        if not compression.variables or not all(compression.children):
            raise ValueError("compressions holds an empty set of variables.")
        if not set().union(*compression.children) <= set(compression.variables):
            raise ValueError(f"compressions has children outside their parent {list(compression.variables)!s:.60}.")
    if structure.explanation is not None:
        _validate_explanation(structure.explanation, check)
    if structure.clustering is not None:
        _validate_clustering(structure.clustering, len(structure.groups), check)


def validate_estimate(estimate: Estimate, outline: Outline, structure: StructureRecord) -> None:
    """The same for an estimate. The kernels that predict check no bounds."""
    check, predictor, labels = _Checker(structure), estimate.predictor, structure.choices or ()
    outline.variables(labels)
    if not len(estimate.importance) == len(estimate.importance_errors) == len(structure.names):
        raise ValueError("estimate.importance and its errors must have a value for each of the names.")
    for variables in *(pair[:2] for pair in estimate.pairs + estimate.surfaces), *estimate.confounded:
        check.variables("estimate", variables)
    check.variables("estimate", estimate.constant + estimate.thin)
    for curve in estimate.curves:
        check.settings("estimate.curves", [curve.variable], *zip(curve.genes))
    check.candidate("estimate.best", estimate.best and estimate.best.genes)
    check.sizes = [one.place_count if isinstance(one, Scale) else len(one) for one in labels] or check.sizes
    if max(check.sizes) > MAX_CHOICES or len(predictor.levels) != len(predictor.values):
        raise ValueError("estimate.predictor does not fit the choices, or lacks a value for some level.")
    if (process := predictor.process) is not None:
        check.settings("estimate.predictor.process", range(len(check.sizes)), *process.rows)
        if not 0 < len(process.rows) == len(process.coefficients) == len(process.variances) <= _MOST_PROCESS_ROWS:
            raise ValueError("estimate.predictor.process must have a coefficient and a variance for each row.")
    elif predictor.table:
        if len(predictor.table) != math.prod(check.sizes):
            raise ValueError("estimate.predictor.table must have a value for each candidate.")
    else:
        check.candidate("estimate.predictor.base", predictor.base)
        for term in predictor.terms:
            check.settings("estimate.predictor.terms", term.variables, term.values)
            if not 0 < len(term.variables) <= _MOST_FACTORS:
                raise ValueError(f"estimate.predictor.terms has a term of {len(term.variables)} variables.")


def tidy(groups: Iterable[Sequence[int]]) -> tuple[Group, ...]:
    """Return groups in order, each once, without single variables."""
    return tuple(sorted({tuple(sorted(group)) for group in groups if len(group) > 1}))


def _validate_clustering(clustering: Clustering, group_count: int, check: "_Checker") -> None:
    if len(clustering.module_names) != group_count:
        raise ValueError("clustering.module_names must have a name for each of the groups.")
    check.groups("clustering.wishes", clustering.wishes.together + clustering.wishes.apart)
    if (current := clustering.current) is not None:
        check.groups("clustering.current.groups", current.groups)
        check.variables("clustering.current.moves", [move.element for move in current.moves])
        modules = range(len(current.groups))
        if len(current.names) != len(modules) or any(move.module not in modules for move in current.moves):
            raise ValueError("clustering.current must name each of its groups, and move elements only to those.")


def _validate_explanation(explanation: Explanation, check: "_Checker") -> None:
    check.candidate("explanation.solution", explanation.solution)
    check.candidate("explanation.baseline", explanation.baseline)
    for effect in explanation.effects:
        check.settings("explanation.effects", [effect.variable], (effect.other,))
    for pair in explanation.interactions:
        check.variables("explanation.interactions", pair[:2])
        if pair.gate not in (None, pair.first, pair.second):
            raise ValueError(f"explanation.interactions has the gate {pair.gate}, which is not one of its pair.")
        if pair.gate is not None and pair.gate_choice is not None:
            check.settings("explanation.interactions", [pair.gate], (pair.gate_choice,))
    for independent in explanation.independent:
        check.variables("explanation.independent", independent)
    for field in "untested", "inert", "required", "infeasible", "inactive", "baseline_inactive":
        check.variables(f"explanation.{field}", getattr(explanation, field))


class _Checker:
    def __init__(self, structure: StructureRecord) -> None:
        count = len(structure.names)
        for choices in structure.choices or ():
            if isinstance(choices, Scale):
                check_scale(choices)
        self.sizes = [2] * count if structure.choices is None else list(map(len, structure.choices))
        if not count:
            raise ValueError("names is empty.")
        if len(self.sizes) != count or not all(self.sizes):
            raise ValueError(f"choices must list at least one choice for each of the {count:,} names.")

    def variables(self, field: str, variables: Sequence[int]) -> None:
        for variable in variables:
            if not 0 <= variable < len(self.sizes):
                raise ValueError(f"{field} has the index {variable}, but names run from 0 to {len(self.sizes) - 1}.")
        if len(set(variables)) < len(variables):
            raise ValueError(f"{field} repeats a variable in {list(variables)!s:.60}.")

    def groups(self, field: str, groups: Sequence[Sequence[int]]) -> None:
        for group in groups:
            self.variables(field, group)
            if not group:
                raise ValueError(f"{field} holds an empty group.")

    def settings(self, field: str, variables: Sequence[int], *schemata: Schema) -> None:
        self.variables(field, variables)
        for schema in schemata:
            if len(schema) != len(variables):
                raise ValueError(f"{field} has {len(schema):,} values for {len(variables):,} variables.")
            for variable, gene in zip(variables, schema, strict=True):
                if not 0 <= gene < self.sizes[variable]:
                    raise ValueError(f"{field} has the choice {gene} for variable {variable}, which lacks it.")

    def candidate(self, field: str, schema: Schema | None) -> None:
        if schema is not None:
            self.settings(field, range(len(self.sizes)), schema)
