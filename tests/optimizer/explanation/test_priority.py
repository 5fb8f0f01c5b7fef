import numpy as np
import pytest

from dsmga.archive import Archive
from dsmga.optimizer.explanation.priority import hints

DISTURBANCES = {
    "none": lambda calls: 0 * calls,
    "cold start": lambda calls: -20 * (calls < 6),
    "change of level": lambda calls: 8 * (calls > 25),
    "slow runs": lambda calls: -40 * (calls % 17 == 9),
}


@pytest.mark.parametrize("name", DISTURBANCES)
def test_a_few_disturbed_scores_hint_at_the_real_effects_and_their_sizes(name):
    rng, archive = np.random.default_rng(0), Archive(np.full(8, 2))
    rows = rng.integers(2, size=(40, 8), dtype=np.uint8)
    scores = 5.0 * rows[:, 0] + 3.0 * rows[:, 1] + rng.normal(size=40) + DISTURBANCES[name](np.arange(40))
    for genes, score in zip(rows, scores.tolist(), strict=True):
        archive.add(archive.key(genes), genes, score)
    found = hints(archive, np.ones(8, np.uint8))
    assert found.size == pytest.approx([5, 3, 0, 0, 0, 0, 0, 0], abs=1.2)
    assert found.score[:2].min() > 4 > np.abs(found.score[2:]).max()
