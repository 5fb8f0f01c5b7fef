import dataclasses
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsmga.records.clustering import Clustering, CurrentModules, Move, Wishes
from dsmga.records.subject import Subject
from dsmga.structure import (
    Compression,
    Effect,
    Evidence,
    Explanation,
    Gain,
    Interaction,
    Link,
    Structure,
    Term,
    storage,
)

SAMPLE = Path(__file__).parent / "samples" / "structure-v1.json"
FIRST = Structure(
    names=("level", "lto", "größe", 'a "b"\n', "idle"),
    choices=(("-O1", "-O2", "-O3"), ("False", "True"), ("4", "8"), ("off", "on"), ("off", "on")),
    groups=((0, 1), (2, 3)),
    levels=(((0, 1), (2, 3)), ((0, 1, 2, 3),)),
    irrelevant=(4,),
    bus=(1,),
    links=(Link(0, 1, 0.1), Link(2, 3, -2.5)),
    directed=True,
    schemata={(0, 1): ((2, 1), (0, 0))},
    terms=(Term((0, 1), (2, 1), 1e-300),),
    base=(0, 0, 0, 0, 0),
    compressions=(Compression(3, (0, 1), ((0,), (1,)), ((2, 1), (0, 0))),),
    lengths=(5, 5, 5, 4),
    explanation=Explanation(
        solution=(2, 1, 1, 1, 0),
        score=math.inf,
        baseline=(0, 0, 0, 0, 0),
        baseline_score=7.0,
        effects=(Effect(0, 0, 1.5, 0.25),),
        interactions=(Interaction(0, 1, -0.5, gate=1, gate_choice=1),),
        independent=((0, 2),),
        untested=(3,),
    ),
    description_length=41.5,
    evidence=(Evidence("flips", "Flips around the best.", 12),),
)
FULL = dataclasses.replace(
    FIRST,
    estimated=((2, 3),),
    term_errors=(0.25,),
    ripple=0.125,
    clustering=Clustering(
        "modules",
        ("Front", "Back"),
        Wishes(((0, 1),), ((1, 2),), 3),
        current=CurrentModules(("Old", "New"), ((0,), (1, 2)), 0.25, (Move(1, 0, 0.1, 1),)),
    ),
    subject=Subject("./build", "Scores are in ms.", "./build -O3", ("-O3", "", "", "", "")),
    explanation=dataclasses.replace(FIRST.explanation, infeasible=(3,), error=0.5, gain=Gain(2.0, 1.0, 3.0, 12)),
)


@pytest.mark.parametrize(("version", "expected"), [(1, FIRST), (2, FULL)])
def test_the_stored_sample_of_each_version_loads(version, expected):
    assert Structure.load(SAMPLE.with_name(f"structure-v{version}.json")) == expected


def test_a_stored_estimate_predicts_as_it_did():
    """Its weights mean something only under the covariance that they were fitted for."""
    structure = Structure.load(SAMPLE.with_name("structure-v2-estimate.json"))
    assert (structure.explanation.inactive, structure.explanation.baseline_inactive) == ((2,), (1,))
    candidates = [{"model": "svc", "C": 0.5, "scaled": True}, {"model": "knn", "k": 7, "scaled": True}]
    means, deviations = structure.predict(candidates, return_std=True)
    assert [*means, *deviations] == pytest.approx([-0.3544, 2.6693, 0.4782, 0.8887], abs=1e-3)


def test_every_field_survives_a_round_trip_as_strict_json(tmp_path):
    blank = Structure(("x",))
    names = [field.name for field in dataclasses.fields(Structure) if field.compare]
    assert all(getattr(FULL, name) != getattr(blank, name) for name in names)
    FULL.save(tmp_path / "s.json")
    assert Structure.load(tmp_path / "s.json") == FULL
    json.loads((tmp_path / "s.json").read_bytes(), parse_constant=pytest.fail)
    assert [path.name for path in tmp_path.iterdir()] == ["s.json"]


