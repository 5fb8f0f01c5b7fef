import numpy as np
import pytest

import dsmga
from dsmga.archive import Archive
from dsmga.methods.base import Context, Workload
from dsmga.optimizer.scheduler import Scheduler


class Bench:
    """Runs steps on a score with `width` candidates in flight, which are told in random order."""

    def __init__(self, score, sizes, width=1, seed=0, noise=0.0):
        sizes = np.full(sizes, 2) if isinstance(sizes, int) else np.array(sizes)
        blank = dsmga.Structure(tuple(f"x{at}" for at in range(len(sizes))))
        self.score, self.archive, self.rng = score, Archive(sizes), np.random.default_rng(seed)
        self.context = Context(sizes, self.archive, blank, workload=Workload(width), noise=noise)
        self.most_in_flight = 0

    def run(self, step):
        workload, counts, flying = self.context.workload, {}, []
        scheduler = Scheduler(step, self.context, counts, lambda: False)
        while True:
            while len(flying) < workload.width and (request := scheduler.next_request(background=True)):
                flying.append(request)
                counts[request.key], workload.in_flight = counts.get(request.key, 0) + 1, len(flying)
            if not flying:
                assert scheduler.root.finished
                return scheduler.root.result
            self.most_in_flight = max(self.most_in_flight, len(flying))
            key, genes = flying.pop(self.rng.integers(len(flying)))
            counts[key] -= 1
            workload.in_flight, score = len(flying), float(self.score(genes.astype(np.int64)))
            self.archive.add(key, genes, score)
            scheduler.tell(key, score)


@pytest.fixture(scope="session")
def bench_for():
    return Bench
