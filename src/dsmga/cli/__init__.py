"""The `dsmga` command."""

import io
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from dsmga.messages import unknown
from dsmga.version import __version__

# Each lives in the module of its name, which loads only when it is run.
_COMMANDS = {
    "solve": "Optimise a built-in problem, a problem file or a Python function.",
    "tune": "Tune the switches of any program.",
    "ask": "Print the next experiments to run by hand, as a table.",
    "tell": "Read the scores of experiments from a table.",
    "export": "Write the trials of a journal as CSV or Excel.",
    "analyze": "Explain a table of past results.",
    "cluster": "Find the modules of a dependency structure matrix.",
    "report": "Write a page that shows a structure or a run.",
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def main(self, *args: Any, **keywords: Any) -> Any:
        # On Windows click expands *, ~ and %NAME% in every argument, which would rewrite the command after `--`.
        keywords.setdefault("windows_expand_args", "--" not in sys.argv)
        return super().main(*args, **keywords)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            return getattr(import_module(f"dsmga.cli.{cmd_name}"), cmd_name)
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise click.UsageError(unknown("command", cmd_name, _COMMANDS), ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, and turn the errors that bad input raises into one message."""
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning  # type: ignore[assignment]
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:  # As after `| head`; click ends quietly.
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}." if error.filename else str(error)
            ) from None
        except (ValueError, TypeError, ModuleNotFoundError) as error:
            raise click.ClickException(str(error)) from None


def _show_warning(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any) -> None:
    """Our own warnings are advice, so only those of other code show where they come from."""
    ours = Path(filename).is_relative_to(Path(__file__).parents[1])
    text = f"Warning: {message}" if ours else warnings.formatwarning(message, category, filename, lineno)
    click.echo(text.rstrip(), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="dsmga", message="%(prog)s %(version)s")
def main() -> None:
    """Optimise functions of many switches in few evaluations, and see which switches interact.

    Try: dsmga solve htrap:81
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the terminal can't show must not cost the result.
        sys.stdout.reconfigure(errors="backslashreplace")
