"""A program as an objective."""

import hashlib
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any

from dsmga.evaluation.command_line import CommandLine, Invocation
from dsmga.evaluation.task import EvaluationFailed, timed_out

READ_BYTES = 1 << 22
"""How much of the end of a command's output is searched for the score."""

_SHOWN_LINES, _SHOWN_CHARACTERS = 5, 600
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# Not the 64 of x86_64 or a piece of 1.2.3; but the 12 of 12ms, and 1,234.5 as a whole.
_NUMBER = re.compile(
    r"(?<![\w.])[-+]?(?:(?:\d++(?:,\d++)*+(?:\.\d++)?+|\.\d++)(?:e[-+]?\d++)?+(?!\.\d)|(?:nan|inf|infinity)\b)",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:(?:,\d{3})+\.\d+|(?:,\d{3}){2,})")


class Command:
    """Runs a command line for each setting, in a process group of its own, and returns its score.

    The score is the run time if `timed`, else the last match of `pattern`, else the last number printed.
    Threads may call it at once.
    """

    def __init__(
        self,
        line: CommandLine,
        *,
        pattern: re.Pattern[str] | None = None,
        timed: bool = False,
        timeout: float | None = None,
        on_failure: Callable[[str], None] = lambda cause: None,
    ) -> None:
        self.line, self._pattern, self._timed, self._timeout = line, pattern, timed, timeout
        self._on_failure = on_failure
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock, self._closed = threading.Lock(), False

    @property
    def identity(self) -> dict[str, Any]:
        """What a journal keeps: the command, how it is scored, and a digest of how values reach it."""
        space = self.line.space
        forms = [(one.words, one.texts, one.env, space.omit_baseline and one.baseline) for one in space.variables]
        return {
            "arguments": self.line.template,
            "score": "the run time" if self._timed else self._pattern.pattern if self._pattern else "the last number",
            "passing": hashlib.sha256(ascii(forms).encode()).hexdigest(),
        }

    def __call__(self, setting: Mapping[str, Any]) -> float:
        with (
            tempfile.TemporaryDirectory(prefix="dsmga-", ignore_cleanup_errors=True) as scratch,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            try:
                seconds = self._execute(self.line.invocation(setting, scratch), scratch, output, errors)
                return seconds if self._timed else self._score(_tail(output), _tail(errors))
            except (FileNotFoundError, PermissionError) as error:  # The program itself may be one of the choices.
                raise EvaluationFailed(f"{error.filename}: {error.strerror}.") from None
            except EvaluationFailed as failure:
                lines = (_tail(errors).strip() or _tail(output).strip())[-_SHOWN_CHARACTERS:].splitlines()
                shown = ["".join(c if c.isprintable() else " " for c in line) for line in lines[-_SHOWN_LINES:]]
                self._on_failure(cause := "\n    ".join([str(failure), *shown]))
                raise EvaluationFailed(cause) from None

    def close(self) -> None:
        """End every command that is running, and start no more."""
        with self._lock:
            self._closed = True
            for process in self._running:
                _end(process)

    def _execute(self, invocation: Invocation, scratch: str, output: IO[bytes], errors: IO[bytes]) -> float:
        """Return the run time. Output goes to files, since a pipe would wait for whatever the command leaves behind."""
        environment = {**os.environ, "TMPDIR": scratch, **invocation.environment}
        with self._lock:
            if self._closed:
                raise KeyboardInterrupt
            started = time.perf_counter()
            process = subprocess.Popen(
                invocation.arguments,
                env={name: text for name, text in environment.items() if text is not None},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            self._running.add(process)
        # `wait(timeout)` polls, which would blur the run time by up to 50 ms.
        alarm = threading.Timer(self._timeout or 0, _end, (process,))
        try:
            if self._timeout is not None:
                alarm.start()
            status = process.wait()
            seconds = time.perf_counter() - started
        finally:
            alarm.cancel()
            with self._lock:
                _end(process)
                self._running.remove(process)
        if self._closed:
            raise KeyboardInterrupt
        if self._timeout is not None and seconds >= self._timeout:
            raise EvaluationFailed(timed_out(self._timeout))
        if status < 0:
            raise EvaluationFailed(f"Ended by signal {-status} ({signal.strsignal(-status)}).")
        if status:
            raise EvaluationFailed(f"Exit status {status}.")
        return seconds

    def _score(self, output: str, errors: str) -> float:
        if self._pattern is not None:
            matches = [*self._pattern.finditer(output)] or [*self._pattern.finditer(errors)]
            if not matches:
                raise EvaluationFailed("Nothing that it printed matches the pattern.")
            output = matches[-1][1 if self._pattern.groups else 0] or ""
        if not (numbers := _NUMBER.findall(output)):
            where = "the pattern's match" if self._pattern else "its standard output"
            raise EvaluationFailed(f"There is no number in {where}.")
        if "," in (text := numbers[-1]) and not _THOUSANDS.fullmatch(text):
            raise EvaluationFailed(
                f"The comma in {text:.40} may mark decimals, thousands or a list. "
                "Print a plain number, or pick one with --pattern."
            )
        if "nan" in text.lower():
            raise EvaluationFailed(f"It printed {text}.")
        return float(text.replace(",", ""))


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - READ_BYTES))
    return _COLOUR.sub("", file.read(READ_BYTES).decode(errors="replace")).replace("\N{MINUS SIGN}", "-")


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
