"""Long model work is a generator that pauses now and then. A search beats at each pause; a report just goes on."""

from collections.abc import Generator

from dsmga.methods.base import HEARTBEAT, Step, T

Work = Generator[None, None, T]


def beating(work: Work[T]) -> Step[T]:
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value
        yield HEARTBEAT


def finished(work: Work[T]) -> T:
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value
