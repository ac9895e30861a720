"""Reading a `locales` folder: `sentences.pot` lists the English, and each `.po` is a language."""

import logging
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from babel.messages import Message
from babel.messages.pofile import PoFileError, read_po

from cuewave.core.language import PLACEHOLDER, Language, Translation

TEMPLATE = "sentences.pot"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sentence:
    english: str
    plural: str | None = None
    places: tuple[str, ...] = ()
    """The source files that it stands in."""
    notes: tuple[str, ...] = ()
    """For whoever translates it."""

    @staticmethod
    def of(message: Message) -> "Sentence":
        one, many = (message.id, None) if isinstance(message.id, str) else message.id
        places = tuple(place for place, _ in message.locations)
        return Sentence(one, many, places, tuple(message.auto_comments))

    @property
    def is_for_browser(self) -> bool:
        return not self.places or not all(
            place.endswith((".py", ".html", ".toml")) for place in self.places
        )

    def why_not(self, translation: Translation, language: Language) -> str | None:
        """What is wrong with this as its translation."""
        if self.plural is None and not isinstance(translation, str):
            return "this sentence has no plural, so it takes one text."
        forms = [translation] if isinstance(translation, str) else translation
        if self.plural and (isinstance(translation, str) or len(forms) != language.plural_count):
            return (
                f"this sentence has a plural, so in {language.name} it takes a list of "
                f"{language.plural_count}, for counts such as {language.plural_examples}. "
                f"It has {len(forms)}."
            )
        return next(filter(None, (self._why_not_form(form) for form in forms)), None)

    def _why_not_form(self, form: str) -> str | None:
        known = set(PLACEHOLDER.findall(f"{self.english} {self.plural or ''}"))
        used = set(PLACEHOLDER.findall(form))
        if not form.strip():
            return "the text is empty."
        if used - known or {"{", "}"} & set(PLACEHOLDER.sub("", form)):
            names = ", ".join(f"{{{name}}}" for name in sorted(known))
            allowed = f"Its placeholders are {names}." if known else "It has none."
            return f"the braces in the text are not a placeholder of this sentence. {allowed}"
        # "One minute" needs no number.
        if lost := known - used - ({"count"} if self.plural else set()):
            return f"the text must keep {{{min(lost)}}}, which cuewave fills in."
        return None


def translation_of(message: Message) -> Translation:
    text = message.string or ""
    return text if isinstance(text, str) else list(text)


def _messages(path: Path) -> list[Message]:
    if not path.is_file():
        return []
    try:
        with path.open("rb") as file:
            return [message for message in read_po(file, abort_invalid=True) if message.id]
    except (PoFileError, ValueError, LookupError) as error:
        _log.warning("%s can't be read, so its sentences are missing: %s", path, error)
        return []


@cache
def sentences_in(folder: Path) -> dict[str, Sentence]:
    return {each.english: each for each in map(Sentence.of, _messages(folder / TEMPLATE))}


@cache
def translations_in(folder: Path, code: str) -> dict[str, Translation]:
    """For "de-CH", those of `de_CH.po` and then `de.po`. One that is unfit counts as missing."""
    language, steps = Language(code), code.split("-")
    names = ("_".join(steps[:length]) for length in range(1, len(steps) + 1))
    return {
        sentence.english: translation_of(message)
        for name in names
        for message in _messages(folder / f"{name}.po")
        if not message.fuzzy
        and not (sentence := Sentence.of(message)).why_not(translation_of(message), language)
    }
