"""The order of things in one run of the robot task: training, quiz, blocks and breaks."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import count, pairwise

from cuewave.core.language import _
from cuewave.parts.base import Answer, Context, Json, Trial
from cuewave.parts.columns import CHECKS
from cuewave.parts.form import form_page
from cuewave.parts.robot import schedule
from cuewave.parts.robot.briefing import Briefing
from cuewave.parts.robot.scoring import ROBOT_TRIALS
from cuewave.parts.robot.settings import RobotSettings
from cuewave.parts.robot.shows import RobotShow, Valence
from cuewave.parts.screens import Page, page, pages, pause
from cuewave.parts.timed import rows_in

PRACTICE_LEAST = 4
PRACTICE_STREAK = 3
PRACTICE_RUNES = {"gw": "A", "ngw": "B", "ngal": "C", "gal": "D"}

Stages = Iterator[tuple[str, Callable[[], list[Trial]]]]
"""Each with what makes its trials, as most have been answered already."""


def still_needed(accuracies: Sequence[int]) -> int:
    """The fewest further practice trials that could meet the criterion."""
    streak = next((n for n, right in enumerate(reversed(accuracies)) if not right), len(accuracies))
    return max(PRACTICE_LEAST - len(accuracies), PRACTICE_STREAK - streak, 0)


def _as_issued(stage: str, trials: Sequence[Trial]) -> Iterator[Trial]:
    """Each bears the stage's name, and a robot is `first` if it follows a screen."""
    for before, trial in pairwise([trials[0], *trials]):
        first = {"first": before.kind != trial.kind} if trial.kind == RobotShow.kind else {}
        yield Trial(trial.kind, trial.show | first, trial.key | {"stage": stage}, trial.table)


