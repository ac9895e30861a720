"""A page of mixed questions: demographics, eligibility, ratings or comments."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, PlainSerializer, model_validator

from cuewave.core.language import _, spoken
from cuewave.parts.base import Answer, Context, Part, Persona, Player, Stop
from cuewave.parts.columns import RATINGS, SURVEYS, Column, blank_row
from cuewave.parts.conditions import Condition, Facts, Given, Item
from cuewave.parts.help import HelpOnChoice
from cuewave.parts.settings import Name, Section, Wording
from cuewave.parts.skipping import PageResponse, Required, simulated_skip
from cuewave.parts.trials import Inline, Json, Prose, Show, Trial, responses_to

_WITH_OPTIONS = ("choice", "scale", "checkboxes")
QuestionType = Literal["choice", "scale", "checkboxes", "number", "line", "text"]
FormAnswer = int | float | list[int] | str | None


class FormResponse(PageResponse):
    answers: dict[str, FormAnswer] = Field(max_length=100)
    """By field: an option's index, a list of indexes, a number or text, unless it was left out."""


def _as_written(condition: Condition) -> Json:
    return condition.model_dump(by_alias=True, exclude_none=True)


class FormField(Section):
    name: str
    label: Inline[str]
    type: QuestionType
    options: list[str]
    required: Required
    minimum: float | None
    maximum: float | None
    max_length: int
    when: Annotated[Condition, PlainSerializer(_as_written)] | None = None
    """It is shown only while this holds of the answers above it."""


class FormShow(Show):
    kind = "form"
    response = FormResponse
    title: str
    text: Prose
    fields: list[FormField]
    help: list[HelpOnChoice] = Field([])
    button: str = "Continue"


class Question(Section):
    """One question of a form."""

    name: Name
    """A short name for the question, which is its `item` in the export."""
    label: Wording
    """The question, as participants read it."""
    type: QuestionType
    """How the question is answered. A scale is a row of options, coded from 1. A line is short
    text."""
    options: list[Wording] = Field(default_factory=list, max_length=50)
    """The answers to choose from, for a choice, a scale or checkboxes."""
    required: Required = True
    """Whether it must be answered. With `"ask-again"` it can be skipped after one reminder."""
    minimum: float | None = None
    """The smallest number accepted."""
    maximum: float | None = None
    """The largest number accepted."""
    when: Condition | None = None
    """Ask it only if this holds. It may read the questions above it, on the same page."""
    eligible: list[int] | None = None
    """For a choice, the options (counting from 1) that let the person go on. Any other, or none,
    ends the session as ineligible."""

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        if bool(self.options) != (self.type in _WITH_OPTIONS):
            raise ValueError(f"a {self.type} {'takes no' if self.options else 'needs'} options")
        numbers = set(range(1, len(self.options) + 1)) if self.type == "choice" else set()
        if self.eligible is not None and not (self.eligible and set(self.eligible) <= numbers):
            raise ValueError("eligible must list options of a choice, counting from 1")
        return self

    @property
    def max_length(self) -> int:
        return 5000 if self.type == "text" else 200

    def eligibility(self, form: str) -> Condition | None:
        return (
            Condition.of(answer=f"{form}.{self.name}", is_=self.eligible) if self.eligible else None
        )

    def field(self) -> FormField:
        """Answers are stored as the study file words them, whatever the language shown."""
        shown = {"label": _(self.label), "options": spoken().each_of(self.options)}
        settings = self.model_dump(exclude={"eligible", "when"})
        return FormField(**settings | shown, max_length=self.max_length)

    def read(self, given: FormResponse) -> Json:
        """The answer as export columns. Raises ValueError if it does not fit the question."""
        answer, indexes = given.answers.get(self.name), range(len(self.options))
        match self.type, answer:
            case _any_type, None | "" | [] if given.may_skip(self.required):
                return {}
            case "choice", int() if answer in indexes:
                return {"option": self.options[answer]}
            case "scale", int() if answer in indexes:
                return {"value": answer + 1}
            case "checkboxes", [_, *_] if set(answer) <= set(indexes):
                return {"option": ";".join(self.options[index] for index in sorted(set(answer)))}
            case "number", int() | float() if self._in_range(answer):
                return {"value": answer}
            case "line" | "text", str() if 0 < len(answer) <= self.max_length:
                return {"text": answer}
        raise ValueError(f"the answer to {self.name} does not fit the question")

    def item(self) -> Item:
        options, ordered = dict(enumerate(self.options, 1)), self.type in ("scale", "number")
        several = self.type == "checkboxes"
        return Item(self.label, options, ordered, several, self.minimum, self.maximum, self.when)

    def given(self, answer: FormAnswer) -> Given:
        if isinstance(answer, list):
            return frozenset(index + 1 for index in answer) or None
        return answer + bool(self.options) if isinstance(answer, int | float) else None

    def _in_range(self, number: float) -> bool:
        too_low = self.minimum is not None and number < self.minimum
        return not (too_low or (self.maximum is not None and number > self.maximum))

    def simulate(self, random: Random) -> FormAnswer:
        if self.eligible:
            return self.eligible[0] - 1
        if self.options:
            index = random.randrange(len(self.options))
            return [index] if self.type == "checkboxes" else index
        if self.type == "number":
            low = self.minimum or 0
            high = low + 100 if self.maximum is None else self.maximum
            return min(high, low + int((high - low) * random.betavariate(2, 6)))
        return "Simulated answer" if self.required else None

    def is_skipped_by(self, persona: Persona) -> bool:
        return not self.eligible and simulated_skip(persona, self.name, self.required)


