"""A one-page questionnaire with an attention item, and the signs of careless answering."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from random import Random
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from cuewave.core.language import _, spoken
from cuewave.parts.base import Answer, Context, Outline, Part, Persona, Player
from cuewave.parts.columns import SURVEYS, Column, blank_row
from cuewave.parts.conditions import LOWER_BOUNDS, Given, Item
from cuewave.parts.help import HelpOnChoice
from cuewave.parts.settings import Name, Section, Wording
from cuewave.parts.skipping import PageResponse, Required, scale_score, simulated_skip
from cuewave.parts.trials import Inline, Json, Prose, Show, Trial, responses_to

ALL_ITEMS = "all"
"""How Setup's form says that a score sums every item."""
# On a shorter scale than the authors used, honest answers often form a line or a zigzag.
_FEWEST_TO_JUDGE = 8
# Burghoorn et al. lost 2 of 184 people to such an item, and about 27% of ours are careless.
_CARELESS_WHO_MISS_AN_INSTRUCTION = 0.05
# Skewed, as symptoms are. On the GAD-7, about 44% then score 4 or less, and 26% 10 or more.
_SYMPTOMS = (0.6, 1.5)
_CARE_MEASURES = (
    Column("attention_penalty", "The penalty for the answer to the attention item, if answered"),
    Column("straightlining", "The largest share of answers that are the same option", "share"),
    Column(
        "straightlined", "1 if that share is 1, with 8 or more answers (the attention item too)"
    ),
    Column("zigzag", "Share of neighbouring items, as shown, answered one option apart", "share"),
    Column("zigzagged", "1 if that share is 1, with 7 or more such pairs and 4 or more options"),
    Column("seconds", "Time on the page", "s"),
)
_SKIPPING_MEASURES = (
    Column("skipped", "How many items were skipped (the attention item too)"),
    Column("seconds_per_item", "Time on the page for each item that was answered", "s"),
)
PRORATED = "prorated scores"
"""Among the measures: the subscales that have a score although items were skipped."""
_Count = Annotated[int, Field(ge=0)]


class QuestionnaireResponse(PageResponse):
    answers: list[int | None] = Field(max_length=201)
    """For each item as displayed, an index into `options`, unless it was skipped."""


class QuestionnaireShow(Show):
    kind = "questionnaire"
    response = QuestionnaireResponse
    title: str
    text: Prose
    options: list[str]
    items: Inline[list[str]]
    required: list[Required] = Field([])
    """For each item. Unless set, all are."""
    help: list[HelpOnChoice] = Field([])


class AttentionItem(Section):
    """An item with an obvious answer. It takes the number after the last real item."""

    text: Wording
    """The wording of the attention item."""
    penalties: list[float]
    """The penalty for each option, from left to right."""
    position: Literal["anywhere", "not-first", "middle"] = "not-first"
    """Where it may be shown."""

    @property
    def right_option(self) -> int:
        return self.penalties.index(min(self.penalties))

    @property
    def is_an_instruction(self) -> bool:
        """An absurd statement's answer is at an end. Only "pick this one" points between."""
        return min(self.penalties) < min(self.penalties[0], self.penalties[-1])