class Protocol:
    """Each stage is one step, and is named so that answers to it can be recognised later."""

    def __init__(self, settings: RobotSettings, context: Context, answers: Sequence[Answer]):
        self.settings, self.context, self.answers = settings, context, answers
        self.timing = settings.timing
        self.briefing = Briefing(settings, context)
        self.done = {answer.trial.key["stage"] for answer in answers}

    def next_step(self) -> list[Trial] | None:
        for stage, trials in self._stages():
            if stage not in self.done:
                return list(_as_issued(stage, trials()))
        return None

    def _stages(self) -> Stages:
        """Code after a `yield` runs only once that stage has been answered."""
        for attempt in range(1, max(self.settings.quiz_attempts, 1) + 1):
            yield from self._training(attempt)
            if not self.settings.quiz_attempts:
                break
            yield f"quiz {attempt}", partial(self._quiz, attempt)
            if not rows_in(CHECKS, self.answers, check="quiz", attempt=attempt, accuracy=0):
                break
        for block in range(1, self.settings.blocks + 1):
            yield f"block {block}", partial(self._block, block)

    def _training(self, attempt: int) -> Stages:
        briefing = self.briefing

        def preface() -> list[Page]:
            again = _("At least one answer was wrong. Let's go over it once more.")
            return [page(_("Not quite"), again)] if attempt > 1 else []

        if self.settings.practice and briefing.standard:
            yield f"training {attempt}", lambda: self._guided_practice(preface(), attempt)
        elif self.settings.practice and attempt == 1:
            yield (
                "opening",
                lambda: [pages([*briefing.opening(), briefing.symbols(), briefing.winning()])],
            )
            yield from self._practice_to_criterion("gw")
            yield from self._practice_to_criterion("ngw")
            yield "losing", lambda: [pages([briefing.losing()])]
            yield from self._practice_to_criterion("ngal")
            yield from self._practice_to_criterion("gal")
            yield "closing", lambda: [pages(briefing.closing())]
        else:
            yield f"training {attempt}", lambda: [pages([*preface(), *briefing.everything()])]

    def _guided_practice(self, preface: list[Page], attempt: int) -> list[Trial]:
        briefing = self.briefing
        trials = [pages([*preface, *briefing.opening()])]
        for rune, go, task in (
            ("A", True, _("Approve these robots: press the space bar when the light comes on.")),
            ("B", False, _("Reject these robots: do nothing.")),
        ):
            points = _("The right action earns **+10** points here, and the wrong one earns none.")
            trials.append(pause(_("Practice"), f"{task}\n\n{points}"))
            key = self._practice_key("go" if go else "no-go", go, attempt)
            show = self._show(f"practice-{rune}", None, go, task)
            trials += [show.trial(key, CHECKS.name)] * PRACTICE_LEAST
        rest = [briefing.winning(), briefing.losing(), briefing.symbols(), *briefing.closing()]
        return [*trials, pages(rest)]

    def _practice_to_criterion(self, robot: str) -> Stages:
        valence, action = schedule.ROBOTS[robot]
        go = action == "go"
        accuracies = [row["accuracy"] for row in self._practised if row["item"] == robot]
        length = min(still_needed(accuracies), self.settings.practice_cap - len(self._practised))
        if length <= 0:
            return
        task = _("Find out what works for this robot: repair (space bar) or ignore (do nothing).")
        loop = next(loop for loop in count(1) if f"practice {robot} {loop}" not in self.done)
        preface = [pause(_("Practice"), task)] if loop == 1 else []
        show = self._show(f"practice-{PRACTICE_RUNES[robot]}", valence, go, task)
        trial = show.trial(self._practice_key(robot, go, 1), CHECKS.name)
        yield f"practice {robot} {loop}", lambda: preface + [trial] * length

    @cached_property
    def _practised(self) -> list[Json]:
        return rows_in(CHECKS, self.answers, check="practice")

    def _practice_key(self, item: str, go: bool, attempt: int) -> Json:
        row = {"instrument": self.context.name, "check": "practice", "attempt": attempt}
        return {"row": row | {"item": item}, "go": go}

    def _quiz(self, attempt: int) -> list[Trial]:
        questions = self.briefing.quiz()
        show = form_page(_("A quick check"), _("Five questions on the rules."), questions)
        row = {"instrument": self.context.name, "check": "quiz", "attempt": attempt}
        options = {question.name: question.options for question in questions}
        return [show.trial({"row": row, "options": options}, CHECKS.name)]

    def _block(self, block: int) -> list[Trial]:
        length, breaks = self.settings.block_length, self.settings.breaks
        trials = [self.briefing.before_block(block)]

        @cache
        def shown(symbol: str, valence: Valence, go_is_better: bool) -> Json:
            return self._show(symbol, valence, go_is_better).trial().show

        for index, showing in enumerate(schedule.draw_block(self.settings, self.context, block)):
            if index in breaks:
                trials.append(
                    pause(_("Take a short break"), _("The same robots are waiting for you."))
                )
            valence, action = schedule.ROBOTS[showing.robot]
            go = action == "go"
            show = shown(f"{showing.rune_set}-{showing.rune}", valence, go != showing.sham)
            row = vars(showing) | {
                "block": block,
                "trial": (block - 1) * length + index + 1,
                "valence": valence,
                "action": action,
                "correct": int(go),
                "sham": int(showing.sham),
            }
            trials.append(Trial(RobotShow.kind, show, {"row": row}, ROBOT_TRIALS.name))
        return trials

    def _show(
        self, symbol: str, valence: Valence | None, go_is_better: bool, caption: str | None = None
    ) -> RobotShow:
        points = schedule.POINTS[valence] if valence else (10, 0)
        go_points, nogo_points = points if go_is_better else points[::-1]
        return RobotShow(
            symbol=symbol,
            light=self.briefing.lights[valence] if valence else "neutral",
            domain=valence,
            go_points=go_points,
            nogo_points=nogo_points,
            timing=self.timing,
            caption=caption,
        )
