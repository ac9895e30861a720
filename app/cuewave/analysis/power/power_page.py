"""The report of `cuewave power`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter
from scipy import stats

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import BLUE, GREY, VERMILION
from cuewave.analysis.page import Page, listed, number
from cuewave.analysis.power.curve import Curve
from cuewave.analysis.power.plan import GROUP, MAX_PEOPLE, Plan, shared_out
from cuewave.analysis.power.recruiting import ELIGIBLE, SURE, recruitment
from cuewave.analysis.power.simulator import About
from cuewave.analysis.power.studies import Studies
from cuewave.analysis.power.verdicts import SHORT
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.trials import counted
from cuewave.core.words import count_of

MOST_UNCONVERGED = 0.05
_FEW_REPEATS = 100
_TESTS = {"": "One planned test", "_holm": "After Holm’s correction"}


def power_page(
    studies: Studies, power: pd.DataFrame, verdicts: pd.DataFrame, coding: Coding, exclusion: float
) -> tuple[Page, list[str]]:
    """With the sentences that answer the question."""
    plan, about = studies.plan, studies.simulator.about
    page = Page(f"{about.task}: power", studies.seed, libraries=about.libraries)
    report = _Report(page, plan, about, power, coding, exclusion, int(verdicts["effects"].max()))
    report.warn(verdicts)
    answer = report.answer()
    report.add_answer(answer)
    report.add_false_positives()
    report.add_recruitment()
    report.add_method(studies.simulator.schedules, verdicts)
    return page, answer


@dataclass(frozen=True)
class _Report:
    page: Page
    plan: Plan
    about: About
    power: pd.DataFrame
    coding: Coding
    exclusion: float
    effects: int
    """How many Holm's correction counts."""

    def warn(self, verdicts: pd.DataFrame) -> None:
        warnings = self.page.warnings
        if failed := int((verdicts["converged"] == 0).sum()):
            many = failed > MOST_UNCONVERGED * len(verdicts)
            warnings.append(
                f"{failed:,} of {len(verdicts):,} fits did not converge, and are counted as they "
                f"stood. {'Don’t use these numbers. ' * many}A real study may meet the same."
            )
        warnings += self.about.warnings
        if self.plan.repeats < _FEW_REPEATS:
            warnings.append(
                f"With {counted(self.plan.repeats, 'repeat')}, these chances are very rough. Use "
                "200 or more to plan a study."
            )

    def answer(self) -> list[str]:
        plan, term = self.plan, self.coding.terms.iloc[0]
        if plan.predictor == GROUP:
            way = "higher" if plan.size > 0 else "lower"
            effect = (
                f"is truly {abs(plan.size):g} SD {way} in the group “{term['level']}” than in "
                f"“{term['reference']}” (Cohen’s d)"
            )
        else:
            effect = f"truly correlates at r = {number(plan.size, 'g')} with a score"
        return [
            f"Suppose that {self.about.name} {effect}.",
            f"If that is the one test that you planned: {self._needed('')}",
            f"If it must stand after Holm’s correction for all {self.effects:,} effects that are "
            f"estimated: {self._needed('_holm')}",
        ]

    def add_answer(self, answer: list[str]) -> None:
        self.page.section("How many people are needed?")
        for paragraph in answer:
            self.page.text(paragraph)
        self._draw()
        self._add_rates(
            "The chance of finding the effect",
            "power",
            f"Each is the share of {self._studies} in which the effect was found on its true side "
            "of 0. The brackets hold its 95% interval, which reflects only how few studies were "
            "simulated (the Monte Carlo error). More --repeats narrow it.",
        )

    def _needed(self, test: str) -> str:
        plan, target = self.plan, self.plan.target
        curve, wanted = self._curve(f"power{test}"), f"{target:.0%} power"
        if (people := curve.reaching(target)) is None:
            largest = plan.sizes[-1]
            found = f"{largest:,} people give {curve.power[-1]:.0%}, which is short of {wanted}."
            level = readings.LEVEL / (self.effects if test else 1)
            if (guess := curve.beyond(target, level)) is None:
                return f"{found} That is too low to guess from, so simulate larger samples."
            advice = f" Check it with --participants {guess}." * (guess <= MAX_PEOPLE)
            return f"{found} A rough guess is that it takes {guess:,}.{advice}"
        fewest, most = (
            self._curve(f"power{test}_{e}").reaching(target) for e in ("upper", "lower")
        )
        if people == plan.sizes[0]:
            found = (
                f"{people:,} people in the analysis give {curve.power[0]:.0%}, so {wanted} may "
                "take fewer. None fewer were simulated."
                if most == people
                else f"{people:,} people in the analysis give about {curve.power[0]:.0%}, which "
                f"is within the simulation’s error of {wanted}."
            )
        else:
            low = f"{fewest:,}" + " or fewer" * (fewest == plan.sizes[0])
            high = f"{most:,}" if most else f"over {plan.sizes[-1]:,}"
            found = (
                f"about {people:,} people in the analysis give {wanted} (from {low} to {high}, "
                "given the simulation’s error)."
            )
        needs = recruitment(people, plan, self.exclusion)
        screen = f"screen about {needs.screen:,} and " if needs.screen else ""
        cost = f", for at most {needs.cost} in pay" if needs.cost else ""
        return f"{found} To keep {people:,}, {screen}recruit {needs.recruit:,}{cost}."

    def _draw(self) -> None:
        plan, power = self.plan, self.power
        reading = (
            "The chance of finding the effect, by the number of people who are analysed. Points "
            "were simulated, and their bars are 95% intervals. Lines run between them. Grey "
            "crosses are the chance that the planned test finds an effect when there is none. "
            f"Dotted lines mark {plan.target:.0%} and {readings.LEVEL:.0%}."
        )
        sizes = power["participants"]
        between = np.linspace(plan.sizes[0], plan.sizes[-1], 200)
        with self.page.figure("Power curve", reading, 3.1, 5.6) as figure:
            axes = figure.subplots()
            # The first's bars are wider, so that they show behind the second's.
            series = [("power", BLUE, "o", 3), ("power_holm", VERMILION, "s", 1)]
            for (name, colour, marker, width), label in zip(series, _TESTS.values(), strict=True):
                axes.plot(between, self._curve(name).at(between), color=colour)
                ends = power[f"{name}_lower"], power[f"{name}_upper"]
                axes.vlines(sizes, *ends, colour, lw=width, alpha=0.4 if width > 1 else 1)
                axes.plot(sizes, power[name], marker, color=colour, label=label, clip_on=False)
            false = power["false_positive"]
            axes.plot(sizes, false, "x", color=GREY, label="With no effect", clip_on=False)
            for level in (plan.target, readings.LEVEL):
                plots.reference(axes, level)
            axes.set(xlim=(0, 1.06 * plan.sizes[-1]), ylim=(0, 1))
            axes.set(xlabel="People in the analysis", ylabel="Chance of finding an effect")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            plots.legend(figure, axes)

    def add_false_positives(self) -> None:
        self.page.section("How often is an effect found when there is none?")
        total = self.plan.repeats * len(self.power)
        false = round(self.power["false_positive"].mean() * total)
        bounds = stats.binomtest(false, total).proportion_ci(method="wilson")
        reading = {
            1: "That is above the 5% that the test should give, so it overstates power too.",
            0: "That agrees with the 5% that the test should give.",
            -1: f"That is under 5%, so the test is on the cautious side. {self.about.why_cautious}",
        }[readings.side({"lower": bounds.low, "upper": bounds.high}, readings.LEVEL)]
        self.page.text(
            f"With no true effect, the planned test found one in {false:,} of "
            f"{count_of(total, 'study', 'studies')}: {false / total:.1%}, with a 95% interval of "
            f"{bounds.low:.1%} to {bounds.high:.1%}. {reading}"
        )
        note = f"Each is the share of {self._studies} with no effect, on either side of 0."
        self._add_rates("False positives", "false_positive", note, digits=1)

    def add_recruitment(self) -> None:
        page, plan = self.page, self.plan
        page.section("Whom to recruit, and what it costs")
        source = self.about.exclusion_source if plan.exclusion is None else ""
        page.text(
            f"This assumes that {_percent(plan.drop_out)} of those who start don’t finish the "
            f"session that is analysed, and that {_percent(self.exclusion)} of the rest are "
            f"excluded{f', {source}' if source else ''}. Set your own rates with --drop-out and "
            "--exclusion. Those who are lost are taken to be like those who stay."
        )
        if plan.groups:
            shares = (f"{_percent(plan.eligible.get(n, ELIGIBLE))} fit “{n}”" for n in plan.groups)
            guessed = plan.groups.keys() - plan.eligible.keys()
            page.text(
                f"Of those who are screened, it assumes that {listed(shares)}. Screening goes on "
                "until the slowest group is full. "
                + f"{ELIGIBLE:.0%} is only a guess: set your own with --eligible."
                * bool(guessed)
            )
        needs = [recruitment(people, plan, self.exclusion) for people in plan.sizes]
        columns = {
            "People analysed": list(plan.sizes),
            "Screen": [each.screen for each in needs],
            "Recruit": [each.recruit for each in needs],
            f"Recruit, to be {SURE:.0%} sure": [each.recruit_to_be_sure for each in needs],
            "Pay, at most": [each.cost and str(each.cost) for each in needs],
        }
        table = pd.DataFrame(columns).dropna(axis=1)
        note = "“Recruit” leaves the people wanted on average. "
        if prices := plan.prices:
            note += (
                f"Pay is for that number, before the platform’s fees: at most {prices.kept} for "
                f"someone who is kept (every visit and the largest bonuses), {prices.excluded} for "
                f"someone excluded and {prices.dropped_out} for a drop-out."
                + f" Someone screened out gets about {prices.screened_out}."
                * bool(plan.groups)
            )
        else:
            note += "Trial files don’t say what people are paid. Name a study to see its cost."
        page.table("Recruitment", table, note, dict.fromkeys(table.columns, ","))

    def add_method(self, schedules: pd.DataFrame, verdicts: pd.DataFrame) -> None:
        page, plan, about = self.page, self.plan, self.about
        page.section("What was simulated")
        trials = len(schedules) / schedules["subject"].nunique()
        page.text(f"Each person played one session of {trials:,.0f} trials. {about.people}")
        if plan.predictor == GROUP:
            sizes = shared_out(plan.sizes[-1], plan.compared)
            meaning = (
                "The effect size is the difference between the two groups’ true means, in SDs of "
                f"people’s true values within a group. Of {plan.sizes[-1]:,} people, "
                f"{listed(f'{n:,} are in “{name}”' for name, n in sizes.items())}."
                + " The other groups are like the reference."
                * (len(sizes) > 2)
            )
        else:
            meaning = (
                "The effect size is Pearson’s correlation between people’s true values and a "
                "normally distributed score, as that score is measured."
            )
        page.text(
            f"{meaning} True values are free of the task’s measurement error, so an effect size "
            "that was published for people’s estimates is smaller than the true one. Nothing else "
            "goes with the predictor. Real people follow no model exactly, so take the power as "
            "an upper limit."
        )
        session = int(schedules["session"].iloc[0])
        others = f", and {plan.other_effects:,} more" if plan.other_effects else ""
        page.text(
            f"Each study was judged as “cuewave fit” judges one with --model {about.model} "
            f"--session {session} and one --predictor. The planned test finds the effect on "
            f"{about.parameter} if its 95% interval leaves out 0. Holm’s correction allows for "
            f"all the effects of that fit{others}. If you will fit more sessions or predictors "
            "together, count their effects with --other-effects."
        )
        short = int((verdicts["method"] == SHORT).sum())
        rest = len(verdicts) - short
        page.text(
            "Studies were fitted by a shortcut: one short chain on the full model’s posterior, "
            "which goes on only while the verdict is in doubt. "
            + f"For {rest:,} of {len(verdicts):,} it mixed badly, and a full fit took its place. "
            * (rest > 0)
            + "With --full, all are fitted in full."
            if short
            else "Every study was fitted in full."
        )

    def _add_rates(self, title: str, rate: str, note: str, digits: int = 0) -> None:
        table = pd.DataFrame({"People analysed": self.power["participants"]})
        for test, heading in _TESTS.items():
            shares = self.power[[f"{rate}{test}{end}" for end in ("", "_lower", "_upper")]]
            table[heading] = [
                f"{share:.{digits}f}% [{lower:.{digits}f}, {upper:.{digits}f}]"
                for share, lower, upper in 100 * shares.to_numpy()
            ]
        self.page.table(title, table, note, {"People analysed": ","})

    def _curve(self, column: str) -> Curve:
        sizes, power = (self.power[name].to_numpy(float) for name in ("participants", column))
        return Curve(sizes, power, self.plan.repeats)

    @property
    def _studies(self) -> str:
        return count_of(self.plan.repeats, "simulated study", "simulated studies")


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
