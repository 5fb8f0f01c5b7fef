"""Groups from links."""

from collections.abc import Iterable

from dsmga.arrays import Group


def connected(pairs: Iterable[tuple[int, int]]) -> tuple[Group, ...]:
    """Return the sets of variables that these pairs tie together."""
    homes: dict[int, frozenset[int]] = {}
    for first, second in pairs:
        if second not in homes.get(first, ()):
            joined = homes.get(first, frozenset([first])) | homes.get(second, frozenset([second]))
            homes.update(dict.fromkeys(joined, joined))
    return tuple(sorted(tuple(sorted(home)) for home in set(homes.values())))