class Questionnaire(Part):
    """A grid of items that share their options, which are coded from 0."""

    type: Literal["questionnaire"]
    title: Wording
    """The heading that participants see."""
    source: Wording = ""
    """Where the instrument was published. Participants don't see it."""
    text: Wording = ""
    """The instruction above the grid."""
    options: list[Wording] = Field(min_length=2, max_length=11)
    """The options' labels, from left to right."""
    low_end: Wording = ""
    """A word from the leftmost label. Found only in the rightmost, it blocks the launch, as the
    options have been pasted in backwards."""
    items: list[Wording] = Field(min_length=1, max_length=200)
    """In the order that `subscales` counts by. Empty ones must be filled in before launch."""
    subscales: dict[Name, list[int]] = Field(default_factory=dict)
    """Each score, as the numbers of the items that it sums."""
    reversed: list[int] = Field(default_factory=list)
    """Items that count backwards in scores. Their stored answers stay as given."""
    required: Required = True
    """Whether items must be answered. With `"ask-again"` they can be skipped after one reminder."""
    item_required: dict[int, Required] = Field(default_factory=dict)
    """Items that differ from `required`, by number, such as `{ 9 = false }`."""
    max_missing: dict[Name, _Count] = Field(default_factory=dict)
    """How many skipped items each score bears, such as `{ total = 1 }`. Up to that it is prorated,
    and beyond that unknown. Unless set, none."""
    shuffle: bool = True
    """Show each person the items in an order of their own."""
    attention: AttentionItem | None = None
    """An added item that shows whether the person is reading."""

    responses: ClassVar = responses_to(QuestionnaireShow)
    tables: ClassVar = (SURVEYS,)
    is_one_page: ClassVar = True
    starts_with: ClassVar = {"subscales": {"total": ALL_ITEMS}}

    @model_validator(mode="after")
    def _numbers_fit(self) -> Self:
        for name, numbers in [*self.subscales.items(), ("reversed", self.reversed)]:
            if len(set(numbers) & set(range(1, len(self.items) + 1))) < len(numbers):
                raise ValueError(f"{name} must list items from 1 to {len(self.items)}, each once")
        if taken := self.subscales.keys() & {c.name for c in (*_CARE_MEASURES, *self._skipping)}:
            raise ValueError(f"a subscale can't be called {taken.pop()}; choose another name")
        if self.attention and len(self.attention.penalties) != len(self.options):
            raise ValueError(f"attention.penalties needs {len(self.options)}, one for each option")
        if not self.item_required.keys() <= set(range(1, self.item_count + 1)):
            raise ValueError(f"item_required must name items from 1 to {self.item_count}")
        for name, most in self.max_missing.items():
            if name not in self.subscales:
                raise ValueError(f"max_missing names {name}, which is not one of the subscales")
            if most >= (count := len(self.subscales[name])):
                raise ValueError(f"max_missing.{name} must be less than its {count} items")
        return self

    def requires(self, number: int) -> Required:
        return self.item_required.get(number, self.required)

    @property
    def allows_skipping(self) -> bool:
        return any(self.requires(n) is not True for n in range(1, self.item_count + 1))

    @property
    def _skipping(self) -> Sequence[Column]:
        return _SKIPPING_MEASURES if self.allows_skipping else ()

    @property
    def item_count(self) -> int:
        """With the attention item."""
        return len(self.items) + bool(self.attention)

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        return None if answers else [self.trial(context.name, self._order(context.random("order")))]

    def _order(self, random: Random) -> list[int]:
        count = len(self.items)
        order = list(range(1, count + 1))
        if self.shuffle:
            random.shuffle(order)
        if self.attention:
            earliest = int(self.attention.position == "not-first")
            in_middle = self.attention.position == "middle"
            order.insert(count // 2 if in_middle else random.randint(earliest, count), count + 1)
        return order

    def trial(self, name: str, order: list[int]) -> Trial:
        wording = self.wording()
        options = [
            text or _("[option {number}]", number=code)
            for code, text in enumerate(spoken().each_of(self.options))
        ]
        items = [wording[number - 1] for number in order]
        show = QuestionnaireShow(
            title=_(self.title), text=_(self.text), options=options, items=items
        )
        if self.allows_skipping:
            show = show.model_copy(update={"required": [*map(self.requires, order)]})
        return show.trial({"instrument": name, "order": order}, SURVEYS.name)

    def wording(self) -> list[str]:
        items = [
            text or _("[item {number}, not yet supplied]", number=n)
            for n, text in enumerate(spoken().each_of(self.items), 1)
        ]
        return [*items, _(self.attention.text)] if self.attention else items

    def score(self, trial: Trial, response: Json) -> list[Json]:
        given = QuestionnaireResponse(**response)
        answers = given.answers
        if len(answers) != self.item_count or not all(
            given.may_skip(self.requires(number))
            if answer is None
            else 0 <= answer < len(self.options)
            for number, answer in zip(trial.key["order"], answers, strict=True)
        ):
            raise ValueError("every item needs one of the options, unless it may be skipped")
        return self.rows(trial, answers, round(given.duration_ms / 1000, 3))

    def rows(
        self,
        trial: Trial,
        answers: Sequence[int | None],
        seconds: float | None,
        *,
        as_shown: bool = True,
    ) -> list[Json]:
        shown = enumerate(zip(trial.key["order"], answers, strict=True), 1)
        return [
            blank_row(SURVEYS)
            | {
                "instrument": trial.key["instrument"],
                "item": f"q{number:02}",
                "position": position if as_shown else None,
                "value": answer,
                **self._scored(number, answer),
                "rt": seconds,
            }
            for position, (number, answer) in sorted(shown, key=lambda item: item[1])
        ]

    def _scored(self, number: int, answer: int | None) -> Json:
        if number > len(self.items):
            return {"subscale": "attention"}
        names = [name for name, items in self.subscales.items() if number in items]
        borne = [self.max_missing.get(name, 0) for name in names]
        if answer is not None and number in self.reversed:
            answer = len(self.options) - 1 - answer
        return {
            "subscale": ";".join(names) or None,
            "score": answer,
            "max_missing": ";".join(map(str, borne)) if any(borne) else None,
        }

    def when_items_are_missing(self, subscale: str) -> str:
        """Empty if none of its items can be skipped."""
        if all(self.requires(number) is True for number in self.subscales[subscale]):
            return ""
        if most := self.max_missing.get(subscale):
            return f"prorated with up to {most} skipped, and unknown with more"
        return "unknown if any is skipped"

    def measure_columns(self) -> Sequence[Column]:
        scores = [
            Column(name, f"The sum of items {', '.join(map(str, numbers))}{note and f'; {note}'}")
            for name, numbers in self.subscales.items()
            for note in [self.when_items_are_missing(name)]
        ]
        return (*scores, *_CARE_MEASURES[not self.attention :], *self._skipping)

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        rows = answers[0].rows
        values = [row["value"] for row in rows if row["value"] is not None]
        seconds = rows[0]["rt"]
        measures: Json = {
            name: scale_score(
                [rows[n - 1]["score"] for n in numbers], self.max_missing.get(name, 0)
            )
            for name, numbers in self.subscales.items()
        }
        if self.allows_skipping:
            per_item = round(seconds / len(values), 3) if values and seconds is not None else None
            measures |= {"skipped": len(rows) - len(values), "seconds_per_item": per_item}
            measures[PRORATED] = [
                name
                for name, numbers in self.subscales.items()
                if measures[name] is not None and any(rows[n - 1]["value"] is None for n in numbers)
            ]
        straightlining = max(Counter(values).values()) / len(values) if values else None
        return measures | {
            **self._attention_measures(rows[-1]["value"]),
            "straightlining": straightlining and round(straightlining, 3),
            "straightlined": int(straightlining == 1 and len(values) >= _FEWEST_TO_JUDGE),
            **self.zigzag_measures(*_zigzag(rows, len(self.options) - 1)),
            "seconds": seconds,
        }

    def _attention_measures(self, answer: int | None) -> Json:
        if not self.attention:
            return {"attention_penalty": None}
        penalties = self.attention.penalties
        if answer is not None:
            return {"attention_penalty": penalties[answer]}
        # Skipping one attention item must not undo the failing of another.
        return {"attention_penalty": None, LOWER_BOUNDS: {"attention_penalty": min(penalties)}}

    def zigzag_measures(self, share: float | None, pairs: int | None = None) -> Json:
        pairs = self.item_count - 1 if pairs is None else pairs
        judged = pairs >= _FEWEST_TO_JUDGE - 1 and len(self.options) >= 4
        zigzagged = None if share is None else int(share == 1)
        return {"zigzag": share and round(share, 3), "zigzagged": zigzagged if judged else 0}

    def range_of_measure(self, measure: str) -> tuple[float, float]:
        if measure in self.subscales:
            return 0, len(self.subscales[measure]) * (len(self.options) - 1)
        if measure == "attention_penalty" and self.attention:
            return min(self.attention.penalties), max(self.attention.penalties)
        return (
            (0, 1)
            if measure in ("straightlined", "zigzagged")
            else super().range_of_measure(measure)
        )

    def askable(self) -> Mapping[str, Item]:
        texts = [*self.items, self.attention.text] if self.attention else self.items
        options = dict(enumerate(self.options))
        return {str(number): Item(text, options) for number, text in enumerate(texts, 1)}

    def questions_on(self, trial: Trial) -> Sequence[str]:
        return [str(number) for number in trial.key["order"]]

    def given(self, answers: Sequence[Answer]) -> Mapping[str, Given]:
        """As chosen, so not reversed."""
        rows = answers[0].rows if answers else ()
        return {str(number): row["value"] for number, row in enumerate(rows, 1)}

    def works_on_phones(self) -> bool:
        return True

    def minutes(self) -> float:
        return self.item_count * 4 / 60

    def ordered_texts(self) -> Mapping[tuple[str | int, ...], Sequence[str]]:
        return {("items",): self.wording(), ("options",): self.options}

    def blockers(self, outline: Outline) -> list[str]:
        where = f" from {self.source}" if self.source else ""
        either = "|".join(map(re.escape, {self.low_end, _(self.low_end)}))
        word = re.compile(rf"\b({either})\b", re.IGNORECASE)
        if self.low_end and word.search(self.options[-1]) and not word.search(self.options[0]):
            return [
                f'Reverse the `options`: scores and the attention item need "{self.options[-1]}" '
                "on the left."
            ]
        return [
            f"Paste the wording of {missing} of the {len(texts)} `{setting}`{where}."
            for setting, texts in (("items", self.items), ("options", self.options))
            if (missing := sum(not text.strip() for text in texts))
        ]

    def player(self, persona: Persona, random: Random) -> Player:
        top = len(self.options) - 1
        level = persona.trait("symptom_level", lambda draw: draw.betavariate(*_SYMPTOMS)) * top

        def answer(item: str) -> int:
            if self.attention and item == _(self.attention.text):
                skims = persona.careless and (
                    not self.attention.is_an_instruction
                    or random.random() < _CARELESS_WHO_MISS_AN_INSTRUCTION
                )
                return random.randint(0, top) if skims else self.attention.right_option
            if persona.careless:
                return random.randint(0, top)
            return min(top, max(0, round(random.gauss(level, 0.8))))

        def play(kind: str, show: Json) -> Json:
            required = show.get("required") or [True] * self.item_count
            answers = [
                None if simulated_skip(persona, f"{self.title}/{item}", need) else answer(item)
                for item, need in zip(show["items"], required, strict=True)
            ]
            answered = max(1, len(answers) - answers.count(None))
            return {
                "duration_ms": answered * (900.0 if persona.careless else 3500.0),
                "answers": answers,
                "asked_again": None in answers,
            }

        return play


def _zigzag(rows: Sequence[Json], top: int) -> tuple[float | None, int | None]:
    """The share, and of how many pairs that were both answered. The two end options count as
    neighbours. Unknown without the order of display."""
    if rows[0]["position"] is None:
        return None, None
    shown = [row["value"] for row in sorted(rows, key=lambda row: row["position"])]
    steps = [abs(a - b) in (1, top) for a, b in pairwise(shown) if None not in (a, b)]
    return sum(steps) / len(steps) if steps else None, len(steps)
