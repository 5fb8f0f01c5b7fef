import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.structure import Evidence, Link, Structure, Term
from dsmga.structure.matching import align

CHOICES = {"level": ("1", "2", "3"), "lto": ("off", "on"), "inline": ("off", "on"), "unroll": ("2", "4")}
LEARNED = Structure(
    tuple(CHOICES),
    tuple(CHOICES.values()),
    groups=((0, 1), (2, 3)),
    levels=(((0, 1), (2, 3)), ((0, 1, 2, 3),)),
    links=(Link(0, 1, 2.0),),
    schemata={(0, 1): ((2, 1), (0, 0))},
    terms=(Term((0, 1), (1, 1), 2.0),),
    irrelevant=(3,),
    evidence=(Evidence("exact model", "It predicted 50 points.", 50),),
)


def space(names, **choices):
    return Structure(tuple(names), tuple((CHOICES | choices).get(name, ("off", "on")) for name in names))


def bits(n):
    return Structure(tuple(f"x{index}" for index in range(n)))


def by_name(structure, groups):
    return {frozenset(structure.names[variable] for variable in group) for group in groups}


@given(st.permutations(list(CHOICES)))
def test_variables_are_matched_by_name_in_any_order(names):
    blank = space(names)
    aligned = align(LEARNED, blank)
    assert (aligned.names, aligned.choices) == (blank.names, blank.choices)
    assert by_name(aligned, aligned.groups) == by_name(LEARNED, LEARNED.groups)
    assert by_name(aligned, aligned.levels[0]) == by_name(LEARNED, LEARNED.groups)
    assert aligned.matrix[names.index("level"), names.index("lto")] == 2
    assert all(list(group) == sorted(group) for group in aligned.groups)


def test_schemata_follow_the_text_of_their_choices():
    aligned = align(LEARNED, space(["lto", "level", "inline", "unroll"], level=("3", "2")))
    assert aligned.schemata == {(0, 1): ((1, 0),)}


def test_a_reused_structure_claims_no_measurements():
    aligned = align(LEARNED, space(CHOICES))
    assert [source.kind for source in aligned.evidence] == ["given"]
    assert (aligned.terms, aligned.irrelevant, aligned.relation("level", "unroll")) == ((), (), "untested")


@pytest.mark.parametrize(
    "groups", [[[1, 0], [2, 3]], [{"lto", "level"}, ("inline", 3), ["lto"]], np.array([[2, 3], [0, 1], [1, 0]])]
)
def test_plain_groups_take_indices_or_names(groups):
    assert align(groups, space(CHOICES)).groups == ((0, 1), (2, 3))


def test_a_path_holds_a_structure_or_plain_groups(tmp_path):
    LEARNED.save(tmp_path / "saved.json")
    (tmp_path / "plain.json").write_text('[["level", "lto"], [2, 3]]')
    for path in tmp_path / "saved.json", str(tmp_path / "plain.json"):
        assert align(path, space(CHOICES)).groups == LEARNED.groups


def test_a_new_variable_is_named_and_left_ungrouped():
    with pytest.warns(UserWarning, match="lacks 'cache'"):
        assert align(LEARNED, space(["cache", *CHOICES])).groups == ((1, 2), (3, 4))


@pytest.mark.parametrize(
    ("structure", "blank", "message"),
    [
        (LEARNED, space(["level", "lto", "inlined", "unroll"]), "space lacks 'inline'.*Did you mean 'inlined'"),
        (bits(4), bits(8), r"4 variables and the space has 8.*extend\(8\)"),
        (bits(8), bits(4), "8 variables and the space has 4. The space lacks 'x4'"),
        (Structure(("x0", "x0")), bits(2), "a name twice"),
        (Structure(("x0", "x1"), groups=((0, 2),)), bits(2), "the index 2"),
        ([["level", "ltoo"]], space(CHOICES), "Group 0 .* Did you mean 'lto'"),
        ([[0, 1], [2, 4]], bits(4), "Group 1 .* the index 4"),
        ([[0, -1]], bits(4), "the index -1"),
        ([[0, 1.5]], bits(4), "holds 1.5"),
        ([0, 1, 2], bits(4), "Make each group a list"),
        (["x0", "x1"], bits(4), "Make each group a list"),
        (np.eye(4, dtype=int), bits(4), r"dsmga\.cluster"),
        ({"groups": [[0, 1]]}, bits(4), "structure is a dict"),
    ],
)
def test_what_does_not_match_is_named(structure, blank, message):
    with pytest.raises((ValueError, TypeError), match=message):
        align(structure, blank)
