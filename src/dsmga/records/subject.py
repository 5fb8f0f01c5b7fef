"""What a structure is about, as far as a command knows that."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    name: str
    """The command that was tuned, or the file or problem that was read."""
    note: str = ""
    """Sentences on how to read the scores."""
    command: str = ""
    """The command with the best settings, ready to paste."""
    passed: tuple[str, ...] = ()
    """For each variable, what it adds to that command."""
