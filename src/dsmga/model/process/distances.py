"""Sum each variable's distance over all variables, for many pairs of candidates.

A variable's choices stand in a row, and `profile[starts[variable] + gap]` is the distance between two that are `gap`
places apart. `places[starts[variable] + choice]` is where a choice stands. Neighbouring candidates mostly agree,
so each is worked out from the one before it.
"""

import numpy as np

from dsmga.arrays import Floats, Genes, Ints
from dsmga.kernels import kernel


@kernel
def distances(candidates: Genes, columns: Genes, starts: Ints, places: Genes, profile: Floats) -> Floats:
    """Return the distance from each candidate to each known one. `columns` has the known places, by variable."""
    count, known = len(candidates), columns.shape[1]
    result = np.zeros((count, known))
    to_choice, filled_for = np.zeros((257, known)), np.full(256, -1)
    for variable in range(len(columns)):
        start, column, before = starts[variable], columns[variable], np.int64(256)
        for index in range(count):
            choice = np.int64(candidates[index, variable])
            if choice == before:
                continue
            row, new, old = result[index], to_choice[choice], to_choice[before]
            if filled_for[choice] != variable:
                filled_for[choice], place = variable, np.int64(places[start + choice])
                for other in range(known):
                    new[other] = profile[np.uint64(start + abs(place - np.int64(column[other])))]
            for other in range(known):
                row[other] += new[other] - old[other]
            before = choice
    for index in range(1, count):
        row, old = result[index], result[index - 1]
        for other in range(known):
            row[other] += old[other]
    return result


@kernel
def sums_by_gap(matrix: Floats, columns: Genes, starts: Ints) -> Floats:
    """For each entry of the profile, sum `matrix` over the pairs of known candidates whose distance includes it."""
    known = len(matrix)
    onward, sums = matrix.copy(), np.zeros(starts[-1])
    for index in range(known - 2, -1, -1):
        row, later = onward[index], onward[index + 1]
        for other in range(known):
            row[other] += later[other]
    by_place, used = np.zeros((257, known)), np.zeros(256, np.bool_)
    for variable in range(len(columns)):
        start, column, before = starts[variable], columns[variable], np.int64(256)
        for index in range(known):
            place = np.int64(column[index])
            if place != before:
                row, new, old = onward[index], by_place[place], by_place[before]
                for other in range(known):
                    new[other] += row[other]
                for other in range(known):
                    old[other] -= row[other]
                before, used[place] = place, True
        for place in np.arange(starts[variable + 1] - start):
            if used[place]:
                for other in range(known):
                    sums[np.uint64(start + abs(place - np.int64(column[other])))] += by_place[place, other]
                by_place[place], used[place] = 0.0, False
    return sums


@kernel
def shared_counts(candidates: Genes, first_counts: Ints, width: int) -> Floats:
    """Count the choices that each candidate takes. A variable's go from `first_counts` on, or nowhere if that is -1."""
    counts = np.zeros((len(candidates), width))
    for variable in range(len(first_counts)):
        first = first_counts[variable]
        if first >= 0:
            before = np.int64(candidates[0, variable])
            counts[0, first + before] += 1
            for index in range(1, len(candidates)):
                choice = np.int64(candidates[index, variable])
                if choice != before:
                    counts[index, first + choice] += 1
                    counts[index, first + before] -= 1
                    before = choice
    for index in range(1, len(candidates)):
        for column in range(width):
            counts[index, column] += counts[index - 1, column]
    return counts
