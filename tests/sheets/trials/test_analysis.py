"""What `analyze` takes the columns of a table for."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import dsmga
from dsmga.cli import main
from dsmga.sheets.trials.analysis import read_past_results
from dsmga.sheets.trials.columns import read_columns
from dsmga.sheets.trials.scores import read_scores


def results(count=120, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "model": rng.choice(["svc", "knn", "tree"], count),
            "scaled": rng.random(count) < 0.5,
            "threads": rng.choice([16, 1, 4, 2], count),
            "C": 10 ** rng.uniform(-3, 3, count),
            "size": 8 * rng.integers(1, 500, count),
        }
    )
    frame.loc[frame["model"] != "svc", "C"] = np.nan
    frame["ms"] = 50 - 15 * frame["scaled"] * (frame["model"] == "knn") + 8 / frame["threads"] + rng.normal(size=count)
    return frame


def past(table, score="ms", variables=None):
    return read_past_results(table, score, variables, sheet=None, encoding=None)


@pytest.mark.parametrize("form", ["frame", "dicts", "csv", "german", "xlsx"])
def test_every_form_of_a_table_gives_the_same_variables_and_rows(form, tmp_path):
    frame = table = results()
    if form == "dicts":
        table = [{name: cell for name, cell in row.items() if cell == cell} for row in frame.to_dict("records")]
    elif form == "xlsx":
        frame.to_excel(table := tmp_path / "a.xlsx", startrow=2)
    elif form != "frame":
        frame.to_csv(table := tmp_path / "a.csv", **({"sep": ";", "decimal": ","} if form == "german" else {}))
    found = past(table)
    variables = found.space.variables
    assert list(variables) == ["model", "scaled", "threads", "C", "size"]
    assert (variables["scaled"].choices, variables["threads"].choices) == ((False, True), (1, 2, 4, 16))
    assert (variables["C"].log, variables["C"].when) == (True, "`model` == 'svc'")
    assert (variables["size"].log, variables["size"].step) == (False, 8)
    decoded = pd.DataFrame(found.space.decode_rows(found.rows)).assign(ms=found.scores)
    pd.testing.assert_frame_equal(decoded[frame.columns], frame, check_dtype=False, rtol=1e-12)


def test_ids_dates_remarks_and_other_results_are_no_variables():
    frame, rng = results(), np.random.default_rng(1)
    frame.insert(0, "Run", rng.permutation(120))
    frame.insert(1, "started", pd.date_range("2027-01-01", periods=120, freq="h"))
    frame.insert(2, "hash", [f"h{number:x}" for number in rng.integers(1 << 30, size=120)])
    frame.insert(3, "site", "north")
    frame.insert(len(frame.columns) - 1, "memory", 100 * frame["threads"] + frame["size"] / 10 + rng.normal(size=120))
    frame = frame.assign(seconds=frame["ms"] / 1e3, watts=frame["ms"] + rng.normal(size=120), notes=None, status="ok")
    frame.loc[:4, ["ms", "seconds", "notes", "status"]] = np.nan, np.nan, "smoke", "failed"
    with pytest.warns(UserWarning, match="'memory', 'seconds', 'watts'"):
        structure = dsmga.analyze(frame, "ms", "minimize")
    assert structure.names == ("site", "model", "scaled", "threads", "C", "size")
    assert (structure.estimate.constant, structure.estimate.failed) == ((0,), 5)
    assert structure.interactions[0][:2] == ("model", "scaled")
    assert (structure.best_predicted["model"], structure.best_predicted["scaled"]) == ("knn", True)
    assert past(frame, variables=["memory", "model"]).space.names == ("memory", "model")


@pytest.mark.parametrize("place", [0, 2, 4])
def test_free_numbers_are_variables_on_either_side_of_the_score(place):
    for seed in range(20):
        frame = pd.DataFrame(np.random.default_rng(seed).random((40, 4)), columns=list("abcd"))
        frame.insert(place, "ms", frame["a"] + frame["d"])
        assert past(frame).space.names == tuple("abcd")


def test_a_column_that_mirrors_another_stays_and_is_reported():
    frame = results()
    frame.insert(5, "bytes", frame["size"] * 1024.5)
    assert dsmga.analyze(frame, "ms").estimate.confounded == ((4, 5),)


def test_blanks_are_inactive_or_a_choice_or_cost_their_rows():
    frame = results()
    frame.insert(0, "depth", np.where(frame["scaled"] & (frame["threads"] > 2), np.arange(120) % 3, np.nan))
    frame.insert(0, "flag", np.where(np.arange(120) % 2, "-g", ""))
    frame.loc[[7, 30], "size"] = np.nan
    found = past(frame)
    assert set(found.space.variables["depth"].when.split(" and ")) == {"`scaled` == True", "`threads` in [4, 16]"}
    assert (found.space.variables["flag"].choices, len(found.rows)) == (("-g", ""), 118)
    assert found.losses == ["Left out, since 'size' is blank there: 2 rows."]


def test_a_column_may_be_active_under_either_of_two_conditions():
    frame = results()
    frame.insert(0, "depth", np.where(frame["scaled"] | (frame["model"] == "tree"), np.arange(120) / 7, np.nan))
    found = past(frame)
    assert found.space.active(found.rows)[:, 0].tolist() == frame["depth"].notna().tolist()


def test_units_a_slip_of_case_and_thousands_make_no_difference(tmp_path):
    (path := tmp_path / "a.csv").write_text("metal;load;ms\n;kg;ms\nPd;20;1,5\nPD;1.000;2\nPd;500;3\nCo;20;4\nCO;20;5")
    found = past(path)
    assert [list(one.choices) for one in found.space.variables.values()] == [["Pd", "Co", "CO"], [20, 500, 1000]]
    assert found.scores.tolist() == [1.5, 2, 3, 4, 5]


def test_trials_and_their_export_leave_the_other_metrics_out(tmp_path):
    def f(x):
        return {"size": x["a"] * x["b"] + x["c"], "stage": x["a"] % 2}

    space, path = {"a": [1, 2, 3], "b": [0, 1], "c": dsmga.Real(0, 1, when="a > 1")}, str(tmp_path / "run.journal")
    trials = dsmga.minimize(
        lambda x: f({"c": 0} | x), space, score="size", max_evaluations=20, rng=0, journal=path
    ).trials
    CliRunner().invoke(main, ["export", path, "-o", export := str(tmp_path / "all.csv")])
    for table in trials, list(trials), pd.DataFrame(trials), export:
        assert past(table, "size").space.names == past(table, "score").space.names == ("a", "b", "c")
    for file in path, export:
        found = json.loads(CliRunner().invoke(main, ["analyze", file, "--score", "size", "--json"]).stdout)
        assert (found["best_predicted"]["b"], found["rows"]) == (0, 20)


def test_the_command_writes_a_report_and_a_structure(tmp_path):
    results().to_csv(table := tmp_path / "a.csv")
    page, saved = tmp_path / "a.html", tmp_path / "a.json"
    words = "analyze", table, "--score", "ms", "--report", page, "--save-structure", saved
    said = CliRunner().invoke(main, list(map(str, words))).stdout
    assert "column A (row numbers)" in said and "model with scaled" in said and "held-out" in said
    assert dsmga.Structure.load(saved).best_predicted["model"] == "knn" and "scaled" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("table", "error", "words"),
    [
        ([{"a": 1, "mss": 2}], ValueError, "Did you mean 'mss'"),
        ([{"a": 1, "ms": None}], ValueError, "No row has a number"),
        ([{"a": 1, "ms": "3 s"}], ValueError, "row 0 of column 'ms'"),
        ([{"ms": 1}], ValueError, "looks like a variable"),
        ([], ValueError, "no rows"),
        ([{"a": 1, "ms": 2}] * 1_000_001, ValueError, "past the limit"),
        ([{"a": n % 3 if n else "1O", "ms": n} for n in range(30)], ValueError, "among numbers"),
        (np.ones((3, 3)), TypeError, "Pass a DataFrame"),
    ],
)
def test_a_table_that_will_not_do_says_why(table, error, words):
    with pytest.raises(error, match=words):
        dsmga.analyze(table, "ms")


@given(st.lists(st.integers(-(10**9), 10**9), min_size=20, max_size=30, unique=True), st.integers(-12, 3))
def test_the_numbers_of_a_range_are_kept_to_the_digit(wholes, exponent):
    numbers = [float(f"{whole}.5e{exponent}") for whole in wholes]
    found = past({"x": numbers, "ms": numbers}, variables=["x"])
    assert [one["x"] for one in found.space.decode_rows(found.rows)] == numbers


def scores_in(cells):
    return read_scores(read_columns({"score": cells}, "score")[0]).numbers.tolist()


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=6),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
    st.sampled_from([1, 2, 4]),
)
def test_numbers_are_read_with_any_separators(wholes, marks, places):
    numbers = [whole / 10**places for whole in wholes]
    assert (
        scores_in([f"{one:,.{places}f}".translate(dict(zip(b",.", marks, strict=True))) for one in numbers]) == numbers
    )


def test_a_separator_that_may_be_either_is_decided_by_its_column_or_refused():
    assert scores_in(["1,234", "2,5"]) == [1.234, 2.5]
    assert scores_in(["1,234", "950"]) == [1234, 950]
    assert scores_in(["1.234", "950,5"]) == [1234, 950.5]
    with pytest.raises(ValueError, match="decimals or thousands"):
        scores_in(["1,234", "2,345"])
    with pytest.raises(ValueError, match="no % sign"):
        scores_in(["45%", "47"])


def test_a_variable_that_pandas_puts_last_for_being_inactive_at_first_is_still_one():
    space = {"on": [False, True], "size": dsmga.Int(1, 4, when="on"), "pick": [None, 1]}
    result = dsmga.maximize(lambda x: {"score": x.get("size", 0), "ms": 1}, space, x0={"on": False, "pick": None})
    assert list(result.trials[0]) == ["on", "pick", "score", "ms", "cause"]
    past = read_past_results(pd.DataFrame(result.trials), "score", None, sheet=None, encoding=None)
    assert (past.space.names, past.space.variables["size"].when is not None) == (("on", "pick", "size"), True)


def test_a_sweep_that_looks_like_row_numbers_is_not_left_out_in_silence():
    with pytest.warns(UserWarning, match="row numbers, and left out: 't'"):
        dsmga.analyze([{"t": t, "a": t % 2, "ms": t} for t in range(12)], "ms")
