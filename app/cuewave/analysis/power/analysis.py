"""`cuewave power`, for any task: run the studies that are not yet done, and count."""

import math
from dataclasses import asdict
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from cuewave.analysis.power.journal import Journal
from cuewave.analysis.power.plan import Plan
from cuewave.analysis.power.power_page import MOST_UNCONVERGED, power_page
from cuewave.analysis.power.recruiting import recruitment
from cuewave.analysis.power.simulator import Simulator
from cuewave.analysis.power.studies import Place, Studies
from cuewave.analysis.power.verdicts import Verdict
from cuewave.analysis.power.workers import cores, work_through
from cuewave.analysis.results import Progress, Results, no_progress
from cuewave.core.money import from_minor, to_minor
from cuewave.errors import Refusal

_STAGES = 10
_SHOWN = [
    *("participants", "power", "power_lower", "power_upper", "power_holm", "false_positive"),
    *("recruit", "cost"),
]


def estimate_power(
    simulator: Simulator, plan: Plan, seed: int = 0, progress: Progress = no_progress
) -> Results:
    if seed < 0:
        raise Refusal(f"The seed must be 0 or more, not {seed}.")
    studies, about = Studies(simulator, plan, seed), simulator.about
    # Groups that can't be compared are refused here, before any work.
    coding, _ = studies.sample(Place(plan.sizes[0], plan.size, 0), np.random.default_rng(0))
    verdicts = _verdicts(studies, progress)
    table = pd.DataFrame(
        {"participants": place.people, "effect_size": place.size, "repeat": place.repeat}
        | verdict._asdict()
        for place, verdict in sorted(verdicts.items())
    )
    exclusion = about.exclusion if plan.exclusion is None else plan.exclusion
    which = {"model": about.model, "parameter": about.parameter, "predictor": plan.predictor}
    power = pd.DataFrame(
        {"participants": people}
        | which
        | {"effect_size": plan.size, "repeats": plan.repeats}
        | _rates(table[table["participants"] == people], plan.size)
        | _recruiting(people, plan, exclusion)
        for people in plan.sizes
    )
    page, answer = power_page(studies, power, table, coding, exclusion)
    return Results(
        {"power": power, "studies": table},
        page,
        {n: partial(Path.write_text, data=t, encoding="utf-8") for n, t in about.files.items()},
        converged=bool(1 - table["converged"].mean() <= MOST_UNCONVERGED),
        shown={"power": [name for name in _SHOWN if power[name].notna().any()]},
        answer=answer,
    )


def _verdicts(studies: Studies, progress: Progress) -> dict[Place, Verdict]:
    journal, places = Journal(studies), studies.places
    due = [place for place in places if place not in journal.verdicts]
    kept = len(places) - len(due)
    stride = math.ceil(len(places) / _STAGES)
    total = f"{len(places):,} studies" + f" ({kept:,} kept from before)" * (kept > 0)
    stage = f"Simulating and fitting {total}"
    times: list[float] = []

    def finished(place: Place, verdict: Verdict) -> None:
        nonlocal stage
        journal.add(place, verdict)
        times.append(monotonic())
        done = kept + len(times)
        # A log gets a line for each new stage, so the words change only now and then.
        if len(times) % stride == 0 and len(times) > 1 and done < len(places):
            left_s = (times[-1] - times[0]) / (len(times) - 1) * (len(places) - done)
            minutes = math.ceil(left_s / 60)
            stage = f"Past {done:,} of {total}, about {minutes:,} min left"
        progress(stage, done, len(places))

    if due:
        progress(stage, kept, len(places))
    work_through(studies.verdict, due, finished, studies.plan.workers or cores())
    return {place: journal.verdicts[place] for place in places}


def _rates(studies: pd.DataFrame, size: float) -> dict[str, float]:
    """An effect counts as found only on its true side of 0, and a false one on either."""
    real, none = (studies[studies["effect_size"] == each] for each in (size, 0))
    hits = {
        "power": real["planned"] == np.sign(size),
        "power_holm": real["holm"] == np.sign(size),
        "false_positive": none["planned"] != 0,
        "false_positive_holm": none["holm"] != 0,
    }
    rates: dict[str, float] = {}
    for name, hit in hits.items():
        share = float(hit.mean())
        lower, upper = stats.binomtest(int(hit.sum()), len(hit)).proportion_ci(method="wilson")
        rates |= {
            name: share,
            f"{name}_se": math.sqrt(share * (1 - share) / len(hit)),
            f"{name}_lower": lower,
            f"{name}_upper": upper,
        }
    return rates


def _recruiting(people: int, plan: Plan, exclusion: float) -> dict[str, Any]:
    found = recruitment(people, plan, exclusion)
    row = {"exclusion": exclusion, "drop_out": plan.drop_out} | asdict(found)
    if found.cost is None:
        return row | {"currency": None}
    # The study's own currency comes first. Prizes in another, with no exchange rate, stay apart.
    (currency, cost), *others = (
        (code, from_minor(to_minor(amount, code), code))
        for code, amount in found.cost.amounts.items()
    )
    apart = {f"cost_{code.lower()}": amount for code, amount in others}
    return row | {"cost": cost, "currency": currency} | apart
