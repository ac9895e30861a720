"""The language that a participant is being spoken to in, and how a sentence is marked for it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from gettext import c2py

from babel import Locale
from babel.messages.plurals import get_plural
from babel.numbers import format_decimal

PLACEHOLDER = re.compile(r"\{(\w+)\}")

Translation = str | Sequence[str]
"""A sentence, or its form for each of the language's plurals."""


@dataclass(frozen=True)
class Language:
    code: str = "en"
    """Such as "nl" or "de-CH"."""
    translations: Mapping[str, Translation] = field(default_factory=dict)
    """By the English sentence, or its singular."""

    @property
    def locale(self) -> Locale:
        return _locale(self.code)

    @property
    def name(self) -> str:
        """In English."""
        return self.locale.english_name or self.code

    @property
    def is_english(self) -> bool:
        return self.locale.language == "en"

    @property
    def plural_count(self) -> int:
        return get_plural(self.locale).num_plurals

    @property
    def plural_examples(self) -> list[int]:
        """A count that takes each form."""
        counts = (*range(1, 200), 0, 10**6)
        first = {self.plural_form(count): count for count in reversed(counts)}
        return [first[form] for form in sorted(first)]

    def plural_form(self, count: int) -> int:
        return _plural_rule(self.code)(count)

    def sentence(self, english: str) -> str:
        found = self.translations.get(english)
        return found if found and isinstance(found, str) else english

    def each_of(self, texts: Sequence[str]) -> list[str]:
        """For a study's options or items. Unless most are cuewave's English they are the
        researcher's own, where a word such as "Hard" may mean something else."""
        known = sum(text in self.translations for text in texts)
        is_ours = self.is_english or 2 * known > sum(map(bool, texts))
        return [self.sentence(text) if is_ours else text for text in texts]

    def plural(self, one: str, many: str, count: int) -> str:
        forms = self.translations.get(one)
        if isinstance(forms, str) or not forms or len(forms) != self.plural_count:
            return one if count == 1 else many
        return forms[self.plural_form(count)]


@cache
def _locale(code: str) -> Locale:
    return Locale.parse(code, sep="-")


@cache
def _plural_rule(code: str) -> Callable[[int], int]:
    """The rule is Babel's, never one from a researcher's file."""
    return c2py(get_plural(_locale(code)).plural_expr)


ENGLISH = Language()
_spoken = ContextVar("language", default=ENGLISH)


def spoken() -> Language:
    return _spoken.get()


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    before = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(before)


def filled(sentence: str, values: Mapping[str, object]) -> str:
    """A researcher may have written the sentence, so `str.format` must never see it."""
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), sentence)


def _(english: str, /, **values: object) -> str:
    return filled(spoken().sentence(english), values)


def ngettext(one: str, many: str, count: int, /, **values: object) -> str:
    """`{count}` is filled in by itself."""
    shown = format_decimal(count, locale=spoken().locale)
    return filled(spoken().plural(one, many, count), {"count": shown} | values)


def N_(english: str) -> str:  # noqa: N802
    """Marks a constant or a setting's default, which `_` translates when it is shown."""
    return english
