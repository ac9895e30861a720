"""The study file's plain text as HTML, by the same few rules as the runner uses."""

import re
from collections.abc import Iterator
from itertools import groupby

from markupsafe import Markup, escape


def prose(text: str) -> Markup:
    return Markup("").join(_blocks(text))


def _kind(line: str) -> str:
    return line[:2] if line[:2] in ("# ", "- ") else "text" if line else "blank"


def _blocks(text: str) -> Iterator[Markup]:
    for kind, lines in groupby(map(str.strip, text.splitlines()), _kind):
        if kind == "# ":
            yield from (Markup("<h3>{}</h3>").format(_inline(line[2:])) for line in lines)
        elif kind == "- ":
            items = (Markup("<li>{}</li>").format(_inline(line[2:])) for line in lines)
            yield Markup("<ul>{}</ul>").format(Markup("").join(items))
        elif kind == "text":
            yield Markup("<p>{}</p>").format(_inline(" ".join(lines)))


def _inline(text: str) -> Markup:
    return Markup(re.sub(r"\*\*([^*]+)\*\*", r"<strong>\1</strong>", str(escape(text))))
