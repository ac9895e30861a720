"""The texts that a researcher pastes in, read from and written into the study file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import tomlkit

from cuewave.errors import Refusal
from cuewave.parts.consent import Consent
from cuewave.parts.questionnaire import Questionnaire
from cuewave.study.model import StudyFile

_NUMBERING = re.compile(r"(\d+)[.)\t]\s*(.+)")


@dataclass(frozen=True)
class Blank:
    group: str
    key: str
    """Its place in the file, with dots."""
    label: str
    value: str
    rows: int = 1
    lines: int | None = None
    """Set for a list, which is typed with one entry a line."""
    hint: str = ""


def blanks(study: StudyFile) -> Iterator[Blank]:
    yield Blank("The study", "title", "Title", study.title)
    yield Blank("The study", "description", "Description", study.description, 3)
    yield Blank("Contact", "contact.name", "Name of the lab or researcher", study.contact.name)
    yield Blank("Contact", "contact.email", "E-mail address", study.contact.email)
    for name, part in study.parts_in_use.items():
        if isinstance(part, Consent):
            label = "Consent form" if name == "consent" else f"Consent form: {name}"
            yield Blank("Consent", f"parts.{name}.text", label, part.text, 14)
        elif isinstance(part, Questionnaire):
            group = f"{name}: {part.source or part.title}"
            yield Blank(group, f"parts.{name}.text", f"{name} instruction", part.text, 2)
            for setting, texts in (("options", part.options), ("items", part.items)):
                label = f"{name} {setting}: {len(texts)} lines, in order"
                typed = "\n".join(texts).strip()
                yield Blank(
                    group,
                    f"parts.{name}.{setting}",
                    label,
                    typed,
                    len(texts),
                    len(texts),
                    _hint(part, setting),
                )


def _hint(part: Questionnaire, setting: str) -> str:
    """Scoring goes by position, so the order that it assumes has to be said."""
    if setting == "items":
        scores = part.subscales.items()
        lines = (f"{name} sums lines {', '.join(map(str, numbers))}" for name, numbers in scores)
        return "; ".join(lines) + ". Put the items in this order." * (len(scores) > 1)
    hint = (
        "The first line scores 0" + f', and is the "{part.low_end}" end' * bool(part.low_end) + "."
    )
    if part.attention:
        penalties = enumerate(part.attention.penalties, 1)
        passing = " or ".join(str(line) for line, penalty in penalties if not penalty)
        hint += f' The attention item, "{part.attention.text}", is passed by line {passing}.'
    return hint


def with_wording(text: str, study: StudyFile, typed: Mapping[str, str]) -> str:
    """Comments and everything else in the file stay as they are."""
    document: Any = tomlkit.parse(text)
    for blank in blanks(study):
        value = typed.get(blank.key, blank.value).replace("\r\n", "\n").strip()
        if value == blank.value.strip():
            continue
        *outer, last = blank.key.split(".")
        table = document
        for step in outer:
            table = table.setdefault(step, tomlkit.table())
        if blank.lines is None:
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
    if len(lines) != blank.lines:
        raise Refusal(f"{blank.label}. There are {len(lines)}: put each on a line of its own.")
    numbered = [found for line in lines if (found := _NUMBERING.fullmatch(line))]
    # Items are shuffled, so numbers that came along with them would only confuse.
    if blank.key.endswith("items") and [int(n[1]) for n in numbered] == [*range(1, len(lines) + 1)]:
        return [found[2] for found in numbered]
    return lines
