"""A one-page questionnaire with an attention item, and the signs of careless answering."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from random import Random
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from cuewave.parts.base import Answer, Context, Outline, Part, Persona, Player
from cuewave.parts.columns import SURVEYS, Column, blank_row
from cuewave.parts.conditions import Given, Item
from cuewave.parts.settings import Name, Section, Wording
from cuewave.parts.trials import Inline, Json, Prose, Response, Show, Trial, responses_to

# On a shorter scale than the authors used, honest answers often form a line or a zigzag.
_FEWEST_TO_JUDGE = 8
# Burghoorn et al. lost 2 of 184 people to such an item, and about 27% of ours are careless.
_CARELESS_WHO_MISS_AN_INSTRUCTION = 0.05
_CARE_MEASURES = (
    Column("attention_penalty", "The penalty for the answer to the attention item"),
    Column("straightlining", "The largest share of items given one and the same option", "share"),
    Column("straightlined", "1 if that share is 1, with 8 or more items (the attention item too)"),
    Column("zigzag", "Share of neighbouring items, as shown, answered one option apart", "share"),
    Column("zigzagged", "1 if that share is 1, with 8 or more items and 4 or more options"),
    Column("seconds", "Time on the page", "s"),
)


class QuestionnaireResponse(Response):
    answers: list[int] = Field(max_length=201)
    """For each item as displayed, an index into `options`."""


class QuestionnaireShow(Show):
    kind = "questionnaire"
    response = QuestionnaireResponse
    title: str
    text: Prose
    options: list[str]
    items: Inline[list[str]]


class AttentionItem(Section):
    """An item with an obvious answer. It takes the number after the last real item."""

    text: Wording
    """The item."""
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
    shuffle: bool = True
    """Show each person the items in an order of their own."""
    attention: AttentionItem | None = None
    """An added item that shows whether the person is reading."""

    responses: ClassVar = responses_to(QuestionnaireShow)
    tables: ClassVar = (SURVEYS,)

    @model_validator(mode="after")
    def _numbers_fit(self) -> Self:
        for name, numbers in [*self.subscales.items(), ("reversed", self.reversed)]:
            if len(set(numbers) & set(range(1, len(self.items) + 1))) < len(numbers):
                raise ValueError(f"{name} must list items from 1 to {len(self.items)}, each once")
        if taken := self.subscales.keys() & {column.name for column in _CARE_MEASURES}:
            raise ValueError(f"a subscale can't be called {taken.pop()}; choose another name")
        if self.attention and len(self.attention.penalties) != len(self.options):
            raise ValueError(f"attention.penalties needs {len(self.options)}, one for each option")
        return self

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
        options = [text or f"[option {code}]" for code, text in enumerate(self.options)]
        items = [wording[number - 1] for number in order]
        show = QuestionnaireShow(title=self.title, text=self.text, options=options, items=items)
        return show.trial({"instrument": name, "order": order}, SURVEYS.name)

    def wording(self) -> list[str]:
        items = [text or f"[item {n}, not yet supplied]" for n, text in enumerate(self.items, 1)]
        return [*items, self.attention.text] if self.attention else items

    def score(self, trial: Trial, response: Json) -> list[Json]:
        given = QuestionnaireResponse(**response)
        answers = given.answers
        if len(answers) != self.item_count or not set(answers) <= set(range(len(self.options))):
            raise ValueError("every item needs one of the options")
        return self.rows(trial, answers, round(given.duration_ms / 1000, 3))

    def rows(
        self, trial: Trial, answers: Sequence[int], seconds: float | None, *, as_shown: bool = True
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

    def _scored(self, number: int, answer: int) -> Json:
        if number > len(self.items):
            return {"subscale": "attention"}
        subscale = ";".join(name for name, items in self.subscales.items() if number in items)
        score = len(self.options) - 1 - answer if number in self.reversed else answer
        return {"subscale": subscale or None, "score": score}

    def measure_columns(self) -> Sequence[Column]:
        scores = [
            Column(name, f"The sum of items {', '.join(map(str, numbers))}")
            for name, numbers in self.subscales.items()
        ]
        return (*scores, *_CARE_MEASURES[not self.attention :])

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        rows = answers[0].rows
        values = [row["value"] for row in rows]
        top = len(self.options) - 1
        scores = {
            name: sum(rows[number - 1]["score"] for number in numbers)
            for name, numbers in self.subscales.items()
        }
        straightlining = max(Counter(values).values()) / len(values)
        return scores | {
            "attention_penalty": self.attention and self.attention.penalties[values[-1]],
            "straightlining": round(straightlining, 3),
            "straightlined": int(straightlining == 1 and self.item_count >= _FEWEST_TO_JUDGE),
            **self.zigzag_measures(_zigzag(rows, top)),
            "seconds": rows[0]["rt"],
        }

    def zigzag_measures(self, share: float | None) -> Json:
        judged = self.item_count >= _FEWEST_TO_JUDGE and len(self.options) >= 4
        zigzagged = None if share is None else int(share == 1)
        return {"zigzag": share and round(share, 3), "zigzagged": zigzagged if judged else 0}

    def askable(self) -> Mapping[str, Item]:
        texts = [*self.items, self.attention.text] if self.attention else self.items
        options = dict(enumerate(self.options))
        return {str(number): Item(text, options) for number, text in enumerate(texts, 1)}

    def given(self, answers: Sequence[Answer]) -> Mapping[str, Given]:
        """As chosen, so not reversed."""
        rows = answers[0].rows if answers else ()
        return {str(number): row["value"] for number, row in enumerate(rows, 1)}

    def minutes(self) -> float:
        return self.item_count * 4 / 60

    def ordered_texts(self) -> Mapping[tuple[str | int, ...], Sequence[str]]:
        return {("items",): self.wording(), ("options",): self.options}

    def blockers(self, outline: Outline) -> list[str]:
        where = f" from {self.source}" if self.source else ""
        word = re.compile(rf"\b{re.escape(self.low_end)}\b", re.IGNORECASE)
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
        level = persona.trait("symptom_level", lambda draw: draw.betavariate(2, 3)) * top

        def answer(item: str) -> int:
            if self.attention and item == self.attention.text:
                skims = persona.careless and (
                    not self.attention.is_an_instruction
                    or random.random() < _CARELESS_WHO_MISS_AN_INSTRUCTION
                )
                return random.randint(0, top) if skims else self.attention.right_option
            if persona.careless:
                return random.randint(0, top)
            return min(top, max(0, round(random.gauss(level, 0.8))))

        return lambda kind, show: {
            "duration_ms": self.item_count * (900.0 if persona.careless else 3500.0),
            "answers": [answer(item) for item in show["items"]],
        }


def _zigzag(rows: Sequence[Json], top: int) -> float | None:
    """The two end options count as neighbours. Unknown without the order of display."""
    if len(rows) < 2 or rows[0]["position"] is None:
        return None
    shown = [row["value"] for row in sorted(rows, key=lambda row: row["position"])]
    return sum(abs(a - b) in (1, top) for a, b in pairwise(shown)) / (len(shown) - 1)
