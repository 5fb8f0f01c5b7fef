"""Carry a journal over to a changed space that still has all of its candidates."""

import json
from copy import copy
from typing import Any

import numpy as np

from dsmga.arrays import Genes
from dsmga.journal.contents import Contents, Entry, unpacker
from dsmga.journal.identity import as_compared, describe_space, restore_space
from dsmga.messages import listing
from dsmga.packing import Packing
from dsmga.space import Space
from dsmga.space.language import choice_operand
from dsmga.space.scale import Scale
from dsmga.structure import Structure
from dsmga.structure.storage import to_document


class DoesNotFit(ValueError):
    """Says how a space has changed, such that a stored candidate is no longer in it."""


class Translation:
    """From the genes of a stored space to those of today's. Variables go by name, and values by what they are."""

    def __init__(self, stored: Any, space: Space) -> None:
        self._stored, self._described, self._new = stored, describe_space(space), space
        if not isinstance(stored, dict) or space.variables is None:
            was, now = ("named choices" if isinstance(s, dict) else f"{s:,} bits" for s in (stored, self._described))
            raise DoesNotFit(f"it had {was}, and now has {now}")
        self.old = restore_space(stored)
        self._indices = {name: index for index, name in enumerate(space.names)}

    def rows(self, rows: Genes) -> Genes:
        old, new = self.old, self._new
        translated, was_active = np.zeros((len(rows), len(new)), new.dtype), np.zeros((len(rows), len(new)), np.bool_)
        for variable, (name, active) in enumerate(zip(old.names, old.active(rows).T, strict=True)):
            if not active.any():
                continue
            if name not in self._indices:
                raise DoesNotFit(f"it also had {listing(repr(one) for one in old.names if one not in self._indices)}")
            used, inverse = np.unique(rows[active, variable], return_inverse=True)
            genes = np.array([self.gene(variable, gene) for gene in used.tolist()])
            translated[active, self._indices[name]], was_active[active, self._indices[name]] = genes[inverse], True
        if changed := [new.names[at] for at in np.flatnonzero((new.active(translated) != was_active).any(axis=0))]:
            if added := [name for name in changed if name not in self._stored]:
                raise DoesNotFit(f"it lacked {listing(map(repr, added))}")
            raise DoesNotFit(f"{changed[0]!r} had another condition")
        return translated

    def gene(self, variable: int, gene: int) -> int:
        assert self.old.choices is not None and self._new.choices is not None
        name, domain = self.old.names[variable], self.old.choices[variable]
        value = domain.value(gene) if isinstance(domain, Scale) else domain[gene]
        was, now = _choices(self._stored[name]), _choices(self._described[name])
        found = None
        if was is not None and now is not None:
            if was == now[: len(was)]:
                return gene
            # Two choices that read the same, as lambdas do, are known only by their places.
            found = now.index(was[gene]) if was.count(was[gene]) == now.count(was[gene]) == 1 else None
        if found is None and (found := self.gene_of_number(name, value)) is None:
            raise DoesNotFit(f"{name!r} no longer has the value {value!r:.80}")
        return found

    def gene_of_number(self, name: str, value: Any) -> int | None:
        """Find 2 as 2.0 too, and as the text "2.00" of a space file."""
        assert self._new.choices is not None
        if isinstance(value, bool) or not isinstance(value, int | float | str):
            return None
        if isinstance(number := choice_operand(value), str):
            return None
        if isinstance(domain := self._new.choices[self._indices[name]], Scale):
            return domain.find(number)
        numbers = ((gene, one) for gene, one in enumerate(domain) if type(one) in (int, float, str))
        matches = [gene for gene, one in numbers if choice_operand(one) == number]
        return matches[0] if len(matches) == 1 and (type(value), type(domain[matches[0]])) != (str, str) else None

    def on_the_grid(self, entry: Entry, genes: Genes) -> Entry:
        """Give an entry its genes, with each value that was off the grid and that the space now has."""
        moved, left = genes.copy(), {}
        for name, value in (entry.off_grid or {}).items():
            if (gene := self.gene_of_number(name, value)) is None:
                left[name] = value
            else:
                moved[self._indices[name]] = gene
        if not np.array_equal(self._new.active(moved), self._new.active(genes)):
            moved, left = genes, entry.off_grid or {}
        return entry._replace(packed=Packing(self._new.sizes).pack(moved), off_grid=left or None)

    def optional(self, genes: list[int] | None) -> list[int] | None:
        try:
            return None if genes is None else self.rows(np.array([genes], self.old.dtype))[0].tolist()
        except DoesNotFit:  # A baseline that was never scored holds nothing back.
            return None


def in_space(contents: Contents, space: Space) -> Contents:
    """Return the contents with the genes of `space`: the same object if they have them already."""
    described = describe_space(space)
    if "run" not in contents.facts or as_compared(contents.run["space"]) == as_compared(described):
        return contents
    translation, packing, moved = Translation(contents.run["space"], space), Packing(space.sizes), copy(contents)
    old, unpack = Packing(translation.old.sizes), unpacker(translation.old, contents.path)
    stored = np.array([unpack(entry.packed) for entry in contents.entries], old.dtype)
    rows = translation.rows(stored.reshape(-1, len(translation.old)))
    moved.entries = [
        translation.on_the_grid(entry, genes) if entry.off_grid else entry._replace(packed=packing.pack(genes))
        for entry, genes in zip(contents.entries, rows, strict=True)
    ]
    moved.calls = [
        call._replace(packed=packing.pack(translation.rows(old.unpack(call.packed)))) if call.packed else call
        for call in contents.calls
    ]
    moved.legs = [
        leg._replace(settings=leg.settings | {"x0": translation.optional(leg.settings["x0"])}) for leg in contents.legs
    ]
    moved.facts = contents.facts | {"run": contents.run | {"space": described}}
    # The answer may have been only the nearest to a value that the space now has.
    if (result := moved.facts.pop("result", None)) and not any(entry.off_grid for entry in contents.entries):
        # The findings say nothing of the new values. The next leg makes them anew from the scores.
        blank, genes = to_document(Structure(space.names, space.labels)), translation.optional(result["genes"])
        moved.facts["result"] = result | {"genes": genes, "structure": blank, "stop": "running"}
    return moved


def _choices(described: Any) -> list[str] | None:
    choices = described if isinstance(described, list) else described.get("choices")
    return choices and [json.dumps(choice) for choice in json.loads(as_compared(choices))]
