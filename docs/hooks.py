"""The parts of the manual that are worked out when it is built, so that they cannot go stale."""

from pathlib import Path

import click

from dsmga.cli import main


def on_config(config):
    """List every benchmark page in the navigation."""
    docs = Path(config.docs_dir)
    section = next(entry for entry in config.nav if "Benchmarks" in entry)
    section["Benchmarks"] = [page.relative_to(docs).as_posix() for page in sorted(docs.glob("benchmarks/*.md"))]


def on_page_markdown(markdown, **_):
    """Put each command's help in the place of a marker."""
    root = click.Context(main, info_name="dsmga", terminal_width=100)
    sections = []
    for name in main.list_commands(root):
        context = click.Context(main.get_command(root, name), root, info_name=name)
        sections.append(f"### dsmga {name}\n\n```text\n{context.get_help()}\n```")
    return markdown.replace("<!-- the help of every command -->", "\n\n".join(sections))
