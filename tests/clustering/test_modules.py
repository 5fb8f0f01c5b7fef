from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

from benchmarks.clustering import DESIGNS, agreement, labels_of, louvain_labels, module_labels, planted, saved_software
from dsmga import cluster, read_dsm
from dsmga.clustering.modularity import Objective, search
from dsmga.clustering.wishes import wished_graph
from dsmga.kernels import random_state
from dsmga.records.clustering import Wishes


def random_dsm(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 30)
    return (rng.random((n, n)) < rng.choice([0.03, 0.1, 0.3, 1])) * rng.integers(1, 4, (n, n))


@given(st.integers(0, 999))
def test_no_merger_of_modules_improves_on_the_search(seed):
    dense = random_dsm(seed) * np.random.default_rng(seed).choice([1.0, 1.0, -1.0], random_dsm(seed).shape)
    np.fill_diagonal(dense, 0)
    objective = Objective.of(wished_graph(csr_array(dense), Wishes()), 1.0)
    labels = search(objective, random_state(np.random.default_rng(seed)))
    member, positive = np.eye(labels.max() + 1)[labels], dense.clip(0)
    gains = member.T @ (dense - np.outer(positive.sum(1), positive.sum(0)) / (positive.sum() or 1)) @ member
    assert objective.value(labels) == pytest.approx(gains.trace())
    gains = gains + gains.T
    assert np.triu(gains, 1).max() < 1e-9


@pytest.mark.parametrize(
    ("sizes", "degree"), [((5, 5), 4), ((10, 10), 6), ((25, 25), 8), ((100, 100), 10), ((5, 80), 8)]
)
def test_planted_modules_of_any_size_are_recovered_as_well_as_by_louvain(sizes, degree):
    matrix, truth = planted(500, sizes, degree, np.random.default_rng(1))
    ours = adjusted_rand_score(truth, module_labels(cluster(matrix)))
    assert ours >= max(0.95, adjusted_rand_score(truth, louvain_labels(matrix, 0)))


@pytest.mark.parametrize(("count", "size"), [(2, 12), (3, 6), (4, 10), (5, 12), (2, 60)])
def test_a_few_plain_blocks_are_not_broken_up_to_reach_the_usual_number(count, size):
    truth = np.repeat(range(count), size)
    for seed in range(4):
        chance = np.where(np.equal.outer(truth, truth), 0.85, 0.06)
        matrix = np.triu(np.random.default_rng(seed).random(chance.shape) < chance)
        for form in matrix, matrix | matrix.T:
            assert adjusted_rand_score(truth, module_labels(cluster(form))) == 1


@pytest.mark.parametrize("buses", [0, 1, 4])
def test_elements_linked_to_all_modules_form_the_bus(buses):
    matrix = np.pad(np.kron(np.eye(4), np.ones((5, 5))), (0, buses), constant_values=1)
    structure = cluster(matrix)
    assert structure.bus == tuple(range(20, 20 + buses))
    assert structure.groups == tuple(tuple(range(start, start + 5)) for start in range(0, 20, 5))


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_weights_decide_where_everything_is_linked_whatever_their_unit(scale):
    matrix = (0.1 + np.kron(np.ones((4, 4)), np.eye(2))) * scale
    assert cluster(matrix).groups == ((0, 2, 4, 6), (1, 3, 5, 7))


def test_one_heavy_link_does_not_break_up_plain_modules():
    matrix = np.kron(np.eye(2), np.ones((8, 8)))
    matrix[7, 8] = matrix[8, 7] = 1000
    assert cluster(matrix).groups == (tuple(range(8)), tuple(range(8, 16)))


def test_helpers_that_everything_uses_do_not_glue_the_modules_together():
    rng, truth = np.random.default_rng(0), np.repeat(range(6), 12)
    uses = np.pad(np.tril(np.equal.outer(truth, truth) & (rng.random((72, 72)) < 0.35), -1), (0, 5)).astype(float)
    uses[:72, 72:] = (rng.random((72, 5)) < 0.7) * rng.integers(1, 20, (72, 5))
    louvain = adjusted_rand_score(truth, louvain_labels(uses, 0)[:72])
    assert adjusted_rand_score(truth, module_labels(cluster(uses))[:72]) > max(0.75, 2 * louvain)


def test_levels_hold_both_tiers_of_a_planted_hierarchy():
    index, rng = np.arange(128), np.random.default_rng(0)
    same = [np.equal.outer(index // size, index // size) for size in (8, 32)]
    structure = cluster(np.triu(rng.random((128, 128)) < np.select(same, [0.9, 0.15], 0.004)))
    for size, level in zip((8, 32), structure.levels, strict=True):
        assert adjusted_rand_score(index // size, labels_of(level, 128)) > 0.95


@given(st.integers(0, 999), st.sampled_from([None, 1, 2, 3, 5, 9]))
def test_levels_nest_and_hold_the_number_of_modules_asked_for(seed, count):
    try:
        structure = cluster(random_dsm(seed), modules=count)
    except ValueError as error:
        assert count and ("at most" in str(error) or "no marks" in str(error))
        return
    assert count in (None, len(structure.groups))
    assert structure.groups in structure.levels or not structure.groups
    for level in structure.levels:
        placed = [*structure.bus, *(element for group in level for element in group)]
        assert len(placed) == len(set(placed)) and min(map(len, level)) > 1
    for finer, coarser in pairwise(structure.levels):
        assert len(finer) > len(coarser)
        assert all(any(set(group) <= set(parent) for parent in coarser) for group in finer)


@pytest.mark.parametrize("name", DESIGNS)
def test_modules_of_real_systems_agree_with_their_designers_better_than_louvains(shared, name):
    labels, matrix = read_dsm(shared / "data/dsm" / name)
    design = DESIGNS[name](labels)
    louvain = np.mean([agreement(design, louvain_labels(matrix, seed)) for seed in range(5)])
    assert agreement(design, module_labels(cluster(matrix))) > max(louvain, 0.52 * ("engine" in name))


def test_modules_of_real_software_agree_with_its_packages(shared):
    systems = dict(saved_software(shared / "data/dsm/software")).values()
    assert np.mean([agreement(folders, module_labels(cluster(matrix))) for matrix, folders in systems]) > 0.5
