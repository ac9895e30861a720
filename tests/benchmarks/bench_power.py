"""`cuewave power`: its time, and its shortcut beside full fits of the same simulated studies.

`time` runs the bare command (50, 100 and 200 people, 200 repeats with and without the effect), and
sets it beside what full fits would take, from one at each size. `check` judges studies both ways.
With -o, its finished studies are kept there, and a second call goes on from them.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.design import design_trials
from cuewave.analysis.gem_fit import power as gem
from cuewave.analysis.power.plan import Plan
from cuewave.analysis.power.simulator import SCHEDULES
from cuewave.analysis.power.studies import Place, Studies
from cuewave.analysis.robot_fit import power as robot
from cuewave.study.parsing import parse_study
from cuewave.study.starters import preset_text

PRESETS = {"robot": "robot-modified", "gem": "gem"}
LIMIT_CPU_S = 2 * 600  # ten minutes on two cores


def studies_of(options, plan):
    task, seed = options.task, options.seed
    design = design_trials(parse_study(preset_text(PRESETS[task])), task, SCHEDULES, seed=seed)
    if task == "gem":
        return Studies(gem.Learners(design, options.parameter), plan, seed)
    model = robot.one_model([options.model])
    return Studies(robot.Learners(design, model, options.parameter), plan, seed)


def timed(work, *arguments):
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def both_ways(studies, place):
    short, short_s = timed(studies.verdict, place)
    full, full_s = timed(lambda: studies.judge.in_full(studies.simulated(place)[0], place.repeat))
    return (
        place._asdict()
        | {f"short_{name}": value for name, value in short._asdict().items()}
        | {f"full_{name}": value for name, value in full._asdict().items()}
        | {"short_s": short_s, "full_s": full_s}
    )


def kept(studies, place, folder):
    about = studies.simulator.about
    parts = [about.model, about.parameter, studies.plan.predictor, studies.seed, *place]
    if not (path := folder / f"{'-'.join(map(str, parts))}.json").exists():
        path.write_text(json.dumps(both_ways(studies, place)))
    return json.loads(path.read_text())


def agreement(rows):
    def gap(column):
        return (rows[f"short_{column}"] - rows[f"full_{column}"]) / rows["full_sd"]

    short_z, full_z = (rows[f"{way}_mean"] / rows[f"{way}_sd"] for way in ("short", "full"))
    found = {
        "studies": len(rows),
        "sent to a full fit": (rows["short_method"] == "full").sum(),
        "full fits not converged": (rows["full_converged"] == 0).sum(),
        "estimate: mean gap, in SDs": gap("mean").mean(),
        "estimate: RMS gap": np.sqrt((gap("mean") ** 2).mean()),
        "interval's ends: RMS gap": np.sqrt(((gap("lower") ** 2 + gap("upper") ** 2) / 2).mean()),
        "SD, short over full": (rows["short_sd"] / rows["full_sd"]).mean(),
        "z: mean gap": (short_z - full_z).mean(),
        "z: its standard error": (short_z - full_z).sem(),
    }
    for test in ("planned", "holm"):
        short, full = rows[f"short_{test}"], rows[f"full_{test}"]
        found[f"{test}: found by short"] = short.abs().sum()
        found[f"{test}: found by full"] = full.abs().sum()
        found[f"{test}: same verdict"] = (short == full).sum()
    return found | {"CPU s, short": rows["short_s"].mean(), "CPU s, full": rows["full_s"].mean()}


def check(options, folder):
    plan = Plan(sizes=options.sizes, repeats=options.repeats, difference=options.difference)
    studies, rows = studies_of(options, plan), []
    studies.verdict(Place(plan.sizes[0], 0.0, 0))  # compiles
    # Studies with the effect lie nearer the thresholds, so there are twice as many of those.
    for place in (each for each in studies.places if each.size or each.repeat % 2 == 0):
        rows.append(kept(studies, place, folder))
    table = pd.DataFrame(rows)
    parts = {"all": table, "effect": table[table["size"] != 0], "none": table[table["size"] == 0]}
    parts |= {f"{people} people": some for people, some in table.groupby("people")}
    print(
        pd.DataFrame({name: agreement(some) for name, some in parts.items()}).round(3).to_string()
    )
    differing = table[
        (table["short_planned"] != table["full_planned"])
        | (table["short_holm"] != table["full_holm"])
    ]
    print("Where verdicts differ:\n", differing[["people", "size", "short_p", "full_p"]])
    # A verdict may differ only where the full fit's own is a matter of its Monte Carlo error.
    distance = special.ndtri(differing["short_p"] / 2) - special.ndtri(differing["full_p"] / 2)
    if (distance.abs() > 0.5).any() or agreement(table)["estimate: RMS gap"] > 0.2:
        raise SystemExit("The shortcut disagrees with full fits.")


def time_command(options, folder):
    plan = Plan(sizes=options.sizes, repeats=options.repeats)
    out = Path(tempfile.mkdtemp(dir=folder))
    command = [sys.executable, "-m", "cuewave", "power", options.task, PRESETS[options.task]]
    command += ["--participants", ",".join(map(str, plan.sizes)), "--repeats", str(plan.repeats)]
    command += ["--model", options.model] * (options.task == "robot")
    command += ["--parameter", options.parameter] * bool(options.parameter)
    command += ["--seed", str(options.seed), "-o", str(out / "power")]
    began = time.monotonic()
    subprocess.run(command, check=True, env=os.environ | {"CUEWAVE_HOME": str(out / "home")})
    wall, used = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = used.ru_utime + used.ru_stime
    print(f"{wall:.0f} s on the clock, and {cpu:.0f} s of CPU.")
    print(f"The largest process took {used.ru_maxrss / 1024:.0f} MB.")
    studies = studies_of(options, plan)
    studies.verdict(Place(plan.sizes[0], 0.0, 0))  # compiles
    each = [kept(studies, Place(people, plan.size, 1), folder)["full_s"] for people in plan.sizes]
    print(f"Full fits would take about {2 * plan.repeats * sum(each):,.0f} s of CPU.")
    if cpu > LIMIT_CPU_S:
        raise SystemExit(f"That is over {LIMIT_CPU_S} s of CPU.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=["time", "check"], default="time")
    parser.add_argument("--task", choices=list(PRESETS), default="robot")
    parser.add_argument("--model", default="M7", help="For the robot task.")
    parser.add_argument("--parameter", help="In place of the Pavlovian bias.")
    parser.add_argument("--sizes", type=int, nargs="+", default=Plan().sizes)
    parser.add_argument("--repeats", type=int, help="200 to time, and 20 to check.")
    parser.add_argument("--difference", type=float, help="To check, in place of r = 0.3.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("-o", "--output", type=Path)
    options = parser.parse_args()
    options.repeats = options.repeats or (20 if options.what == "check" else Plan().repeats)
    with tempfile.TemporaryDirectory() as name:
        folder = options.output or Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        (check if options.what == "check" else time_command)(options, folder)


if __name__ == "__main__":
    main()
