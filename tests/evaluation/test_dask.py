import logging
import os
import signal

import numpy as np
import pytest

import dsmga
from tests.evaluation.objectives import assert_same_run

distributed = pytest.importorskip("distributed")
RUN = {"method": "pyramid", "max_evaluations": 50, "rng": 0}


@pytest.fixture(scope="module")
def client():
    import dask

    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **local
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_repeats_are_really_made_also_through_the_clients_executor(client):
    def noisy(x):
        return x.sum() + np.random.default_rng().normal()

    result = dsmga.maximize(noisy, 20, workers=client.get_executor(), **RUN)
    assert len(set(result.history)) == result.nfev == 50
    assert result.fun_error > 0


def test_a_worker_killed_in_mid_run_changes_nothing(client, tmp_path):
    weights, calls, victim = np.arange(20.0), tmp_path / "calls", tmp_path / "victim"

    def dies_once(x):
        if calls.exists() and calls.stat().st_size > 20 and not victim.exists():
            victim.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        with calls.open("a") as file:
            file.write(".")
        return x @ weights

    result = dsmga.maximize(dies_once, 20, workers=client, **RUN)
    assert victim.exists()
    assert_same_run(result, dsmga.maximize(lambda x: x @ weights, 20, batch_size=4, **RUN))


def test_a_candidate_that_kills_every_worker_is_a_failure(client):
    def deadly(x):
        return os.kill(os.getpid(), signal.SIGKILL) if x.all() else -x.sum()

    result = dsmga.maximize(deadly, 20, workers=client, x0=[1] * 20, **RUN | {"max_evaluations": 12})
    assert result.failures == {0: "2 workers died while scoring it."}
    assert result.nfev == 12
