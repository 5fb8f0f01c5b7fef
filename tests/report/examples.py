"""Structures and results of every shape that the product makes, built directly so that tests need no search."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from dsmga import Result, Structure
from dsmga.archive import Outcome
from dsmga.packing import Packing
from dsmga.records.scoring import Scoring
from dsmga.records.trials import Trials
from dsmga.space import Space
from dsmga.structure import Compression, Effect, Evidence, Explanation, Interaction, Link, Term

HOSTILE = (
    "<script>alert(1)</script>",
    "</script><img src=x onerror=alert(2)>",
    "\"'><svg onload=alert(3)>",
    "<!--",
    "$\\frac{$ & co",
    "{{7*7}} ${x}",
    "line\nbreak\x1b[31m",
    "Kühler " + "x" * 300,
)


def bits(n):
    return tuple(f"x{index}" for index in range(n))


def shuffled(n, groups):
    places = np.random.default_rng(0).permutation(n).tolist()
    return tuple(tuple(sorted(places[variable] for variable in group)) for group in groups)


def model(n, groups, **fields):
    """An exact model with one term for each group."""
    rng = np.random.default_rng(1)
    pairs = sorted({pair for group in groups for pair in combinations(group, 2)})
    return Structure(
        bits(n),
        groups=groups,
        links=tuple(Link(*pair, rng.uniform(0.3, 1)) for pair in pairs),
        schemata={group: ((1,) * len(group), (0,) * len(group)) for group in groups},
        terms=tuple(Term(group, (1,) * len(group), rng.normal()) for group in groups),
        base=(0,) * n,
        evidence=(Evidence("exact model", "The model predicted 40 fresh points.", 40),),
        **fields,
    )


def traps(n, k=4, idle=0):
    groups = shuffled(n, [range(start, start + k) for start in range(0, n - idle, k)])
    return model(n, groups, irrelevant=tuple(sorted(set(range(n)).difference(*groups))))


def ring(n, k=5, stride=1):
    return model(n, shuffled(n, [[(start + step) % n for step in range(k)] for start in range(0, n, stride)]))


def grid(side):
    n = side * side
    across = [(one, one + 1) for one in range(n) if (one + 1) % side]
    return model(n, shuffled(n, across + [(one, one + side) for one in range(n - side)]))


def clauses(n):
    rng = np.random.default_rng(2)
    return model(n, tuple({tuple(sorted(rng.choice(n, 3, replace=False).tolist())) for _ in range(4 * n)}))


def chunks(depth):
    """A binary hierarchy as chunking finds it: levels and schemata, but no links."""
    n = 2**depth
    levels = tuple(
        shuffled(n, [range(start, start + 2**level) for start in range(0, n, 2**level)])
        for level in range(1, depth + 1)
    )
    return Structure(
        bits(n),
        groups=levels[0],
        levels=levels,
        schemata={group: ((0,) * len(group), (1,) * len(group)) for level in levels for group in level},
        evidence=(Evidence("local optima", "These variables moved together in 12 local optima.", 12),),
    )


def compressed(depth):
    """The same hierarchy as DSMGA++ finds it, with every third block a generation late."""
    plain, compressions = chunks(depth), []
    below = tuple((variable,) for variable in range(2**depth))
    for height, level in enumerate(plain.levels):
        for index, group in enumerate(level):
            generation = 3 * height + 1 + (index % 3 == 2)
            compressions.append(Compression(generation, group, below[2 * index : 2 * index + 2], plain.schemata[group]))
        below = level
    compressions.sort()
    lengths = [2**depth - sum(one.generation <= now for one in compressions) for now in range(3 * depth)]
    return replace(
        plain,
        links=tuple(Link(*group, 0.4) for group in plain.groups),
        compressions=tuple(compressions),
        lengths=tuple(lengths),
        evidence=(Evidence("population", "Mutual information in a population of 400.", 400),),
    )


def half_compressed():
    levels, compression = (((0, 1), (2, 3)), ((0, 1, 2, 3),)), Compression(1, (0, 1), ((0,), (1,)), ((0, 0),))
    return Structure(bits(4), groups=levels[0], levels=levels, compressions=(compression,), lengths=(4, 3))


def sheet(n, size, bus=0, stray=0.02, names=None):
    """A clustered spreadsheet: directed, weighted and partly negative."""
    rng = np.random.default_rng(3)
    groups = shuffled(n, [range(start, min(start + size, n - bus)) for start in range(0, n - bus, size)])
    module = np.full(n, -1)
    for index, group in enumerate(groups):
        module[list(group)] = index
    chance = np.where(module[:, None] == module, 0.7, stray)
    chance[module < 0] = chance[:, module < 0] = 0.6
    np.fill_diagonal(chance, 0)
    rows, columns = np.nonzero(rng.random((n, n)) < chance)
    weights = rng.choice([-1.0, 1.0, 2.0, 3.0], len(rows), p=[0.05, 0.4, 0.3, 0.25])
    return Structure(
        names or tuple(f"part {index}" for index in range(n)),
        groups=groups,
        levels=(groups, tuple(tuple(sorted(sum(groups[at : at + 2], ()))) for at in range(0, len(groups), 2))),
        bus=tuple(np.flatnonzero(module < 0).tolist()),
        links=tuple(map(Link, rows.tolist(), columns.tolist(), weights.tolist())),
        directed=True,
        description_length=321.5,
        evidence=(Evidence("matrix", f"A matrix with {len(rows):,} marks."),),
    )


def one_way():
    links, evidence = (Link(1, 0, -2.5),), (Evidence("matrix", "A matrix with 1 mark."),)
    return Structure(("pump", "valve", "lamp"), groups=((0, 1),), links=links, directed=True, evidence=evidence)


def dense(n):
    """Every cell has a weight of its own: the most that a report of `n` elements can have to hold."""
    structure, rng = sheet(n, n // 10, stray=0), np.random.default_rng(5)
    rows, columns = np.nonzero(~np.eye(n, dtype=bool))
    return replace(
        structure, links=tuple(map(Link, rows.tolist(), columns.tolist(), rng.lognormal(size=len(rows)).tolist()))
    )


def flips(
    names=("opt", "inline", "unroll", "lto", "vectorize", "threads", "strip", "debug"), levels=("O1", "O2", "Os")
):
    """Eight named choices, explained against a baseline. The score is minimised."""
    return Structure(
        names,
        choices=(levels, *[("off", "on")] * 7),
        groups=((1, 3), (2, 4)),
        links=(Link(1, 3, 40.0), Link(2, 4, 12.0)),
        schemata={(1, 3): ((1, 1),), (2, 4): ((1, 1),)},
        irrelevant=(7,),
        explanation=Explanation(
            solution=(2, 1, 1, 1, 1, 1, 0, 0),
            score=1625.0,
            maximized=False,
            baseline=(0,) * 8,
            baseline_score=2010.0,
            effects=(
                Effect(0, 0, -240.0),
                Effect(3, 0, -95.0),
                Effect(1, 0, -40.0),
                Effect(4, 0, -30),
                Effect(2, 0, 4),
            ),
            interactions=(Interaction(1, 3, -40.0, gate=3, gate_choice=1), Interaction(2, 4, 12.0)),
            independent=((0, 1), (0, 3)),
            untested=(5,),
        ),
        evidence=(Evidence("flips", "22 flips around the best solution.", 22),),
    )


def run(structure, count=300, **fields):
    """A finished, minimising run that ends at the structure's solution."""
    rng = np.random.default_rng(4)
    history = 1625 + np.round(400 * np.exp(-5 * np.arange(count) / count) + rng.exponential(60, count))
    history[17::40], history[-1] = np.nan, 1625
    genes = structure.explanation.solution if structure.explanation else rng.integers(2, size=len(structure.names))
    named = structure.choices and zip(structure.names, structure.choices, genes, strict=True)
    defaults = {
        "x": {name: values[gene] for name, values, gene in named} if named else np.array(genes),
        "fun": 1625.0,
        "fun_error": 0.0,
        "nfev": count,
        "success": True,
        "stop": "budget",
        "message": "Spent the budget.",
        "direction": "minimize",
        "history": history,
        "failures": dict.fromkeys(np.flatnonzero(np.isnan(history)).tolist(), "The command exited with status 1."),
    }
    fields = defaults | fields
    choices = structure.choices and dict(zip(structure.names, structure.choices, strict=True))
    space = Space(choices or len(structure.names))
    rows = rng.integers(space.sizes, size=(len(fields["history"]), len(space))).astype(np.uint8)
    rows[-1:] = genes
    outcomes = [Outcome(score, fields["failures"].get(at)) for at, score in enumerate(fields["history"])]
    trials = Trials.of(Scoring(space, fields["direction"]), list(map(Packing(space.sizes).pack, rows)), outcomes)
    return Result(**fields, trials=trials, genes=np.array(genes, np.uint8), _structure=structure)


