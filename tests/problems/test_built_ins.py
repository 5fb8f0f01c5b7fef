import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga import problems

SMALL = [
    "onemax:9",
    "trap:10",
    "trap:12:k=3",
    "cyclic-trap:12",
    "folded-trap:12",
    "hiff:8",
    "hxor:8",
    "htrap:9",
    "nk:12",
    "nk:7:k=0",
    "spin-glass:9",
    "spin-glass:16:periodic=1",
]


def every_row(n):
    return (np.arange(2**n)[:, None] >> np.arange(n)) & 1


def printed_pairing(x, matches):
    """Eqs. 1 to 4 of Yu & Goldberg (2006): whether the block is valid, and its score."""
    if len(x) == 1:
        return True, 1
    left, right = x[: len(x) // 2], x[len(x) // 2 :]
    (left_valid, left_score), (right_valid, right_score) = (printed_pairing(half, matches) for half in (left, right))
    valid = left_valid and right_valid and matches(left, right)
    return valid, left_score + right_score + len(x) * valid


def printed_htrap(x, k, top=True):
    if len(x) == 1:
        return x[0], 0
    size = len(x) // k
    symbols, scores = zip(*(printed_htrap(x[at : at + size], k, False) for at in range(0, len(x), size)), strict=True)
    if "-" in symbols:
        return "-", sum(scores)
    ones = sum(symbols)
    value = 1 if ones == k else (0.9 if top else 1) * (k - 1 - ones) / (k - 1)
    return {0: 0, k: 1}.get(ones, "-"), sum(scores) + len(x) * value


def blocky(n, unit):
    """Rows with long uniform runs, since random ones never reach the upper levels."""
    return st.lists(st.sampled_from([[0] * unit, [1] * unit, [0] * (unit - 1) + [1]]), min_size=n, max_size=n).map(
        lambda blocks: list(itertools.chain(*blocks))
    )


def test_hiff_and_hxor_follow_the_printed_equations():
    rows = every_row(8).tolist()
    assert problems.hiff(8)(rows).tolist() == [printed_pairing(x, lambda a, b: a == b)[1] for x in rows]
    opposite = [printed_pairing(x, lambda a, b: a == [1 - bit for bit in b])[1] for x in rows]
    assert problems.hxor(8)(rows).tolist() == opposite


@given(blocky(9, 3), blocky(4, 4))
def test_htrap_follows_the_printed_equation(ternary, quaternary):
    assert problems.htrap(27)(ternary) == pytest.approx(printed_htrap(ternary, 3)[1])
    assert problems.htrap(16, k=4)(quaternary) == pytest.approx(printed_htrap(quaternary, 4)[1])


@given(st.lists(st.integers(0, 1), min_size=60, max_size=60))
def test_block_problems_sum_their_blocks(x):
    def trap(bits):
        return 1 if all(bits) else (4 - sum(bits)) / 5

    folded = [1, 0, 0.4, 0.8, 0.4, 0, 1]
    assert problems.onemax(60)(x) == sum(x)
    assert problems.trap(60)(x) == pytest.approx(sum(trap(x[at : at + 5]) for at in range(0, 60, 5)))
    assert problems.cyclic_trap(60)(x) == pytest.approx(sum(trap((x + x)[at : at + 5]) for at in range(0, 60, 4)))
    assert problems.folded_trap(60)(x) == pytest.approx(sum(folded[sum(x[at : at + 6])] for at in range(0, 60, 6)))


@pytest.mark.parametrize("seed", ["", ":seed=1", ":seed=2"])
@pytest.mark.parametrize("text", SMALL)
def test_the_optimum_is_exactly_the_highest_score(text, seed):
    problem = problems.parse(text + seed)
    scores = problem(every_row(problem.n))
    assert problem.optimum == scores.max() == problem(problem.solution)
    assert set(scores[scores > problem.optimum - 1e-10]) == {problem.optimum}


@pytest.mark.parametrize("text", SMALL)
def test_exactly_the_pairs_inside_a_true_group_interact(text):
    problem = problems.parse(f"{text}:seed=3")
    scores, index = problem(every_row(problem.n)), np.arange(2**problem.n)
    found = set()
    for first, second in itertools.combinations(range(problem.n), 2):
        a, b = 1 << first, 1 << second
        if np.abs(scores - scores[index ^ a] - scores[index ^ b] + scores[index ^ a ^ b]).max() > 1e-9:
            found.add((first, second))
    groups = problem.levels[-1] if problem.levels else problem.groups
    assert found == {pair for group in groups for pair in itertools.combinations(group, 2)}


def test_flipping_a_true_block_of_a_shuffled_hierarchy_keeps_the_levels_below():
    problem = problems.hiff(32, seed=5)
    assert problem.groups == problem.levels[0]
    for height, level in enumerate(problem.levels, 1):
        for block in level:
            x = problem.solution.copy()
            x[list(block)] ^= 1
            assert problem.optimum - problem(x) == sum(2**above for above in range(height + 1, 6))


def test_a_seed_moves_the_groups_and_the_solution_reproducibly():
    first, again, other = (problems.trap(50, seed=seed) for seed in (0, 0, 1))
    assert first.groups == again.groups != other.groups != problems.trap(50).groups
    assert 10 < first.solution.sum() < 40


def test_the_spin_glass_optimum_is_none_past_the_stated_size():
    assert problems.spin_glass(441).optimum is None
    assert problems.spin_glass(121, periodic=True).solution is None


@pytest.mark.parametrize("dtype", [np.uint8, bool, float])
def test_any_array_of_bits_scores_the_same(dtype):
    problem, rows = problems.nk(10, seed=0), every_row(10)
    assert np.array_equal(pickle.loads(pickle.dumps(problem))(rows.astype(dtype)), problem(rows))
    assert problem(rows[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("x", "message"),
    [([0, 1], r"shape \(2,\)"), ([0, 1, 2], "the value 2"), ([0, 0.5, 1], "the value 0.5"), (list("011"), "type")],
)
def test_a_wrong_candidate_is_refused(x, message):
    with pytest.raises((ValueError, TypeError), match=message):
        problems.onemax(3)(x)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("htarp:27", "Did you mean 'htrap'"),
        ("htrap", "gives no size"),
        ("htrap:100", "a power of 3. Try 81 or 243"),
        ("trap:52", "a multiple of 5. Try 50 or 55"),
        ("cyclic-trap:4", "Try 8"),
        ("spin-glass:50", "Try 49 or 64"),
        ("onemax:0", "from 1 to 1,000,000"),
        ("hiff:1099511627776", "from 1 to 1,000,000"),
        ("trap:50:sead=1", "Did you mean 'seed'"),
        ("trap:50:4", "like seed=1"),
        ("trap:50:k=1", "k is 1"),
        ("nk:1000:k=19", "over the limit"),
    ],
)
def test_a_wrong_name_or_size_gets_its_remedy(text, message):
    with pytest.raises(ValueError, match=message):
        problems.parse(text)
