"""The forms of questionnaires and of a page's questions, whose wording is pasted in."""

from dataclasses import replace
from functools import partial
from typing import Any

from cuewave.core.pasted_text import without_numbers
from cuewave.parts.form import Question
from cuewave.parts.questionnaire import ALL_ITEMS, AttentionItem, Questionnaire
from cuewave.parts.settings import Name
from cuewave.study.forms import typed
from cuewave.study.forms.controls import Box, Choice, Control, Fields, Slot, lines, prose
from cuewave.study.forms.generating import OWN_FORMS, control_for, control_of, fields_of
from cuewave.study.forms.listings import Listing
from cuewave.study.toml_edits import Named, Tables

_ONLY_FOR = {
    "options": ("choice", "scale", "checkboxes"),
    "eligible": ("choice",),
    "minimum": ("number",),
    "maximum": ("number",),
}


@control_of(AttentionItem, "text")
def _one_item(slot: Slot) -> Control:
    return Box(replace(slot, label="Its wording", help=""))


@control_of(Questionnaire, "text")
def _instruction(slot: Slot) -> Control:
    return prose(replace(slot, label="Instruction"), 2)


def _as_items(count_before: int, pasted: list[str]) -> list[str]:
    """In a numbered list, a line without a number may be the rest of the one above."""
    items = without_numbers(pasted)
    bare = [line for line, item in zip(pasted, items, strict=True) if line == item]
    if 0 < len(bare) < len(items) / 2 and len(items) != count_before:
        raise ValueError(
            f"“{bare[0][:60]}” has no number or bullet, unlike the other lines. If it is the rest "
            "of an item, join it to that item. If it is an item, give it one too."
        )
    return items


@control_of(Questionnaire, "items", "options")
@control_of(Question, "options")
def _wording(slot: Slot) -> Control:
    """A preset has an empty entry for each that is yet to be pasted in."""
    tidy = partial(_as_items, len(slot.stored or ())) if slot.key == "items" else list
    said = "One on each line, in order." + " Their own numbers are dropped." * (slot.key == "items")
    box = lines(replace(slot, help=said), tidy)
    stored, parse = slot.stored or [], box.parse
    if "" in stored:
        box.help = f"Paste in its {len(stored)} {slot.key}. {said}"
        box.blank = [""] * len(stored)

    def keeping_gaps(text: str) -> Any:
        typed_lines = [line.strip() for line in box.typed.split("\n")]
        is_half_done = "" in stored and any(stored) and len(typed_lines) == len(stored)
        return typed_lines if is_half_done and "" in typed_lines else parse(text)

    box.parse = keeping_gaps
    return box


def _every_item(part: Tables) -> list[int]:
    return list(range(1, len(part.get("items", ())) + 1))


def _summed_items(slot: Slot) -> Control:
    def parse(text: str) -> Any:
        return ALL_ITEMS if text.lower() == ALL_ITEMS else typed.numbers(text, whole=True)

    return Box(slot, parse, typed.with_commas, size="medium")


class _QuestionnaireFields(Fields):
    """A score of every item is shown as "all", and so takes in an item that is added."""

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot, fields_of(Questionnaire, slot))
        self.was, scores = slot.stored or {}, self.fields["subscales"].slot
        shown = {
            name: ALL_ITEMS if numbers == _every_item(self.was) else numbers
            for name, numbers in (scores.stored or {}).items()
        }
        said = "Each score sums some items. Give their numbers, such as 1, 2, 5-7, or the word all."
        scores = replace(scores, help=said, stored=scores.stored and shown)
        name = partial(control_for, Name)
        self.fields["subscales"] = Listing(scores, _summed_items, name, ordered=False)

    def read(self) -> Any:
        part = super().read()
        count, awaited = len(part.get("items", ())), self.was.get("items", [])
        scores = part.get("subscales", {})
        is_miscounted = "" in awaited and count != len(awaited)
        if is_miscounted and scores and not self.fields["subscales"].changed:
            self.fields["items"].complain(
                f"The scores below are for {len(awaited)} items, and these are {count}. Put each "
                "item on a line of its own, or change the scores too."
            )
        if ALL_ITEMS not in scores.values():
            return part
        every = _every_item(part)
        spelt = {name: every if each == ALL_ITEMS else each for name, each in scores.items()}
        return part | {"subscales": Named(spelt, getattr(scores, "renamed", {}))}

    def caution(self) -> str:
        options = self.fields["options"].value()
        if self.fields["options"].changed and options and options[0] and options[-1]:
            return (
                f"“{options[0][:60]}” scores 0, and “{options[-1][:60]}” scores "
                f"{len(options) - 1}. If that is the wrong way round, turn the options round."
            )
        return ""


class _QuestionFields(Fields):
    def __init__(self, slot: Slot) -> None:
        order = ["label", "name", *Question.model_fields]
        super().__init__(slot, fields_of(Question, slot, dict.fromkeys(order)))
        kind = self.fields["type"]
        assert isinstance(kind, Choice)
        kind.redraws = True
        for key, kinds in _ONLY_FOR.items():
            self.fields[key].hidden = kind.picked[0] not in kinds

    def read(self) -> Any:
        gone = {key for key, each in self.fields.items() if each.hidden}
        question = super().read()
        for key in gone:
            self.fields[key].errors.clear()
        is_another_kind = self.fields["type"].changed
        return {k: value for k, value in question.items() if not (is_another_kind and k in gone)}


OWN_FORMS.update({Question: _QuestionFields, Questionnaire: _QuestionnaireFields})
