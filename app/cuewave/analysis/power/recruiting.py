"""From the people who are analysed to those who must be screened and recruited, and their pay."""

import math
from dataclasses import dataclass

from scipy import stats

from cuewave.analysis.power.plan import Plan, shared_out
from cuewave.core.money import Total

ELIGIBLE = 0.1
"""Of the 156 people in the robot paper's second experiment, 15 scored 10 or more on the GAD-7."""
SURE = 0.9


@dataclass(frozen=True)
class Recruitment:
    recruit: int
    """Starters who leave the people wanted, on average."""
    recruit_to_be_sure: int
    """Starters who leave at least that many, with the chance SURE."""
    screen: int | None
    """Arrivals, the recruits among them, if the study has groups."""
    cost: Total | None


def recruitment(people: int, plan: Plan, exclusion: float) -> Recruitment:
    stays = (1 - plan.drop_out) * (1 - exclusion)
    recruit = _up(people / stays)
    to_be_sure = people + int(stats.nbinom.ppf(SURE, people, stays))
    screen = None
    if plan.groups:
        # Screening goes on until the slowest group is full.
        places = shared_out(people, plan.groups).items()
        slowest = max(kept / stays / plan.eligible.get(name, ELIGIBLE) for name, kept in places)
        screen = max(recruit, _up(slowest))
    cost = None
    if prices := plan.prices:
        dropped = min(round(recruit * plan.drop_out), recruit - people)
        cost = (
            prices.kept * people
            + prices.dropped_out * dropped
            + prices.excluded * (recruit - people - dropped)
            + prices.screened_out * ((screen or recruit) - recruit)
        )
    return Recruitment(recruit, max(recruit, to_be_sure), screen, cost)


def _up(number: float) -> int:
    """63 / 0.63 is 100, whatever its last binary digit says."""
    return math.ceil(round(number, 9))
