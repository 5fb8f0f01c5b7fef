"""Several metrics in `Optimizer`, in pickles and in journals."""

import math
import pickle

import pandas as pd
import pytest

import dsmga
from dsmga.evaluation.reading import read_result

SPACE = {"level": [1, 2, 3, 4, 5], "fast": [False, True], "depth": dsmga.Int(1, 100, when="fast")}
RUN = {"max_evaluations": 14, "rng": 0, "explain": False}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.journal"


def measure(x):
    ms = 10 * x["level"] - 7 * x["fast"]
    return {"size": 100 - 9 * x["level"] + x.get("depth", 0) / 10, "ms": ms, "worst": math.inf, "log": "=ok"}


@pytest.mark.parametrize(
    "options", [{"score": "size"}, {"score": ["size", "ms"]}, {"score": "size", "constraints": ["ms <= 35"]}]
)
def test_a_pickle_a_journal_and_its_reader_keep_the_metrics(path, options):
    plain, stored = (dsmga.Optimizer(SPACE, "minimize", journal=one, **RUN, **options) for one in (None, path))
    for optimizer in plain, stored:
        batch = optimizer.ask(6)
        optimizer.tell(batch, [None, *map(measure, batch[1:])])
    constraints = options.get("constraints")
    heirs = [
        pickle.loads(pickle.dumps(plain)),
        dsmga.Optimizer(SPACE, "minimize", journal=path, constraints=constraints),
    ]
    for result in read_result(path), *(heir.result for heir in heirs):
        assert (result.trials, result.front, result.x) == (plain.result.trials, plain.result.front, plain.result.x)
    assert heirs[0].ask(4) == heirs[1].ask(4) == plain.ask(4)


def test_a_mistyped_score_is_refused_before_anything_is_told():
    optimizer = dsmga.Optimizer(SPACE, score="sise", rng=0)
    batch = optimizer.ask(2)
    with pytest.raises(ValueError, match="Did you mean 'size'"):
        optimizer.tell(batch, [None, measure(batch[1])])
    assert optimizer.result.nfev == 0


def test_columns_of_metrics_are_told_beside_the_candidates_or_in_one_table():
    apart, together = (dsmga.Optimizer(SPACE, score=["size", "ms"], rng=0) for _ in range(2))
    batch = apart.ask(5)
    metrics = pd.DataFrame(map(measure, batch))
    apart.tell(pd.DataFrame(batch), metrics)
    together.tell(pd.DataFrame(batch).join(metrics))
    assert apart.result.trials == together.result.trials
    assert [trial["ms"] for trial in apart.result.trials] == metrics["ms"].tolist()


def test_the_answer_that_showed_a_mistyped_name_is_not_lost(path):
    seen = []
    with pytest.raises(ValueError, match="Did you mean 'size'"):
        dsmga.minimize(lambda x: seen.append(x) or measure(x), SPACE, score="sise", journal=path, **RUN)
    result = dsmga.minimize(measure, SPACE, score="size", journal=path, **RUN | {"rng": 1})
    assert (result.history[0], result.failures) == (measure(seen[0])["size"], {})


def test_scores_and_limits_may_change_and_an_omitted_score_is_kept(path):
    first = dsmga.minimize(measure, SPACE, score="size", journal=path, **RUN)
    assert dsmga.minimize(measure, SPACE, journal=path).trials == first.trials
    times = [trial["ms"] for trial in first.trials]
    for result in dsmga.maximize(measure, SPACE, score="ms", journal=path), read_result(path):
        assert (result.history.tolist(), result.fun, result.direction) == (times, max(times), "maximize")
    for result in dsmga.maximize(measure, SPACE, constraints=["ms <= 35"], journal=path), read_result(path):
        assert result.fun == max(ms for ms in times if ms <= 35)


def test_a_score_that_the_journal_lacks_is_refused_and_nothing_is_lost(path):
    dsmga.minimize(lambda x: measure(x)["size"], SPACE, journal=path, **RUN)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="lack a metric"):
        dsmga.minimize(measure, SPACE, score="ms", journal=path)
    assert path.read_bytes() == before
