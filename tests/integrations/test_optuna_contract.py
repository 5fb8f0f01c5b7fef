"""Optuna's own tests of a sampler, as installed."""

import pytest
from optuna.testing import pytest_samplers

from dsmga.integrations.optuna import Sampler


class _Ours:
    @pytest.fixture
    def sampler(self):
        return lambda: Sampler(seed=0)


class TestBasic(_Ours, pytest_samplers.BasicSamplerTestCase):
    pass


class TestRelative(_Ours, pytest_samplers.RelativeSamplerTestCase):
    pass


class TestSeveralObjectives(_Ours, pytest_samplers.MultiObjectiveSamplerTestCase):
    pass
