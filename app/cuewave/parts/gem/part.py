"""The gem task as a part: ratings and rules, practice loops, then every trial in one step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from random import Random
from typing import ClassVar, Literal

from cuewave.parts.attractiveness import RatingShow
from cuewave.parts.base import Answer, Award, Chart, Context, Outline, Part, Persona, Player
from cuewave.parts.columns import CHECKS, RATINGS, Column
from cuewave.parts.gem import draw, instructions, schedule, scoring
from cuewave.parts.gem.cast import GEM_SETS, Cast
from cuewave.parts.gem.design import CHESTS, CONDITIONS, EDGES, Design
from cuewave.parts.gem.learner import Learner, Outcomes
from cuewave.parts.gem.scoring import GEM_TRIALS, PHASES
from cuewave.parts.gem.shows import GemShow, QueryShow, TargetShow
from cuewave.parts.screens import PagesShow, PauseShow
from cuewave.parts.settings import Correctable
from cuewave.parts.timed import TIMING_MEASURES, mean_of, overrun, rows_in, timing_measures
from cuewave.parts.titration.part import titration_faults, titration_named
from cuewave.parts.trials import Json, Trial, responses_to

_MEASURES = (
    Column("immediate_amount", "The reward today that this run used"),
    Column("accuracy", "Share of valid trials with the right response", "share"),
    Column("go_share", "Share of valid trials with a press", "share"),
    Column("immediacy_bias", "Share of presses for the reward today, less that for the later one"),
    Column("practice_loops", "How many practice loops were played"),
    Column("practice_failed", "1 if the last practice loop allowed was failed too"),
    Column("query_accuracy", "Share of the queries answered with the gem's own reward", "share"),
    Column("attention_failures", "How many attention checks were failed"),
    *TIMING_MEASURES,
)


class GemTask(Part, Design):
    """The gem game: learn which of four gems to collect and which to leave, for a reward today or
    an equally valued one later. It includes the ratings of the gems and the lottery's draw."""

    type: Literal["gem"]
    simulated_outcomes: Correctable[Outcomes] = "binary"
    """How simulated people value winning nothing, where a reward is 1: `binary` as 0, or `signed`
    as −1, with which they learn more like the paper's people. Real people are not affected."""

    responses: ClassVar = responses_to(
        PagesShow, PauseShow, GemShow, TargetShow, QueryShow, RatingShow
    )
    tables: ClassVar = (GEM_TRIALS, CHECKS, RATINGS)

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | None:
        if not answers:
            cast = Cast.draw(self, context)
            key = {"cast": cast.model_dump()}
            rules = replace(instructions.rules(self, context, cast), key=key)
            return [*instructions.gem_ratings(self, context, cast, "before"), rules]
        if any(answer.trial.table == GEM_TRIALS.name for answer in answers):
            return None
        cast = stored_cast(answers)
        loops, passed = scoring.practice_so_far(self, answers)
        if not passed and loops < self.practice_loops:
            practice = schedule.practice_loop(self, context, cast, loops + 1)
            return [instructions.before_practice(self, loops + 1), *practice]
        return [
            instructions.before_task(self, cast),
            *schedule.task(self, context, cast),
            *instructions.gem_ratings(self, context, cast, "after"),
        ]

    def score(self, trial: Trial, response: Json) -> list[Json]:
        return scoring.rows(trial, response)

    def oddity(self, trial: Trial, response: Json) -> str | None:
        window_ms = trial.show.get("cue_ms") or trial.show.get("window_ms")
        return overrun(response["rt_ms"], window_ms) if window_ms else None

    def measure_columns(self) -> Sequence[Column]:
        return (*_MEASURES, *(draw.MEASURES if self.lottery else ()))

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        valid = rows_in(GEM_TRIALS, answers, valid=1)
        today, later = (mean_of("choice", valid, reward=reward) for reward in CHESTS)
        loops, passed = scoring.practice_so_far(self, answers)
        return {
            "immediate_amount": stored_cast(answers).rewards["immediate"].amount,
            "accuracy": mean_of("accuracy", valid),
            "go_share": mean_of("choice", valid),
            "immediacy_bias": None if today is None or later is None else today - later,
            "practice_loops": loops,
            "practice_failed": int(not passed),
            "query_accuracy": mean_of("accuracy", rows_in(CHECKS, answers, check="query")),
            "attention_failures": len(rows_in(CHECKS, answers, check="attention", accuracy=0)),
            **timing_measures(
                GEM_TRIALS,
                answers,
                needed_ms=lambda answer: sum(answer.trial.show[f"{phase}_ms"] for phase in PHASES),
                stimulus_group=lambda answer: "the same four gems throughout",
            ),
            **(draw.result(self, answers) or {}),
        }

    def charts(self, answers: Sequence[Answer]) -> list[Chart]:
        series = {
            f"{action.capitalize()}, {reward}": [
                row["choice"] if row["valid"] else None
                for row in rows_in(GEM_TRIALS, answers, action=action, reward=reward)
            ]
            for action, reward in CONDITIONS
        }
        title = "Gem game: learning"
        return [Chart(title, "Times the gem was seen", "Share of go responses", series)]

    def awards(self, context: Context, answers: Sequence[Answer]) -> list[Award]:
        drawn = draw.result(self, answers)
        if not drawn or not drawn["lottery_prize"]:
            return []
        prize, currency = Decimal(str(drawn["lottery_prize"])), stored_cast(answers).currency
        return [Award("lottery", prize, currency, drawn["lottery_delay_days"])]

    def largest_awards(self, parts: Mapping[str, Part]) -> list[Award]:
        if not self.lottery:
            return []
        source = titration_named(parts, self.titration)
        return [Award("lottery", source.delayed_amount, source.currency, source.delay_days)]

    def minutes(self) -> float:
        before_and_after = 1 + 1.5 * self.rate_gems + 2 * bool(self.practice_trials)
        return before_and_after + self.playing_minutes * 1.2

    def typical_trials(self) -> int:
        between = self.queries + self.attention_checks + self.blocks
        return self.trials + between + self.practice_trials + 8 * self.rate_gems + 2

    def player(self, persona: Persona, random: Random) -> Player:
        return Learner(persona, random, self.simulated_outcomes)

    def prerequisites(self) -> Sequence[str]:
        return (self.titration,)

    def faults(self, outline: Outline) -> list[str]:
        problems = titration_faults(outline, "titration", self.titration)
        if sorted(outline.factors.get(self.edge_factor, ())) != sorted(EDGES):
            problems.append(
                f'it needs `{self.edge_factor} = ["orange", "blue"]` under [counterbalance].'
            )
        if outline.shares_a_session_with(GemTask):
            problems.append(
                "a wave can hold one gem task, as `gem-trials` numbers them by session."
            )
        return problems

    def blockers(self, outline: Outline) -> list[str]:
        problems = []
        if self.lottery and self.lottery_chance is None:
            problems.append(
                "Set `lottery_chance`, the chance of winning the drawn reward, such as 0.01. "
                "Or set `lottery = false`."
            )
        waves = ([outline.parts[name] for name in wave] for wave in outline.waves)
        runs = sum(any(isinstance(part, GemTask) for part in wave) for wave in waves)
        if runs > len(GEM_SETS):
            problems.append(
                f"The gem task runs {runs} times, but there are unseen gems for {len(GEM_SETS)}. "
                "Take it out of some waves."
            )
        return problems


def stored_cast(answers: Sequence[Answer]) -> Cast:
    return next(Cast(**a.trial.key["cast"]) for a in answers if "cast" in a.trial.key)
