"""`cuewave power`: how many people a study needs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuewave.cli import _analysis, _source
from cuewave.errors import Refusal

if TYPE_CHECKING:
    from cuewave.analysis.power.plan import Prices
    from cuewave.study.model import StudyFile

_PLANNED = (
    *("difference", "correlation", "parameter", "repeats", "other_effects"),
    *("target", "exclusion", "drop_out", "full", "workers"),
)
_INTERRUPTED = 130


@click.command("power")
@_source.source_options
@click.option(
    "--participants",
    "sizes",
    metavar="N,N,…",
    multiple=True,
    help="Numbers of people in the analysis, over all groups (50,100,200). Repeats.",
)
@click.option(
    "--difference",
    type=float,
    metavar="D",
    help="Cohen's d between two groups' true values (0.5, if the study has groups).",
)
@click.option(
    "--correlation",
    type=float,
    metavar="R",
    help="Pearson's r of people's true values with a score (0.3, if it has none).",
)
@click.option("--parameter", metavar="NAME", help="What the effect is on (the Pavlovian bias).")
@click.option("--model", "models", multiple=True, help="One model, as for fit (M7, mixed or m4).")
@_analysis.truth_option
@click.option("--session", type=int, help="The session that is analysed (the first).")
@click.option(
    "--repeats", type=int, help="Studies for each size, with and without the effect (200)."
)
@click.option("--target", type=float, help="The power that you want (0.8).")
@click.option(
    "--other-effects",
    type=int,
    help="Effects of further sessions or predictors, for Holm's correction to count (0).",
)
@click.option("--drop-out", type=float, help="The share of starters who don't finish (0.1).")
@click.option("--exclusion", type=float, help="The share of finishers excluded (the paper's).")
@click.option(
    "--eligible",
    metavar="[GROUP=]SHARE",
    multiple=True,
    help="The share of those screened who fit a group, or each group (0.1). Repeats.",
)
@click.option("--full", is_flag=True, help="Fit every study in full, which takes far longer.")
@click.option("--workers", type=int, help="Processes to use (one for each core).")
@_analysis.outcomes_option
@_analysis.sampling_options
def command(
    task: str,
    source: _source.Source,
    folder: Path,
    sizes: Sequence[str],
    eligible: Sequence[str],
    **options: Any,
) -> None:
    """Simulate a study many times, for the chance of finding an effect.

    SOURCE gives the design: a study's name (it needs no data), a preset's name, or trial files.
    Writes power.csv, with the people to recruit and their cost, and report.html. If it is
    stopped, the same command goes on from there.
    """
    from cuewave.analysis.dispatch import TaskAnalysis
    from cuewave.analysis.power.plan import Plan
    from cuewave.analysis.power.simulator import SCHEDULES
    from cuewave.analysis.results import prepare_folder

    power = TaskAnalysis(task, "power")
    given = {name: value for name in _PLANNED if (value := options.pop(name)) is not None}
    if sizes:
        given["sizes"] = _numbers(sizes)
    study = source.planned_study(power)
    groups = _groups(study) if study else {}
    plan = Plan(groups=groups, eligible=_shares(eligible, list(groups)), folder=folder, **given)
    request = power.request(plan=plan, repeats=plan.repeats, **options)
    if request.sampling and not plan.full:
        raise Refusal(f"--{min(request.sampling).replace('_', '-')} is for --full fits.")
    _analysis.check_holds_no_fit(folder, request.fit)

    try:
        with _analysis.showing_progress() as progress:
            request = replace(request, progress=progress)
            design = source.design(power, study, request, SCHEDULES)
            if study:
                plan = replace(plan, prices=_prices(study, min(design.sessions)))
            prepare_folder(folder)
            results = power.run(design, replace(request, plan=plan))
    except KeyboardInterrupt:
        click.echo("Stopped. Finished studies are kept, and the same command goes on.", err=True)
        raise click.exceptions.Exit(_INTERRUPTED) from None
    _analysis.conclude(results, folder)


def _numbers(typed: Sequence[str]) -> list[int]:
    words = [word for each in typed for word in re.split(r"[,;\s]+", each) if word]
    for word in words:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", word):
            raise Refusal(f'--participants takes whole numbers, such as 50,100,1000, not "{word}".')
    return list(map(int, words))


def _groups(study: "StudyFile") -> dict[str, int]:
    """As large as their capacities, if all have one."""
    places = {name: group.capacity or 0 for name, group in study.groups.items()}
    return places if all(places.values()) else dict.fromkeys(places, 1)


def _shares(typed: Sequence[str], groups: Sequence[str]) -> dict[str, float]:
    if typed and not groups:
        raise Refusal("--eligible is for a study that screens people into groups.")
    shares: dict[str, float] = {}
    for each in sorted(typed, key=lambda each: "=" in each):
        name, _, share = each.rpartition("=")
        try:
            shares |= dict.fromkeys([name.strip()] if name else groups, float(share))
        except ValueError:
            raise Refusal(f'--eligible takes 0.1 or {groups[0]}=0.1, not "{each}".') from None
    return shares


def _prices(study: "StudyFile", session: int) -> "Prices":
    from cuewave.analysis.power.plan import Prices
    from cuewave.conduct.prolific.drafts import screening_reward
    from cuewave.core.money import Total, from_minor
    from cuewave.study.launch import cost

    most, currency = cost(study), study.pay.currency
    screening = screening_reward(study) if study.groups else None
    return Prices(
        kept=most.one_person,
        excluded=most.day_0,
        # Someone who misses a later session may have been paid for all the others.
        dropped_out=most.day_0 if session == 1 else most.one_person,
        screened_out=Total.of(from_minor(screening, currency), currency)
        if screening
        else most.day_0,
    )
