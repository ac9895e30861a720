"""A study's sentences as a gettext file to edit, and that file read back into `[sentences]`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO, StringIO
from itertools import takewhile
from typing import Any

import tomlkit
from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, read_po, write_po

from cuewave.core.catalogues import Sentence, translation_of
from cuewave.core.language import Language, Translation
from cuewave.study.languages import language_of
from cuewave.study.model import StudyFile
from cuewave.study.problems import Problem, StudyRefusal
from cuewave.study.sentences import (
    MODEL_TRANSLATED,
    MOST_EXPLAINED,
    is_model_translated,
    known_sentences,
    needed_sentences,
    why_refused,
)

MAX_BYTES = 900_000
_HEADING = "These sentences can't be used, so nothing was changed:"
_ADVICE = (
    "Write your words after each msgstr, and leave each msgid as it is. Keep what stands in "
    "{braces}, which cuewave fills in. An empty msgstr brings cuewave's own words back."
)
_LINE = re.compile(r'(#.*)?|(msgid|msgid_plural|msgstr(\[\d\])?|)\s*+"(?:[^"\\]|\\.)*+"')


def shown_as(sentence: Sentence, language: Language) -> Translation | None:
    if sentence.english in language.translations or not language.is_english:
        return language.translations.get(sentence.english)
    return [sentence.english, sentence.plural] if sentence.plural else sentence.english


def sentence_file(study: StudyFile, name: str, version: int) -> bytes:
    language, known = study.speech, known_sentences()
    comments = [f"The sentences of {name}, in {language.name}.", _ADVICE]
    comments += [MODEL_TRANSLATED.format(language.name)] * is_model_translated(study)
    catalog = Catalog(
        language.locale,
        header_comment="\n".join(f"# {line}" for line in comments),
        project=name,
        version=str(version),
        fuzzy=False,
    )
    corrected = (known[english] for english in study.sentences if english in known)
    for sentence in dict.fromkeys([*needed_sentences(study), *corrected]):
        notes, text = list(sentence.notes), shown_as(sentence, language)
        if sentence.plural:
            examples = ", ".join(map(str, language.plural_examples))
            notes.append(f"One form for each of the counts {examples}.")
        catalog.add(
            (sentence.english, sentence.plural) if sentence.plural else sentence.english,
            text if isinstance(text, str) else tuple(text or ()) or "",
            [(place, 0) for place in sentence.places],
            auto_comments=notes,
        )
    output = BytesIO()
    write_po(output, catalog, width=100, include_lineno=False, sort_by_file=True)
    return output.getvalue()


@dataclass(frozen=True)
class EditedSentences:
    texts: dict[str, Translation | None]
    """None where it was left empty."""
    unsure: int
    """How many were passed over, as they are marked as needing work."""
    source: tuple[str, str]
    """The study and the version that the file says it came from."""


def read_sentence_file(study: StudyFile, content: bytes) -> EditedSentences:
    catalog = _catalog(study.speech, content)
    texts: dict[str, Translation | None] = {}
    problems: list[Problem] = []
    entries = [message for message in catalog if message.id]
    for message in (each for each in entries if not each.fuzzy):
        english = Sentence.of(message).english
        texts[english] = text = _without_empty_forms(message)
        if text and (why := why_refused(study, english, text)):
            problems.append(Problem(("sentences", english), why, message.lineno))
        if len(problems) == MOST_EXPLAINED:
            break
    if problems or not entries:
        raise StudyRefusal(_HEADING, problems or [Problem((), "The file holds no sentences.")])
    unsure = sum(message.fuzzy for message in entries)
    return EditedSentences(texts, unsure, (catalog.project, catalog.version))


def _without_empty_forms(message: Message) -> Translation | None:
    text = translation_of(message)
    return (text if isinstance(text, str) else [form for form in text if form]) or None


def _catalog(language: Language, content: bytes) -> Catalog:
    if len(content) > MAX_BYTES:
        raise StudyRefusal(_HEADING, [Problem((), f"The file is over {MAX_BYTES // 1000} KB.")])
    try:
        text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = Problem((), "this is not UTF-8. Save it again as plain text, in UTF-8.", line)
        raise StudyRefusal(_HEADING, [problem]) from None
    if unreadable := next(_unreadable(language, text), None):
        raise StudyRefusal(_HEADING, [unreadable])
    try:
        catalog = read_po(StringIO(text), language.locale, abort_invalid=True)
    except PoFileError as error:
        why = "this entry is not whole, or has more plural forms than the language has."
        raise StudyRefusal(_HEADING, [Problem((), why, error.lineno + 1)]) from None
    except (ValueError, LookupError):
        why = "The file's header can't be read. Copy it from a file that cuewave gave you."
        raise StudyRefusal(_HEADING, [Problem((), why)]) from None
    if catalog.locale and catalog.locale.language != language.locale.language:
        why = (
            f"The file is in {catalog.locale.english_name}, and the study in {language.name}. "
            "Set the study's `language` first, and start from the file that it then gives."
        )
        raise StudyRefusal(_HEADING, [Problem((), why)])
    return catalog


def _unreadable(language: Language, text: str) -> Iterator[Problem]:
    """Babel would take a line with a quote missing, and cut a letter off it."""
    lines = [line.strip() for line in text.split("\n")]
    for number, line in enumerate(lines, 1):
        if not _LINE.fullmatch(line):
            why = 'a text goes in straight "quotes" on one line, with \\" for a quote inside it.'
            yield Problem((), f"this is not a line of a .po file: {why}", number)
    count = language.plural_count
    if re.search(rf"nplurals(?!\s*=\s*{count}\s*;)", re.sub(r'"\s*"', "", text), re.IGNORECASE):
        found = next((n for n, line in enumerate(lines, 1) if "nplurals" in line), None)
        why = (
            f"{language.name} has nplurals={count}, and this file another. Copy Plural-Forms from "
            "a file that this study gave you, and give each plural that many forms."
        )
        yield Problem((), why, found)
    yield from _repeated(lines)


def _repeated(lines: list[str]) -> Iterator[Problem]:
    """Babel would keep the first, and so lose a correction that was added at the end."""
    first: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if re.match(r'msgid\s*"', line):
            rest = (lines[index] for index in range(number, len(lines)))
            pieces = [line, *takewhile(lambda each: each.startswith('"'), rest)]
            english = "".join(piece.partition('"')[2][:-1] for piece in pieces)
            if (earlier := first.setdefault(english, number)) != number:
                yield Problem((), f"this sentence is at line {earlier} too. Keep only one.", number)


def changed_sentences(
    study: StudyFile, texts: Mapping[str, Translation | None]
) -> dict[str, Translation | None]:
    """Those that differ from what the study has. None stands for cuewave's own words."""
    known, supplied = known_sentences(), language_of(study.language)
    own = {
        english: None if english in known and text == shown_as(known[english], supplied) else text
        for english, text in texts.items()
    }
    return {english: text for english, text in own.items() if text != study.sentences.get(english)}


def with_sentences(text: str, changes: Mapping[str, Translation | None]) -> str:
    """Comments and everything else in the study file stay as they are."""
    document: Any = tomlkit.parse(text)
    table = document.setdefault("sentences", tomlkit.table())
    for english, words in changes.items():
        if words is None:
            table.pop(english, None)
        else:
            table[english] = words
    return tomlkit.dumps(document)
