import subprocess
import sys

import pytest

from dsmga.methods.auto.rules import fits_budget, mixing_owed


@pytest.mark.parametrize(
    ("forecast", "paid", "flips", "owed"),
    [
        (2_000, 50, 10, 0),
        (10_000, 50, 100, 0),
        (20_000, 50, 100, 2_000),
        (40_000, 50, 100, 40_000),
        (900_000, 50, 1_000, 90_000),
        (10, 80_000, 100, 40_000),
    ],
)
def test_the_dearer_the_model_the_more_the_pyramid_gets_first(forecast, paid, flips, owed):
    assert mixing_owed(forecast, paid, flips) == pytest.approx(owed)


def test_a_model_must_roughly_fit_what_the_budget_has_left():
    assert fits_budget(1_400, 100, 2_000, 1_000) and not fits_budget(1_401, 100, 2_000, 1_000)
    assert fits_budget(1e9, 100, None, 1_000) and fits_budget(1e9, 100, 1_000, 1_000)


def test_the_late_stages_are_not_loaded_until_a_run_reaches_them():
    code = "import sys, dsmga.methods.auto; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "dsmga.methods.chunking" in loaded
    assert not {f"dsmga.methods.{stage}" for stage in ("pyramid", "knapsack", "fitted", "surrogate")} & set(loaded)
