"""How the dashboard writes times and numbers."""

import re
from datetime import datetime

from babel.dates import format_timedelta
from flask import g
from markupsafe import Markup, escape

from cuewave.core.words import count_of
from cuewave.study.condition_words import conditions_in_words, in_words


def relative(moment: datetime | None) -> Markup:
    if moment is None:
        return Markup("never")
    words = format_timedelta(moment - g.lab.clock(), add_direction=True, threshold=2, locale="en")
    tag = Markup('<time datetime="{}" title="{}">{}</time>')
    return tag.format(moment.isoformat(timespec="seconds"), exact(moment), words)


def exact(moment: datetime) -> str:
    return moment.strftime("%-d %b %Y, %H:%M UTC")


def number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.4f}".rstrip("0").rstrip(".")
    return f"{value:,}" if isinstance(value, int) else "–" if value is None else str(value)


def percent(part: float, whole: float | None) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "–"


def with_code(message: object) -> Markup:
    """Messages are written for a terminal too, so they mark names with backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


_ALL = (relative, exact, number, percent, count_of, with_code, in_words, conditions_in_words)
FILTERS = {each.__name__: each for each in _ALL}
