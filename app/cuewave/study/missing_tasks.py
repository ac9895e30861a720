"""Stand-ins for the parts of a task that is no longer installed. They can't be played, but know
enough for their study to be shown, paid and exported."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NoReturn

from pydantic import ConfigDict, TypeAdapter

from cuewave.errors import TaskMissing
from cuewave.parts.base import Answer, Award, Context, Entry, OpenRow, Part, Response
from cuewave.parts.columns import Column, Table
from cuewave.parts.registry import installed
from cuewave.parts.task import Task


@dataclass(frozen=True)
class Description:
    """What a part declared while its task was installed."""

    type: str
    task: str
    tables: tuple[Table, ...] = ()
    measure_columns: Sequence[Column] = ()
    minutes: float = 0
    largest_awards: Sequence[Award] = ()
    fields_to_publish: Sequence[str] = ()
    open_ended_kinds: Sequence[str] = ()
    gives_consent: bool = False
    trials: str = ""
    """The name of its task's table of trials."""
    works_on_phones: bool = False

    @classmethod
    def of(cls, part: Part, task: Task, parts: Mapping[str, Part]) -> "Description":
        return cls(
            *(part.type, task.name, part.tables, part.measure_columns(), part.minutes()),
            *(part.largest_awards(parts), part.fields_to_publish()),
            *(sorted(part.open_ended_kinds), part.gives_consent),
            task.trials.name if task.trials else "",
            part.works_on_phones(),
        )


DESCRIPTIONS = TypeAdapter(dict[str, Description], config=ConfigDict(defer_build=True))
"""By the part's name."""


class MissingPart(Part):
    model_config = ConfigDict(extra="allow", defer_build=True)
    known: ClassVar[Description]
    responses: ClassVar = defaultdict(lambda: Response)

    def why(self) -> str:
        task = self.known.task
        if trouble := installed().unusable.get(task):
            return f'This study needs the task "{task}", which is left out: {trouble}.'
        return f'This study needs the task "{task}", which is not installed. Install it again.'

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TaskMissing(self.why())

    next_step = player = score = _refuse  # type: ignore[pydantic-field]

    def minutes(self) -> float:
        return self.known.minutes

    def works_on_phones(self) -> bool:
        return self.known.works_on_phones

    def measure_columns(self) -> Sequence[Column]:
        return self.known.measure_columns

    def fields_to_publish(self) -> Sequence[str]:
        return self.known.fields_to_publish

    def largest_awards(self, parts: Mapping[str, Part]) -> list[Award]:
        return list(self.known.largest_awards)

    def awards(self, context: Context, answers: Sequence[Answer]) -> list[Award]:
        doubt = f'The most it could be, as the task "{self.known.task}" was not there to say'
        return [replace(award, doubt=doubt) for award in self.known.largest_awards if answers]

    @classmethod
    def tabulate(cls, entries: Sequence[Entry], answer: Answer | None) -> list[OpenRow]:
        """Only the task could tell what its entries mean, so each is a row as it was sent."""
        own = max(len(table.columns) for table in cls.tables if table.from_entries) - 1
        return [OpenRow([None] * own, entry.data, counts=True) for entry in entries]


def stand_in(description: Description) -> type[MissingPart]:
    class StandIn(MissingPart):
        known = description
        tables = description.tables
        open_ended_kinds = frozenset(description.open_ended_kinds)
        gives_consent = description.gives_consent

    return StandIn