def test_numpy_numbers_and_undecodable_names_are_stored(tmp_path):
    structure = Structure(("a\udcff", "b"), groups=(tuple(np.arange(2)),), links=(Link(0, 1, np.float32(2)),))
    structure.save(tmp_path / "s.json")
    assert Structure.load(tmp_path / "s.json") == structure


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_json_of_a_run_loads_however_a_shell_saved_it(tmp_path, encoding):
    (tmp_path / "run.json").write_text(json.dumps({"fun": 1, "structure": storage.to_document(FULL)}), encoding)
    assert Structure.load(tmp_path / "run.json") == FULL


def test_whole_numbers_may_have_a_point_as_other_programs_write_them():
    assert storage.from_document(json.loads(SAMPLE.read_bytes(), parse_int=float), "s.json") == FIRST


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(self, content):
        self.write_text("{")
        raise OSError(28, "No space left on device")

    path = tmp_path / "s.json"
    FULL.save(path)
    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(OSError, match=r"No space left.*s\.json"):
        Structure(("x",)).save(path)
    assert Structure.load(path) == FULL
    assert list(tmp_path.iterdir()) == [path]


def test_saving_keeps_a_link_and_the_permissions_of_its_file(tmp_path):
    private, link = tmp_path / "private.json", tmp_path / "link.json"
    private.touch(0o600)
    link.symlink_to(private)
    FULL.save(link)
    assert link.is_symlink() and Structure.load(private) == FULL
    assert private.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3, "novelty": 1}, "version 3 .* Upgrade dsmga"),
        ({"version": "1"}, "version is '1', but must be a whole number"),
        ({"version": 0}, "there is no version 0"),
        ({"format": "other"}, "not a structure file"),
        ({"gruops": []}, "Did you mean 'groups'"),
        ({"groups": [[0, 5]]}, "groups has the index 5, but names run from 0 to 4"),
        ({"groups": [[0, -1]]}, "the index -1"),
        ({"groups": [[0, 0]]}, "repeats a variable"),
        ({"groups": [[0, True]]}, r"groups\[0\]\[1\] is True"),
        ({"levels": [[[]]]}, r"levels\[0\] holds an empty group"),
        ({"links": [{"row": 0, "column": 1}]}, r"links\[0\] lacks the field 'weight'"),
        ({"schemata": [[[0, 1], [[3, 0]]]]}, "the choice 3 for variable 0"),
        ({"base": [0]}, "base has 1 values for 5 variables"),
        ({"choices": [["a"]]}, "for each of the 5 names"),
        ({"evidence": [{"kind": "hearsay", "text": ""}]}, "must be one of 'exact model'"),
        ({"description_length": 10**400}, "must be a number"),
    ],
)
def test_a_damaged_or_newer_file_gets_its_cause(tmp_path, change, message):
    (tmp_path / "s.json").write_text(json.dumps(storage.to_document(FULL) | change))
    with pytest.raises(ValueError, match=rf"s\.json .*{message}"):
        Structure.load(tmp_path / "s.json")


@pytest.mark.parametrize("content", [b"", b'{"format": "dsm', b"\x80\x04K\x01.", b"[" * 100_000, b"9" * 5000], ids=len)
def test_what_is_not_json_is_refused(tmp_path, content):
    (tmp_path / "s.json").write_bytes(content)
    with pytest.raises(ValueError, match="damaged, or is not JSON"):
        Structure.load(tmp_path / "s.json")


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@settings(max_examples=300)
@given(st.integers(0, 999), st.sampled_from([None, -1, 0, 1, 4, 99, 10**30, 1.5, "nan", "", True, [], [0], [[]], {}]))
def test_any_one_wrong_value_gives_a_usable_structure_or_a_clear_error(place, wrong):
    document = storage.to_document(FULL)
    places = list(slots(document))
    holder, key = places[place % len(places)]
    holder[key] = wrong
    try:
        structure = storage.from_document(document, "s.json")
    except ValueError as error:
        assert str(error).startswith("s.json ")
    else:
        assert structure.matrix.shape == (5, 5) and str(structure)
