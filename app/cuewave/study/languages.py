"""The languages that cuewave and its tasks bring along."""

import re
from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from babel import Locale, UnknownLocaleError
from pydantic import AfterValidator

from cuewave.core.catalogues import translations_in
from cuewave.core.language import Language, Translation
from cuewave.core.resources import LOCALES
from cuewave.parts.registry import generic, tasks


def _known_language(code: str) -> str:
    try:
        if re.fullmatch(r"[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2}|-\d{3})?", code):
            Locale.parse(code, sep="-")
            return code
    except UnknownLocaleError:
        pass
    meant = _code_meant(code.strip())
    remedy = f'write "{meant}"' if meant else 'use a code such as "en", "nl" or "de-CH"'
    raise ValueError(f'"{code[:60]}" is not a language code; {remedy}')


def _code_meant(typed: str) -> str | None:
    """For a language's English name, or a code in another spelling."""
    codes = {name.lower(): code for code, name in Locale("en").languages.items()}
    try:
        return str(Locale.parse(codes.get(typed.lower(), typed).replace("-", "_"))).replace(
            "_", "-"
        )
    except (UnknownLocaleError, ValueError):
        return None


LanguageCode = Annotated[str, AfterValidator(_known_language)]


def shipped_languages() -> list[str]:
    return sorted(path.stem.replace("_", "-") for path in LOCALES.glob("*.po"))


def catalogue_folders() -> tuple[Path, ...]:
    """Those of all tasks, as a study may keep a preset's questions without its game. Where two
    have a sentence, the earlier counts."""
    return tuple(task.locales for task in (generic(), *tasks().values()) if task.locales)


@lru_cache(maxsize=32)
def _installed(folders: tuple[Path, ...], code: str) -> dict[str, Translation]:
    return dict(ChainMap(*(translations_in(folder, code) for folder in folders)))


def language_of(code: str, own: Mapping[str, Translation] = {}) -> Language:
    installed = _installed(catalogue_folders(), code)
    return Language(code, {**installed, **own} if own else installed)
