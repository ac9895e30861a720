"""A task whose people are measured without error and tested by t, so that its power is known."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy import stats

from cuewave.analysis.contract import Analysis
from cuewave.analysis.power.analysis import estimate_power
from cuewave.analysis.power.plan import Plan
from cuewave.analysis.power.simulator import About, Simulator, Study


@dataclass
class Regression(Study):
    x: object
    y: object
    converged: bool = True

    def fitted(self, seed):
        line = stats.linregress(self.x, self.y)
        lower, upper = stats.t.interval(0.95, len(self.x) - 2, line.slope, line.stderr)
        row = {"mean": line.slope, "sd": line.stderr, "lower": lower, "upper": upper}
        return pd.DataFrame([row | {"parameter": "speed", "p": line.pvalue}]), self.converged


class Exact(Simulator):
    about = About("Plain task", "plain", "speed", "speed", "They were normal.")
    schedules = pd.DataFrame({"subject": ["a"], "session": [1]})

    def __init__(self, settings="", pause_s=0, converged=True):
        self.settings, self.pause_s, self.converged, self.made = settings, pause_s, converged, 0

    def study(self, coding, shifts, rng):
        self.made += 1
        time.sleep(self.pause_s)
        return Regression(coding.matrix[:, 0], rng.normal(shifts), self.converged)


POWER = Analysis(lambda design, request: estimate_power(Exact(), request.plan, request.seed))


def slow_plan(folder, workers):
    return Plan(sizes=[20], repeats=20, folder=Path(folder), workers=workers)


def run_slowly():
    estimate_power(Exact(pause_s=1), slow_plan(sys.argv[1], workers=2))
