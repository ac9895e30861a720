"""What a researcher must agree to before an edit from the dashboard is saved."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from cuewave.core.money import format_amount
from cuewave.study.frozen import pay_rises
from cuewave.study.model import StudyFile
from cuewave.study.renumbering import renumbering_cautions


class Unasked(Exception):
    """Nothing is wrong with the edit, but it waits for a yes. Its text is the question."""

    def __init__(self, topic: str, question: str) -> None:
        super().__init__(question)
        self.topic = topic


@dataclass(frozen=True)
class Agreed:
    topics: Collection[str] = ()

    def to_losing(self, rules: Collection[str]) -> None:
        self._require(
            "rules",
            "Remove some rules too? These rules rest on what you are removing: "
            f"{', '.join(rules)}. They go with it.",
        )

    def to_edit(self, before: StudyFile, after: StudyFile, is_frozen: bool = False) -> None:
        """The edit of a frozen study has been checked, so the two have the same waves."""
        if cautions := "\n".join(renumbering_cautions(before, after)):
            self._require("numbers", f"Save with the numbers as they are? {cautions}")
        shown = partial(format_amount, currency=before.pay.currency)
        rises = " ".join(
            f"Day {day}'s {what} would go from {shown(old)} to {shown(new)}."
            for day, what, old, new in (pay_rises(before, after) if is_frozen else ())
        )
        if rises:
            lasting = "That is for new sessions, and can't be undone."
            self._require("pay", f"Raise the pay? {rises} {lasting}")

    def _require(self, topic: str, question: str) -> None:
        if topic not in self.topics:
            raise Unasked(topic, question)
