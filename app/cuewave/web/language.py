"""Which language a participant's request is answered in, and sentences in templates."""

import html
from contextlib import suppress

from babel.numbers import get_decimal_symbol
from flask import current_app, request
from jinja2 import Environment
from markupsafe import Markup, escape

from cuewave.conduct.studies.lifecycle import current_file
from cuewave.core import formats
from cuewave.core.language import Language, filled, spoken
from cuewave.errors import NotFound
from cuewave.study.languages import language_of, shipped_languages
from cuewave.study.model import StudyFile
from cuewave.study.sentences import for_the_browser
from cuewave.web.context import current_lab

_STUDY_HEADER = "Cuewave-Study"


def language_of_request(*, may_wait: bool = True) -> Language:
    """That of the study that it names. While the database is away, as this process last knew it.
    If there is no telling, the one that the browser asks for."""
    known: dict[str, Language] = current_app.extensions.setdefault("cuewave.languages", {})
    name = (request.view_args or {}).get("name") or request.headers.get(_STUDY_HEADER, "")
    if name and may_wait:
        with suppress(NotFound):
            known[name] = current_file(current_lab(), name).speech
    if name in known:
        return known[name]
    return language_of(request.accept_languages.best_match(["en", *shipped_languages()], "en"))


def _for_the_runner(file: StudyFile) -> dict[str, object]:
    language = spoken()
    return {
        "translations": for_the_browser(file),
        "plurals": "".join(str(language.plural_form(count)) for count in range(200)),
        "decimal": get_decimal_symbol(language.locale),
    }


def add_to_templates(templates: Environment) -> None:
    templates.globals.update(
        _=_sentence, ngettext=_plural, spoken=spoken, runner_language=_for_the_runner
    )
    templates.filters.update(money=formats.money, moment=formats.moment, listed=formats.listed)


def _as_html(sentence: str, values: dict[str, object]) -> Markup:
    """The sentence is always text. Only a value that is markup already stays so."""
    text = html.escape(sentence, quote=False).replace('"', "&#34;")  # For an attribute in "".
    return Markup(filled(text, {name: escape(each) for name, each in values.items()}))


def _sentence(english: str, /, **values: object) -> Markup:
    return _as_html(spoken().sentence(english), values)


def _plural(one: str, many: str, count: int, /, **values: object) -> Markup:
    return _as_html(spoken().plural(one, many, count), {"count": formats.number(count)} | values)
