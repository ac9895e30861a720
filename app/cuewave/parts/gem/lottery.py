"""Telling people how the gem task's lottery came out."""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import ClassVar, Literal

from cuewave.core.formats import percent
from cuewave.core.language import _, ngettext
from cuewave.parts import screens
from cuewave.parts.base import Answer, Context, Outline, Part, Persona, Player
from cuewave.parts.gem import draw
from cuewave.parts.gem.part import GemTask, stored_cast
from cuewave.parts.gem.shows import Chest
from cuewave.parts.settings import Name
from cuewave.parts.trials import Trial, responses_to


def _when_due(days: int) -> str:
    if not days:
        return _("Your prize is a bonus, due with this visit's pay.")
    return ngettext(
        "Your prize is a bonus, due in {count} day.",
        "Your prize is a bonus, due in {count} days.",
        days,
    )


class LotteryResult(Part):
    """Shows the result of the gem task's lottery. The task itself makes the draw, so that someone
    who withdraws before this page keeps a prize."""

    type: Literal["lottery-result"]
    task: Name = "gem"
    """The gem part whose lottery it shows."""

    responses: ClassVar = responses_to(screens.PagesShow)

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        if answers:
            return None
        drawn, cast = context.earlier[self.task], stored_cast(context.answers_of(self.task))
        reward: Chest = "delayed" if drawn["lottery_delay_days"] else "immediate"
        prize, won = cast.named(reward), bool(drawn["lottery_prize"])
        which = _(
            "Round {round} was drawn. Its gem was worth **{reward}**.",
            round=drawn["lottery_trial"],
            reward=prize,
        )
        response = _("Your response was not the right one for that gem.")
        if drawn["lottery_chance"]:
            response = _(
                "Your response was right, and your chance of winning was {percent}.",
                percent=percent(drawn["lottery_chance"]),
            )
        if won:
            title = _("You won {reward}!", reward=prize)
            result = _when_due(drawn["lottery_delay_days"]) + draw.paid_in(cast, context.currency)
        else:
            title = _("No lottery prize this time")
            result = _("This does not affect your pay for taking part.")
        text = f"{which} {response}\n\n{result}"
        return [screens.pages([screens.page(title, text, cast.timeline(reward, won=won))])]

    def works_on_phones(self) -> bool:
        return True

    def minutes(self) -> float:
        return 0.3

    def player(self, persona: Persona, random: Random) -> Player:
        return partial(screens.simulated_reading, random=random)

    def prerequisites(self) -> Sequence[str]:
        return (self.task,)

    def faults(self, outline: Outline) -> list[str]:
        task = outline.parts.get(self.task)
        if not isinstance(task, GemTask):
            return [f'task = "{self.task}" must name a part of type "gem".']
        if not task.lottery:
            return [f'"{self.task}" has lottery = false, so remove this part.']
        if not task.only_when.items() <= self.only_when.items():
            return [f'it needs the same only_when as "{self.task}".']
        return [
            f'"{self.task}" must come before it in wave {number}.'
            for number, wave in enumerate(outline.waves, 1)
            if outline.name in wave and self.task not in wave[: wave.index(outline.name)]
        ]
