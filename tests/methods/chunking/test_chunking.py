import numpy as np
import pytest

from dsmga import problems
from dsmga.methods.chromosome import Chromosome
from dsmga.methods.chunking.blocks import BlockFinder
from dsmga.methods.chunking.hierarchy import Hierarchy
from dsmga.methods.chunking.search import Chunking
from dsmga.methods.chunking.survey import Advice, Survey
from dsmga.methods.climbing import greedy_pass
from dsmga.methods.comparing import comparer_for


def climbed(bench):
    start = bench.rng.integers(2, size=len(bench.context.sizes), dtype=np.uint8)
    return bench.run(greedy_pass(start, bench.context, bench.rng))


def blocks_found(bench, start, hints=()):
    context, everything = bench.context, list(range(len(start)))
    finder = BlockFinder(
        start.astype(np.uint8), Chromosome(context.sizes), context, comparer_for(context), bench.rng, everything
    )
    bench.run(finder.find(list(map(list, hints)), None))
    return finder, {tuple(block.genes) for block in finder.blocks}


@pytest.mark.parametrize("width", [1, 16])
@pytest.mark.parametrize("seed", range(4))
def test_the_finder_gives_each_trap_its_better_setting(bench_for, width, seed):
    trap = problems.trap(40, seed=seed)
    bench = bench_for(lambda x: trap(x[:40]), 43, width, seed)
    finder, groups = blocks_found(bench, np.append(1 - trap.solution, [0, 0, 0]))
    assert groups == set(trap.groups) and finder.indifferent == {40, 41, 42}
    assert finder.genes[:40].tolist() == trap.solution.tolist()
    assert bench.most_in_flight == width and len(bench.archive) < 400


def test_true_hints_spare_the_search_and_false_ones_are_refused(bench_for):
    trap = problems.trap(40, seed=1)
    bench = bench_for(trap, 40)
    assert blocks_found(bench, 1 - trap.solution, trap.groups)[1] == set(trap.groups) and len(bench.archive) < 50
    assert not blocks_found(bench, 1 - trap.solution, problems.trap(40, seed=2).groups)[1]


def test_a_block_that_the_climb_left_unfinished_is_found_in_the_second_round(bench_for):
    trap = problems.trap(40, seed=1)
    start = 1 - trap.solution
    start[list(trap.groups[0][:2])] ^= 1
    assert blocks_found(bench_for(trap, 40, 8), start)[1] == set(trap.groups)


@pytest.mark.parametrize("seed", range(5))
def test_variables_that_hang_on_a_block_form_no_false_one(bench_for, seed):
    def score(x):  # Thirty pairs, and six variables that each follow a member of one.
        return 5 * (x[0:60:2] == x[1:60:2]).sum() + (x[60:] == x[0:12:2]).sum()

    groups = blocks_found(bench_for(score, 66, seed=seed), np.zeros(66))[1]
    true = [{at, at + 1, 60 + at // 2} if at < 12 else {at, at + 1} for at in range(0, 60, 2)]
    assert len(groups) >= 24 and all(any(whole.issuperset(group) for whole in true) for group in groups)


@pytest.mark.parametrize("name", ["hiff:32", "hxor:32", "htrap:27"])
@pytest.mark.parametrize("width", [1, 8])
def test_a_hierarchy_has_the_true_levels_and_settings(bench_for, name, width):
    problem = problems.parse(f"{name}:seed=1")
    bench = bench_for(problem, problem.n, width)
    hierarchy = Hierarchy(bench.context, comparer_for(bench.context), bench.rng, ())
    bench.run(hierarchy.ascend(climbed(bench).genes, set()))
    found, best = hierarchy.structure(), bench.archive.best_row()
    assert list(map(set, found.levels[:2])) == list(map(set, problem.levels[:2]))
    assert bench.archive.best_score == pytest.approx(problem.optimum)
    for group, (first, second) in found.schemata.items():
        assert list(first) == best[list(group)].tolist() == [1 - one for one in second]


def test_two_starts_that_agree_give_a_verdict_and_one_level_gives_none(bench_for):
    for problem, has_verdict in (problems.hiff(32, seed=1), True), (problems.trap(30, seed=1), False):
        bench = bench_for(problem, problem.n)
        chunking = Chunking(bench.context, bench.rng)
        bench.run(chunking.run(climbed(bench)))
        assert (chunking.verdict is not None, set(chunking.levels[0])) == (has_verdict, set(problem.groups))


@pytest.mark.parametrize(
    ("name", "width", "advised"),
    [("hiff:64", 1, True), ("htrap:81", 1, True), ("trap:60", 1, False), ("trap:60", 8, True), ("nk:60", 1, False)],
)
def test_the_survey_advises_chunking_for_hierarchies_and_for_blocks_on_many_workers(bench_for, name, width, advised):
    problem, advice = problems.parse(f"{name}:seed=1"), []
    for seed in range(5):
        bench = bench_for(problem, problem.n, width, seed)
        survey = Survey(bench.context, comparer_for(bench.context), bench.rng, climbed(bench))
        advice.append(bench.run(survey.advise(tuple)) is Advice.PATHS)
    assert advice.count(advised) >= 4


def chunked(bench):
    chunking = Chunking(bench.context, bench.rng)
    top = climbed(bench)
    bench.run(chunking.run_if_advised(top))
    bench.run(chunking.run_if_advised(top))
    return chunking


@pytest.mark.parametrize("name", ["hiff:32", "htrap:27"])
@pytest.mark.parametrize("form", ["noise", "slow runs", "ripple"])
def test_imperfect_scores_give_the_true_levels_and_a_verdict(bench_for, name, form):
    problem, rng = problems.parse(f"{name}:seed=1"), np.random.default_rng(0)
    extra = {
        "noise": lambda x: 0.3 * rng.normal(),
        "slow runs": lambda x: 0.3 * rng.normal() - 30 * (rng.random() < 0.03),
        "ripple": lambda x: 0.03 * np.random.default_rng(x).normal(),
    }[form]
    bench = bench_for(lambda x: problem(x[:-5]) + extra(x), problem.n + 5, noise=0.3 * (form != "ripple"))
    chunking = chunked(bench)
    assert list(map(set, chunking.levels)) == list(map(set, problem.levels)) and chunking.verdict
    assert problem(chunking.favourite[:-5]) == pytest.approx(problem.optimum) and len(bench.archive) < 2000
    assert form != "ripple" or len(bench.archive) == bench.archive.distinct


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("words", [[[0], [1], [2]], [[0], [1], [2], [3]], [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]])
def test_a_block_keeps_every_setting_that_competes(bench_for, words, noise):
    words, rng = np.array(words), np.random.default_rng(0)

    def score(x):  # hIFF over eight symbols, each spelled as one of the words.
        matches = (x.reshape(8, 1, -1) == words).all(axis=2)
        level, total = np.where(matches.any(axis=1), matches.argmax(axis=1), -1), 2 * matches.sum()
        while len(level) > 1:
            level = np.where(level[::2] == level[1::2], level[::2], -1)
            total += 16 / len(level) * (level >= 0).sum()
        return total

    bench = bench_for(lambda x: score(x) + noise * rng.normal(), [words.max() + 1] * 8 * words.shape[1], noise=noise)
    chunking = chunked(bench)
    assert score(chunking.favourite) == 64 and [len(level) for level in chunking.levels[-3:]] == [4, 2, 1]
    assert {len(settings) for settings in chunking.hierarchy.structure().schemata.values()} == {len(words)}
