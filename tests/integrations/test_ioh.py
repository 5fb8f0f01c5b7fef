import json

import pytest

import dsmga

ioh = pytest.importorskip("ioh")


def problem(number, bits=16, instance=1):
    return ioh.get_problem(number, instance=instance, dimension=bits, problem_class=ioh.ProblemClass.PBO)


@pytest.mark.parametrize("number", range(1, 26))
def test_every_pbo_problem_goes_straight_in_and_counts_as_we_do(number):
    f = problem(number)
    result = dsmga.maximize(f, method="pyramid", max_evaluations=120, rng=0)
    assert f.state.evaluations == result.nfev == 120
    assert f.state.current_best.y == result.fun == f(result.x)


@pytest.mark.parametrize("options", [{}, {"vectorized": True, "batch_size": 8}, {"catch": ValueError}])
def test_the_default_method_reaches_the_optimum_of_a_transformed_instance(options):
    f = problem(24, bits=20, instance=52)
    result = dsmga.maximize(f, 20, target=f.optimum.y - 1e-6, max_evaluations=20_000, rng=0, **options)
    assert result.success and f.state.evaluations == result.nfev


def test_the_logger_records_each_run(tmp_path):
    f, logger = problem(2), ioh.logger.Analyzer(root=str(tmp_path), folder_name="runs", algorithm_name="dsmga")
    f.attach_logger(logger)
    results = []
    for seed in range(2):
        results.append(dsmga.maximize(f, target=f.optimum.y, rng=seed))
        f.reset()
    logger.close()
    (path,) = tmp_path.glob("runs/*.json")
    runs = json.loads(path.read_text())["scenarios"][0]["runs"]
    assert [(run["evals"], run["best"]["y"]) for run in runs] == [(result.nfev, result.fun) for result in results]


def test_a_wrong_number_of_bits_is_an_error_and_not_a_score():
    with pytest.raises(ValueError, match="16"):
        dsmga.maximize(problem(1), 15, max_evaluations=50, rng=0)
