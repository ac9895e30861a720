"""Sentences in templates."""

import html

from jinja2 import Environment
from markupsafe import Markup, escape

from cuewave.core import formats
from cuewave.core.language import filled, spoken


def add_to_templates(templates: Environment) -> None:
    templates.globals.update(_=_sentence, ngettext=_plural, spoken=spoken)
    templates.filters.update(money=formats.money, moment=formats.moment, listed=formats.listed)


def _as_html(sentence: str, values: dict[str, object]) -> Markup:
    """The sentence is always text. Only a value that is markup already stays so."""
    text = html.escape(sentence, quote=False).replace('"', "&#34;")  # For an attribute in "".
    return Markup(filled(text, {name: escape(each) for name, each in values.items()}))


def _sentence(english: str, /, **values: object) -> Markup:
    return _as_html(spoken().sentence(english), values)


def _plural(one: str, many: str, count: int, /, **values: object) -> Markup:
    return _as_html(spoken().plural(one, many, count), {"count": formats.number(count)} | values)
