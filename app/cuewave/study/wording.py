"""The texts that a researcher pastes in, read from and written into the study file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import tomlkit

from cuewave.core.pasted_text import with_lines_kept, without_numbers
from cuewave.errors import Refusal
from cuewave.parts.consent import ADULTS_ONLY, Consent
from cuewave.parts.questionnaire import Questionnaire
from cuewave.parts.text import Text
from cuewave.study.model import StudyFile


@dataclass(frozen=True)
class Blank:
    group: str
    key: str
    """Its place in the file, with dots."""
    label: str
    value: str
    rows: int = 1
    lines: int | None = None
    """Set for a list, which is typed with one entry a line. 0 takes any number of them."""
    hint: str = ""


def blanks(study: StudyFile) -> Iterator[Blank]:
    yield Blank("The study", "title", "Title", study.title)
    yield Blank("The study", "description", "Description", study.description, 3)
    yield Blank("The study", "language", "Language, such as en, nl or de", study.language)
    hint = "Where to find support. Participants can open it on every page."
    yield Blank("The study", "help", "Help", study.help, 4, hint=hint)
    yield Blank("Contact", "contact.name", "Name of the lab or researcher", study.contact.name)
    yield Blank("Contact", "contact.email", "E-mail address", study.contact.email)
    for name, part in study.parts_in_use.items():
        if isinstance(part, Consent):
            label = "Consent form" if name == "consent" else f"Consent form: {name}"
            yield Blank("Consent", f"parts.{name}.text", label, part.text, 14)
            yield Blank(
                "Consent",
                f"parts.{name}.who_may_take_part",
                "Who may take part" + f" ({name})" * (name != "consent"),
                "\n".join(part.who_may_take_part),
                rows=len(part.who_may_take_part) + 2,
                lines=0,
                hint=f'One condition a line. They are shown under the form, after "{ADULTS_ONLY}"',
            )
        elif isinstance(part, Text):
            yield Blank("Pages of text", f"parts.{name}.text", part.title or name, part.text, 8)
        elif isinstance(part, Questionnaire):
            group = f"{name}: {part.source or part.title}"
            yield Blank(group, f"parts.{name}.text", f"{name} instruction", part.text, 2)
            for setting, texts in (("options", part.options), ("items", part.items)):
                label = f"{name} {setting}: {len(texts)} lines, in order"
                typed = "\n".join(texts).strip()
                key, hint = f"parts.{name}.{setting}", _hint(part, setting)
                yield Blank(group, key, label, typed, rows=len(texts), lines=len(texts), hint=hint)


def _hint(part: Questionnaire, setting: str) -> str:
    """Scoring goes by position, so the order that it assumes has to be said."""
    if setting == "items":
        scores = part.subscales.items()
        lines = (f"{name} sums lines {', '.join(map(str, numbers))}" for name, numbers in scores)
        return "; ".join(lines) + ". Put the items in this order." * (len(scores) > 1)
    end = f', and is the "{part.low_end}" end' if part.low_end else ""
    hint = f"The first line scores 0{end}."
    if part.attention:
        penalties = enumerate(part.attention.penalties, 1)
        passing = " or ".join(str(line) for line, penalty in penalties if not penalty)
        hint += f' The attention item, "{part.attention.text}", is passed by line {passing}.'
    return hint


def changed_blanks(study: StudyFile, typed: Mapping[str, str]) -> dict[str, str]:
    """Those of the typed values that differ from the study's, by key."""
    return {
        blank.key: value
        for blank in blanks(study)
        if (value := _trimmed(typed.get(blank.key, blank.value))) != _trimmed(blank.value)
    }


def _trimmed(value: str) -> str:
    return value.replace("\r\n", "\n").strip()


def with_wording(text: str, study: StudyFile, typed: Mapping[str, str]) -> str:
    """Comments and everything else in the file stay as they are."""
    document: Any = tomlkit.parse(text)
    changed = changed_blanks(study, typed)
    for blank in blanks(study):
        if (value := changed.get(blank.key)) is None:
            continue
        *outer, last = blank.key.split(".")
        table = document
        for step in outer:
            table = table.setdefault(step, tomlkit.table())
        if blank.lines is None:
            value = with_lines_kept(value, blank.value) if blank.rows > 1 else value
            table[last] = tomlkit.string(value, multiline="\n" in value)
        else:
            entries = tomlkit.array()
            entries.extend(_entries(blank, value))
            table[last] = entries.multiline(True)
    return tomlkit.dumps(document)


def _entries(blank: Blank, value: str) -> list[str]:
    lines = [line.strip() for line in value.splitlines() if line.strip()]
    if not lines:
        return [""] * (blank.lines or 0)
    if blank.lines and len(lines) != blank.lines:
        raise Refusal(f"{blank.label}. There are {len(lines)}: put each on a line of its own.")
    # An option's number is part of its scale.
    return lines if blank.key.endswith("options") else without_numbers(lines)
