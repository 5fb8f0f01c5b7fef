from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given

from dsmga import Structure
from dsmga.structure import Link
from tests.report import examples


class Parsed(HTMLParser):
    """The elements and the visible text of a page."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += "" if self.cdata_elem in ("script", "style") else data


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    def written(subject):
        path = tmp_path_factory.mktemp("report") / "page.html"
        subject.report(str(path))
        return Parsed(path.read_text(encoding="utf-8"))

    return written


def test_a_run_leads_with_the_answer_and_why_and_then_gives_the_evidence(page):
    text = page(examples.run(examples.flips())).text
    phrases = [
        "Best score 1625 after 300 evaluations",
        "the baseline scores 2010",
        "Make 6 changes",
        "What counts most: opt = Os, not O1 (-240)",
        "inline matters only when lto is on",
        "8 of 300 evaluations failed",
        "22 flips around the best solution",
    ]
    assert sorted(phrases, key=text.index) == phrases


def test_an_explanation_of_another_solution_is_marked(page):
    result = examples.run(examples.flips())
    assert "another solution" not in page(result).text
    assert "another solution" in page(replace(result, x={**result.x, "strip": "on"})).text


def test_a_clustering_says_how_much_lies_within_its_modules(page):
    structure = examples.one_way()
    assert "25% of the links lie within" in page(replace(structure, links=(*structure.links, Link(0, 2, 7.5)))).text


def test_a_run_with_no_score_says_so(page):
    text = page(examples.run(Structure(("a", "b")), x=None, fun=np.nan, history=np.full(300, np.nan))).text
    assert "No score after 300 evaluations" in text
    assert "The answer" not in text


@given(examples.structures())
def test_any_structure_gives_a_page_that_refers_to_no_other_file(page, structure):
    parsed = page(structure)
    assert parsed.tags.count("script") == 2
    assert not parsed.attributes & {"src", "href"}


def test_a_label_that_is_not_valid_unicode_is_spelled_out(page):
    assert "caf\\udce9" in page(Structure(("caf\udce9", "b"), groups=((0, 1),))).text


@pytest.mark.parametrize("subject", [examples.hostile(), examples.hostile().structure])
def test_a_notebook_shows_labels_as_text_and_runs_no_script(subject):
    parsed = Parsed(subject._repr_html_())
    assert examples.HOSTILE[1] in parsed.text
    assert not {"script", "img"} & set(parsed.tags)


@pytest.mark.parametrize("make", [*examples.SHAPES.values(), lambda: examples.run(examples.clauses(2000))])
def test_a_notebook_view_stays_small(make):
    assert 50 < len(make()._repr_html_()) < 100_000