def hostile():
    structure = flips(HOSTILE, HOSTILE[:3])
    structure = replace(
        structure, levels=(structure.groups, ((1, 2, 3, 4),)), evidence=(Evidence("flips", HOSTILE[1]),)
    )
    return run(structure, message=HOSTILE[0], failures={17: HOSTILE[1]})


SHAPES = {
    "nothing known": lambda: Structure(bits(8)),
    "one variable": lambda: Structure(bits(1)),
    "traps": lambda: traps(12, idle=4),
    "overlapping traps": lambda: ring(24, stride=4),
    "chain": lambda: ring(30),
    "grid": lambda: grid(5),
    "clauses": lambda: clauses(20),
    "chunks": lambda: chunks(3),
    "compressed": lambda: compressed(4),
    "half compressed": half_compressed,
    "sheet": lambda: sheet(30, 7, bus=2),
    "flips": flips,
}


@st.composite
def structures(draw):
    """Any mixture of overlapping groups, levels that need not nest, links, a bus and irrelevant variables."""
    n = draw(st.integers(2, 12))
    variables = st.integers(0, n - 1)
    group = st.sets(variables, min_size=2).map(lambda chosen: tuple(sorted(chosen)))
    groups = st.lists(group, max_size=5, unique=True).map(tuple)
    directed = draw(st.booleans())
    pairs = st.tuples(variables, variables).filter(lambda pair: pair[0] < pair[1] or (directed and pair[0] > pair[1]))
    weights = draw(st.dictionaries(pairs, st.floats(-9, 9).filter(bool), max_size=15))
    return Structure(
        tuple(draw(st.lists(st.text(max_size=8), min_size=n, max_size=n, unique=True))),
        groups=draw(groups),
        levels=tuple(draw(st.lists(groups, max_size=3))),
        bus=tuple(draw(st.sets(variables, max_size=2))),
        irrelevant=tuple(draw(st.sets(variables, max_size=2))),
        links=tuple(Link(*pair, weight) for pair, weight in weights.items()),
        directed=directed,
    )
