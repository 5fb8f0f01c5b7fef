from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsmga import problems
from dsmga.structure import Evidence, Structure

SAMPLED = (Evidence("population", "Population statistics."),)
EXACT = (Evidence("exact model", "It predicted 50 points.", 50),)


def of(n, groups=(), levels=(), evidence=()):
    return Structure(tuple(f"x{at}" for at in range(n)), groups=tuple(groups), levels=tuple(levels), evidence=evidence)


def truth(text):
    problem = problems.parse(text)
    return of(problem.n, problem.groups, problem.levels)


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ("trap:30", "trap:300"),
        ("trap:10", "trap:15"),
        ("trap:25", "trap:125"),
        ("folded-trap:18", "folded-trap:60"),
        ("cyclic-trap:8", "cyclic-trap:40"),
        ("cyclic-trap:24", "cyclic-trap:200"),
        ("cyclic-trap:5:k=2", "cyclic-trap:9:k=2"),
        ("nk:8", "nk:101"),
        ("hiff:16", "hiff:256"),
        ("htrap:27", "htrap:243"),
        ("htrap:16:k=4", "htrap:64:k=4"),
    ],
)
def test_a_true_structure_extends_to_the_larger_true_one(small, large):
    wanted = truth(large)
    extended = truth(small).extend(len(wanted.names))
    assert replace(extended, evidence=()) == wanted
    assert [source.kind for source in extended.evidence] == ["given"]


@given(st.integers(1, 6), st.sets(st.integers(1, 7), min_size=1), st.integers(0, 5), st.integers(0, 9))
def test_any_chain_keeps_its_shape_and_stride(stride, offsets, phase, added):
    def chain(n):
        shape = (0, *sorted(offsets))
        return tuple(tuple(at + step for step in shape) for at in range(phase % stride, n - shape[-1], stride))

    assert of(41, chain(41)).extend(41 + added * stride).groups == chain(41 + added * stride)


def test_a_block_may_hold_several_groups_and_idle_variables():
    def layout(n):
        return tuple(tuple(at + step for step in g) for at in range(0, n, 8) for g in [(0, 1), (2, 3), (4, 5, 6)])

    assert of(16, layout(16)).extend(40).groups == layout(40)


def test_interleaved_blocks_spread_with_the_size():
    extended = of(9, [(0, 3, 6), (1, 4, 7), (2, 5, 8)]).extend(12)
    assert extended.groups == ((0, 4, 8), (1, 5, 9), (2, 6, 10), (3, 7, 11))


def test_repeated_levels_that_form_no_tree_are_each_repeated():
    pairs, fours = ([tuple(range(at, at + size)) for at in range(0, 20, size)] for size in (2, 4))
    assert of(12, pairs[:6], [pairs[:6], fours[:3]]).extend(20).levels == (tuple(pairs), tuple(fours))


@pytest.mark.parametrize("missing", [1, 2])
@pytest.mark.parametrize(("small", "large"), [("hiff:16", "hiff:256"), ("htrap:27", "htrap:243")])
def test_a_tree_extends_without_its_top_levels(small, large, missing):
    learned, wanted = truth(small), truth(large)
    assert replace(learned, levels=learned.levels[:-missing]).extend(len(wanted.names)).levels == wanted.levels


def test_one_level_is_separate_blocks_if_the_model_was_exact_or_no_tree_fits():
    groups = truth("trap:27:k=3").groups
    assert len(of(27, groups, [groups], EXACT).extend(243).levels) == 1
    assert of(27, groups, [groups], SAMPLED).extend(30).groups == truth("trap:30:k=3").groups


def test_a_tree_from_a_population_may_have_half_built_and_stray_blocks():
    low, middle, _ = truth("htrap:27").levels
    levels = [[(0, 1), *low[1:]], [low[0], tuple(range(9, 15)), middle[2], (2, 20)], [middle[0]]]
    assert of(27, levels[0], levels, SAMPLED).extend(81).levels == truth("htrap:81").levels


def test_a_stray_group_is_forgiven_only_in_a_sampled_structure():
    groups = [*truth("trap:50").groups[:9], (45, 46, 47)]
    assert of(50, groups, evidence=SAMPLED).extend(100).groups == truth("trap:100").groups
    for evidence in (), EXACT + SAMPLED:
        with pytest.raises(ValueError, match=r"repeated every 5 variables, but the group \(x45, x46, x47\) breaks"):
            of(50, groups, evidence=evidence).extend(100)


def test_a_block_that_a_run_found_in_overlapping_parts_counts_as_found():
    groups = [(0, 1, 3, 4), (0, 2, 3, 4), *truth("trap:30").groups[1:]]
    assert of(30, groups, evidence=EXACT).extend(300).groups == truth("trap:300").groups


@pytest.mark.parametrize("text", ["trap:30", "cyclic-trap:24", "nk:20", "hiff:16", "htrap:27", "spin-glass:25"])
@pytest.mark.parametrize("seed", [*range(8), 19978])
def test_a_shuffled_structure_is_refused(text, seed):
    with pytest.raises(ValueError, match="not regular in the order of its variables"):
        replace(truth(f"{text}:seed={seed}"), evidence=SAMPLED).extend(729 if "htrap" in text else 1024)


@pytest.mark.parametrize(
    ("text", "n", "message"),
    [
        ("onemax:10", 20, "no groups"),
        ("trap:5", 50, "only one group"),
        ("trap:30", 302, "repeated every 5 variables, .* Try 300 or 305"),
        ("cyclic-trap:24", 50, "a cyclic chain with a stride of 4, .* Try 48 or 52"),
        ("hiff:16", 100, "balanced tree .* Try 64 or 128"),
        ("spin-glass:25", 100, "square grid"),
        ("spin-glass:25:periodic=1", 100, "square grid"),
        ("trap:30", 10, "own 30 variables"),
        ("trap:30", 10**12, "to 1,000,000"),
        ("trap:30", 300.0, "n is 300.0"),
    ],
)
def test_a_refusal_gives_its_reason(text, n, message):
    with pytest.raises((ValueError, TypeError), match=message):
        truth(text).extend(n)


@settings(max_examples=200)
@given(st.integers(2, 9), st.integers(0, 9), st.data())
def test_any_groups_are_refused_or_kept_in_the_extension(n, added, data):
    groups = data.draw(st.sets(st.sets(st.integers(0, n - 1), min_size=2, max_size=3).map(sorted).map(tuple)))
    try:
        same = of(n, groups).extend(n)
        larger = of(n, groups).extend(n + added)
    except ValueError as error:
        assert str(error).startswith(("The structure", "The groups"))
    else:
        assert groups <= set(same.groups).union(*same.levels)
        assert {len(group) for group in larger.groups} == {len(group) for group in same.groups}


def test_numbered_names_and_shared_choices_carry_on():
    named = Structure(("g08", "g09", "g10", "g11"), (("a", "b"),) * 4, groups=((0, 1), (2, 3))).extend(6)
    assert (named.names[-2:], named.choices) == (("g12", "g13"), (("a", "b"),) * 6)
    assert Structure(tuple("abcd"), groups=((0, 1), (2, 3))).extend(6).names == of(6).names
