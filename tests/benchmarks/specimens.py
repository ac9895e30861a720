"""The studies on which everything that users call is timed."""

import json
from random import Random

import tomlkit

from cuewave.conduct.studies.lifecycle import create_study, launch_study, push_study
from cuewave.store.states import Cohort
from cuewave.study.starters import derive
from cuewave.web.app import create_app
from tests.benchmarks.bench_custom import jspsych_data
from tests.benchmarks.population import copy_rehearsal, populated_study
from tests.support.experiments import PAGE, Experimenter, own_study, pilot_link
from tests.support.studies import filled_in

_FOLLOW_UPS = "".join(
    f"""[[waves]]
day = {day}
base_pay = 5.00
retention_bonus = 1.00
parts = ["consent", "mood", ["gad7", "dass"], "robot", "treatment", "ratings", "comments"]
"""
    for day in (2, 7, 14)
)
CASE_CONTROL = f"""based_on = "robot-case-control"
groups.anxious = {{ when = {{ measure = "gad7.total", at_least = 10 }}, capacity = 5000 }}
groups.comparison = {{ when = {{ measure = "gad7.total", at_most = 4 }}, capacity = 5000 }}
alerts = [{{ name = "low-mood", when = {{ answer = "dass.7", at_least = 3 }} }}]

[[waves]]
day = 0
base_pay = 6.00
parts = ["consent", "gad7", "mood", ["dass", "bisbas"], "robot", "demographics", "ratings"]
{_FOLLOW_UPS}
[parts.treatment]
type = "form"
title = "Treatment"
when = {{ group = "anxious" }}
questions = [{{ name = "any", label = "Have you had any?", type = "choice", options = ["Y", "N"] }}]
"""
_GEMS = """based_on = "gem"
pay.exchange_rates = { EUR = 0.85 }
parts.gem.lottery_chance = 0.01
"""
THRESHOLDS = ("below = 0.55", "below = 0.65")
"""What an amendment to the case-control study replaces, so that everyone is judged again."""


def three_studies(lab, sessions):
    """`study` has groups, a condition, an alert and four waves. Each has so many sessions."""
    populated_study(lab, sessions, "study", CASE_CONTROL, models=40)
    populated_study(lab, sessions, "gems", _GEMS, models=24)
    own_study(lab, name="own", launch=False)
    client = create_app(lab).test_client()
    for number in range(8):
        for day in (0, 3):
            pilot = Experimenter(client, link=pilot_link(lab, f"p{number}", "own", day))
            play_own_experiment(pilot, number).finish()
    launch_study(lab, "own")
    copy_rehearsal(lab, "own", sessions, Cohort.PILOT)


def play_own_experiment(person, seed):
    """It also sends its data to the server that it was written for."""
    rows = jspsych_data(Random(seed))[-120:]
    piece = {"piece_id": 0, "after": None, "verbatim": json.dumps(rows[-20:])}
    save = {"start": 1, "save": "text", "last": 0, "service": "own", "address": "save", "name": ""}
    return person.send(rows).send_entries([piece, save]).end()


def long_draft(lab, scale, name="draft"):
    """The case-control study with more added. For each step of `scale` it has 4 waves, 10
    questionnaires with a rule each, 100 files and 10 versions, and `q0` has 20 items."""
    study = tomlkit.parse(filled_in(derive(CASE_CONTROL)))
    for number in range(10 * scale):
        study["parts"][f"q{number}"] = _questionnaire(number, 20 if number else 20 * scale)
        rule = {"name": f"high-{number}", "meaning": "Scored high", "measure": f"q{number}.total"}
        study["rules"].append(rule | {"above": 50, "effect": "flag"})
    study["parts"]["task"] = {"type": "custom", "folder": "task", "typical_minutes": 3}
    for week in range(1, 4 * scale - 3):
        wave = {"day": 14 + 7 * week, "base_pay": 4, "parts": ["consent", "gad7", "mood"]}
        study["waves"].append(wave)
    for number in range(10 * scale):
        study["waves"][number % (4 * scale)]["parts"].append(f"q{number}")
    study["waves"][1]["parts"].append("task")
    text, files = tomlkit.dumps(study), experiment_files(scale)
    create_study(lab, name, text, {f"task/{path}": content for path, content in files.items()})
    for version in range(2, 10 * scale + 1):
        push_study(lab, name, text.replace("Questionnaire 1", f"Edition {version}", 1), None)


def _questionnaire(number, length):
    items = tomlkit.array()
    items.extend(f"Statement {n} of scale {number} is true of me." for n in range(length))
    return {
        "type": "questionnaire",
        "title": f"Questionnaire {number}",
        "options": ["Never", "Sometimes", "Often", "Always"],
        "items": items.multiline(True),
        "subscales": {"total": list(range(1, length + 1))},
    }


def experiment_files(scale):
    """Nine pictures for each script, which names them."""
    random, files = Random(scale), {"index.html": PAGE}
    for block in range(10 * scale):
        pictures = {f"images/{block}-{n}.png": random.randbytes(10_000) for n in range(9)}
        trials = "".join(f'timeline.push({{ stimulus: "{path}" }});\n' for path in pictures)
        files |= pictures | {f"block-{block}.js": (10 * trials).encode()}
        files["index.html"] += f'<script src="block-{block}.js"></script>'.encode()
    return files
