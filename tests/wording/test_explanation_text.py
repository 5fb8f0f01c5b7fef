from dataclasses import replace

import pytest

from dsmga.structure import Effect, Explanation, Interaction, Structure
from dsmga.wording.explanation_text import describe, sentences

FOUND = Explanation(
    solution=(1, 1, 1, 1, 0),
    score=1612,
    maximized=False,
    baseline=(0,) * 5,
    baseline_score=1733,
    effects=(Effect(0, 0, -100), Effect(1, 0, -21)),
    interactions=(Interaction(0, 1, -21, gate=0, gate_choice=1),),
    independent=((0, 2),),
    inert=(2,),
    untested=(3,),
)


def structure(**changes):
    choices = (("off", "on"), ("-O1", "-Os"), *[("no", "yes")] * 3)
    return Structure(("lto", "opt", "web", "dce", "pie"), choices, explanation=replace(FOUND, **changes))


def test_the_text_uses_names_choices_and_units():
    assert describe(structure()).splitlines() == [
        "The solution scores 1612 (lower is better). It makes 4 changes to the baseline, which scores 1733.",
        "",
        "  variable  setting  instead of  loss if undone",
        "  lto       on       off         100",
        "  opt       -Os      -O1         21",
        "",
        "Each loss is from undoing that one setting while the others stay, so it holds only here. "
        "On its own, a setting",
        "may do less, or even harm. The losses add up to the gain of 121.",
        "",
        "No effect here when changed alone: web.",
        "Effect here not measured: dce.",
        "Left as in the baseline: 1 variable.",
        "",
        "Here opt matters only when lto is on, and then by 21.",
        "Of 10 pairs: 1 interacting, 1 independent where tested, 8 undecided.",
    ]


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        (Interaction(0, 1, -4), "together do 4 better than the sum of their parts"),
        (Interaction(0, 1, 4.123456, 0.51), "together do 4.1 ± 0.5 worse"),
        (Interaction(0, 1, -4, 0, 0, 1, True), "matter only together: undoing either or both makes the score 4 worse"),
        (Interaction(0, 1, 4, 0, 0, 0, True), "stand in for each other"),
    ],
)
def test_each_kind_of_interaction_has_its_sentence(pair, words):
    assert words in describe(structure(interactions=(pair,))).splitlines()[-2]


def test_a_harmful_setting_is_marked():
    assert "-7 (better undone)" in describe(structure(effects=(Effect(0, 0, 7),)))


def test_without_an_explanation_there_is_no_text():
    assert (describe(Structure(("a",))), sentences(Structure(("a",)))) == ("", [])


def test_losses_that_do_not_add_up_are_set_beside_the_gain():
    text = " ".join(describe(structure(baseline_score=1692)).split())
    assert "The losses need not add up: their sum is 121, and the gain is 80." in text


def test_a_tuned_structure_opens_with_its_gain_and_not_with_the_lack_of_groups():
    assert str(structure()).startswith("The solution scores 1612")