class Form(Part):
    """A page of questions of any kind."""

    type: Literal["form"]
    title: Wording
    """The heading that participants see."""
    text: Wording = ""
    """Text above the questions."""
    table: Literal["surveys", "ratings"] = "surveys"
    """The export that its answers go to. `ratings` takes scales and numbers only."""
    questions: list[Question] = Field(min_length=1, max_length=100)
    """The questions, in order."""

    responses: ClassVar = responses_to(FormShow)
    tables: ClassVar = (SURVEYS, RATINGS)
    is_one_page: ClassVar = True

    @model_validator(mode="after")
    def _questions_fit(self) -> Self:
        if len({question.name for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same name; rename one")
        if self.table == "ratings" and {q.type for q in self.questions} - {"scale", "number"}:
            raise ValueError('ratings holds scales and numbers only; use table = "surveys"')
        return self

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | Stop | None:
        if not answers:
            fields = self._fields(context)
            show = form_page(_(self.title), _(self.text), ()).model_copy(update={"fields": fields})
            return [show.trial({"instrument": context.name}, self.table)] if fields else None
        facts = _facts_of_page(context.name, context.day, self.given(answers))
        for question in self._asked(answers[0].trial.show, answers[0].response["answers"]):
            if (eligibility := question.eligibility(context.name)) and not eligibility.holds(facts):
                return Stop("ineligible")
        return None

    def _fields(self, context: Context) -> list[FormField]:
        """The server settles all that it can, so the page learns nothing of earlier answers."""
        fields: dict[str, FormField] = {}

        def is_above(test: Condition) -> bool:
            is_here = test.part == context.name and test.day in (None, context.day)
            return is_here and bool(test.answer) and test.name in fields

        for question in self.questions:
            when = question.when.narrowed(context.facts, is_above) if question.when else True
            if when is not False:
                left = {} if when is True else {"when": when}
                fields[question.name] = question.field().model_copy(update=left)
        return list(fields.values())

    def _asked(self, show: Json, answers: Mapping[str, FormAnswer]) -> list[Question]:
        """Those that the page showed to someone who gave these answers."""
        sent, asked = {field["name"]: field.get("when") for field in show["fields"]}, []
        given: dict[str, Given] = {}
        for question in (each for each in self.questions if each.name in sent):
            if written := sent[question.name]:
                when = Condition.model_validate(written)
                tests = [test for _place, test in when.tests()]
                day = max(test.day or 0 for test in tests)
                if not when.holds(_facts_of_page(tests[0].part, day, given)):
                    continue
            asked.append(question)
            given[question.name] = question.given(answers.get(question.name))
        return asked

    def score(self, trial: Trial, response: Json) -> list[Json]:
        page = blank_row(RATINGS if self.table == "ratings" else SURVEYS) | trial.key
        given = FormResponse(**response)
        seconds, asked = round(given.duration_ms / 1000, 3), self._asked(trial.show, given.answers)
        for question in self.questions:
            answered = given.answers.get(question.name) is not None
            if question.when and answered and question not in asked:
                raise ValueError(f"{question.name} was not asked")
        return [
            page
            | {"item": question.name, "position": position, "rt": seconds}
            | question.read(given)
            for position, question in enumerate(asked, 1)
        ]

    def measure_columns(self) -> Sequence[Column]:
        """Every answer but free text."""
        return [
            Column(q.name, q.label, holds="number" if q.type in ("number", "scale") else "label")
            for q in self.questions
            if q.type not in ("line", "text")
        ]

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        return {
            row["item"]: row.get("option") or row["value"]
            for each in answers[:1]
            for row in each.rows
        }

    def askable(self) -> Mapping[str, Item]:
        return {q.name: q.item() for q in self.questions if q.type not in ("line", "text")}

    def questions_on(self, trial: Trial) -> Sequence[str]:
        return [field["name"] for field in trial.show["fields"]]

    def given(self, answers: Sequence[Answer]) -> Mapping[str, Given]:
        given = answers[0].response["answers"] if answers else {}
        return {q.name: q.given(given.get(q.name)) for q in self.questions}

    def works_on_phones(self) -> bool:
        return True

    def minutes(self) -> float:
        return len(self.questions) * 8 / 60

    def ordered_texts(self) -> Mapping[tuple[str | int, ...], Sequence[str]]:
        return {
            ("questions",): [question.label for question in self.questions],
            **{("questions", n, "options"): q.options for n, q in enumerate(self.questions)},
        }

    def player(self, persona: Persona, random: Random) -> Player:
        skipped = {q.name: None for q in self.questions if q.is_skipped_by(persona)}

        def answer(kind: str, show: Json) -> Json:
            each_ms = random.uniform(4000, 9000)
            answers = {q.name: q.simulate(random) for q in self.questions} | skipped
            asked = {q.name: answers[q.name] for q in self._asked(show, answers)}
            return {
                "duration_ms": len(asked) * each_ms,
                "answers": asked,
                "asked_again": bool(skipped),
            }

        return answer


def _facts_of_page(form: str, day: int, given: Mapping[str, Given]) -> Facts:
    """For a condition that reads nothing but this page."""
    return Facts(day, {day: [form]}).including(form, answers=given)


def form_page(title: str, text: str, questions: Sequence[Question]) -> FormShow:
    fields = [question.field() for question in questions]
    return FormShow(title=title, text=text, fields=fields, button=_("Continue"))
