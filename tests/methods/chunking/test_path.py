import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.archive import FAILED
from dsmga.methods.chunking.path import NoTurn, Path, split, take_steps
from dsmga.methods.comparing import comparer_for


@given(st.lists(st.integers(0, 5), min_size=2, max_size=20), st.sampled_from([0.25, 0.5, 0.75]), st.data())
def test_split_agrees_with_a_search_of_all_cuts(weights, share, data):
    low, high, own = (data.draw(st.integers(0, len(weights) - 1)) for _ in range(3))
    live = [at for at in range(low, high + 1) if weights[at] and at != own]
    first, cut, last = split(np.array(weights, float), low, high, own, share)
    assert (first, last) == (live[0], live[-1]) if live else first > last
    if len(live) > 1:
        below = np.cumsum([weights[at] * (at in live) for at in range(first, last + 1)])
        assert cut == first + np.abs(below[:-1] - share * below[-1]).argmin()


@given(st.integers(0, 999), st.integers(0, 9), st.integers(-1, 9))
def test_take_steps_agrees_with_numpy(seed, cut, toggled):
    rng = np.random.default_rng(seed)
    (start, end), step_of = rng.integers(4, size=(2, 70), dtype=np.uint8), rng.integers(1, 10, 70, np.int32)
    take_steps(row := start.copy(), end, step_of, cut, toggled)
    assert row.tolist() == np.where((step_of <= cut) ^ (step_of == toggled), end, start).tolist()


def path_over(bench, length, cuts_at_once=0, stops_short=False):
    ends = np.zeros(length, np.uint8), np.ones(length, np.uint8)
    path = Path(*ends, [*range(length)], np.arange(length), comparer_for(bench.context), stops_short)
    path.cuts_at_once = cuts_at_once
    return path


@pytest.mark.parametrize("cuts_at_once", [0, 1, 4])
def test_a_bisection_names_the_partner_wherever_the_two_lie(bench_for, cuts_at_once):
    for gene, partner in np.argwhere(~np.eye(9, dtype=bool)).tolist():
        bench = bench_for(lambda x, pair=(gene, partner): x[pair[0]] == x[pair[1]], 9)
        assert bench.run(path_over(bench, 9, cuts_at_once).bisect(gene, {gene})) == partner


def test_a_gene_without_a_partner_has_none_named(bench_for):
    bench = bench_for(lambda x: x[1] - x[2], 9)
    answers = [bench.run(path_over(bench, 9).bisect(gene, {gene})) for gene in range(3)]
    assert answers == [NoTurn.INDIFFERENT, NoTurn.UNKNOWN, NoTurn.UNKNOWN]


def test_genes_that_are_ruled_out_cost_nothing(bench_for):
    bench = bench_for(lambda x: x[0] == x[40], 64)
    path = path_over(bench, 64)
    for gene in set(range(64)) - {0, 40}:
        path.weigh(gene, 0)
    assert bench.run(path.bisect(0, {0})) == 40 and len(bench.archive) == 4


def test_a_failed_cut_is_made_elsewhere(bench_for):
    def score(x):
        return FAILED if not len(bench.archive) else x[0] == x[5]

    bench = bench_for(score, 64)
    assert bench.run(path_over(bench, 64).bisect(0, {0})) == 5


@pytest.mark.parametrize(("gene", "partner"), [(3, 8), (8, 7), (0, 8)])
def test_a_path_that_stops_short_never_scores_its_end(bench_for, gene, partner):
    bench = bench_for(lambda x: x[gene] == x[partner], 9)
    assert bench.run(path_over(bench, 9, stops_short=True).bisect(gene, {gene})) == partner
    assert not bench.archive.rows(range(len(bench.archive))).all(axis=1).any()
