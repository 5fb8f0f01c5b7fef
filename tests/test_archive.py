import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.archive import FAILED, Archive

# Either side of each change of storage: keys are hashed past 16 bytes, and differences are kept from 256.
SPACES = [(1, 2), (512, 2), (513, 2), (2040, 2), (2049, 2), (5000, 2), (64, 3), (65, 256), (300, 256)]
step = st.tuples(st.sampled_from([0, 1, 3, 40, 5000]), st.sampled_from([FAILED, -1.0, 0.0, 2.5, np.inf]))


@pytest.mark.parametrize(("length", "size"), SPACES)
@given(steps=st.lists(step, min_size=1, max_size=12))
def test_the_archive_agrees_with_a_plain_list(length, size, steps):
    rng, archive = np.random.default_rng(0), Archive(np.full(length, size))
    rows, scores = [], [score for _, score in steps]
    for changes, score in steps:
        genes = rows[rng.integers(len(rows))].copy() if rows else np.zeros(length, np.uint8)
        genes[rng.integers(length, size=changes)] = rng.integers(size, size=changes)
        assert (archive.lookup(archive.key(genes)) is None) == all((genes != row).any() for row in rows)
        archive.add(archive.key(genes), genes, score)
        rows.append(genes)

    assert (len(archive), archive.distinct) == (len(rows), len({row.tobytes() for row in rows}))
    assert archive.scores.tolist() == scores
    assert np.array_equal(archive.rows(range(len(rows))), rows)
    assert archive.best == (scores.index(max(scores)) if max(scores) > FAILED else None)
    assert archive.best_score == max(scores)
    for genes, key in zip(rows, archive.keys(np.array(rows)), strict=True):
        own = [score for row, score in zip(rows, scores, strict=True) if np.array_equal(row, genes)]
        assert (archive.lookup(key), archive.samples(genes).tolist()) == (own[0], own)
        assert key == archive.key(genes) and len(key) <= 64


@pytest.mark.parametrize(("length", "size"), SPACES)
def test_changing_a_row_that_went_in_or_came_out_changes_nothing_stored(length, size):
    archive, genes = Archive(np.full(length, size)), np.zeros(length, np.uint8)
    archive.add(archive.key(genes), genes, 1.0)
    genes[:] = archive.row(0)[:] = 1
    assert not archive.row(0).any()
    assert archive.samples(genes).size == 0 and archive.rows([]).shape == (0, length)
    with pytest.raises(ValueError, match="read-only"):
        archive.scores[0] = 2


def test_a_long_walk_is_kept_in_a_fraction_of_its_packed_size():
    length, count = 80_000, 600
    archive, genes = Archive(np.full(length, 2)), np.zeros(length, np.uint8)
    tracemalloc.start()
    for index in range(count):
        genes[index] = 1
        archive.add(archive.key(genes), genes, float(index))
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < count * length / 8 / 10
    assert archive.scores.tolist() == list(range(count))
    assert archive.row(400).sum() == 401
