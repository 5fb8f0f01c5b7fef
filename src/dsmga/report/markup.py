"""HTML in which every string is text unless `tag` made it, so that a user's label can never become markup."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TypeAlias

_UNFOLDED_ROWS = 16
"""On a screen, a longer table shows its first rows and a button for the rest."""


class Markup(str):
    """HTML that is safe as it stands."""

    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"


def joined(*contents: Content) -> Markup:
    """Put contents side by side, and escape those that are plain text. None adds nothing."""
    return Markup("".join(map(_rendered, contents)))


def tag(name: str, /, *contents: Content, **attributes: object) -> Markup:
    """Return an element. In an attribute's name, a final underscore is dropped and the others become hyphens.

    >>> print(tag("p", "a < b", tag("b", "!"), class_="note", data_group=3))
    <p class="note" data-group="3">a &lt; b<b>!</b></p>
    """
    pairs = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    return Markup(f"<{name}{pairs}>{joined(*contents)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[Content]], kind: str = "") -> Markup:
    """Return a table of the CSS class `kind`, in a frame that scrolls sideways if the window is too narrow."""
    head = tag("thead", tag("tr", [tag("th", cell) for cell in header]))
    body = [tag("tr", [tag("td", cell) for cell in row]) for row in rows]
    kind += " folded" * (len(body) > _UNFOLDED_ROWS)
    return tag("div", tag("table", head, tag("tbody", body), class_=kind), class_="frame")


def bullets(lines: Sequence[str]) -> Markup | None:
    return tag("ul", [tag("li", line) for line in lines]) if lines else None


def folded(summary: str, *contents: Content) -> Markup:
    return tag("details", tag("summary", summary), contents)


def key(colour: str, text: str, shape: str = "") -> Markup:
    """Return an entry of a legend. Its `shape` is a CSS class."""
    return tag("span", tag("i", style=f"--key:{colour}", class_=shape), text)


def _rendered(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(content, quote=False)
    return "" if content is None else joined(*content)
