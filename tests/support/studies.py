"""Studies and links for tests, and their exports as DataFrames."""

import io
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import pandas as pd
import pytest
import tomlkit

from cuewave.conduct.studies.lifecycle import create_study, launch_study
from cuewave.exports.downloads import download
from cuewave.exports.scope import Selection
from cuewave.study.starters import derive

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"
needs_published_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the published data are not in ../shared/data"
)


def short_robot(days=(0,), rounds=2, blocks=1, before=(), after=(), more="", robot=""):
    """Consent, one screen of instructions, then `4 * rounds` robots a block. No rule applies
    unless `more` gives some: it goes at the top of the file, so may hold keys and tables."""
    parts = ["consent", *before, "robot", *after]
    waves = "".join(
        f"[[waves]]\nday = {day}\nbase_pay = 4.00\nretention_bonus = {int(day > 0)}\n"
        f"parts = {parts}\n"
        for day in days
    )
    rules = "" if "[[rules]]" in more else "rules = []"
    return f"""based_on = "robot-demo"
{rules}
{more}
{waves}
[parts.robot]
blocks = {blocks}
rounds = {rounds}
practice = false
quiz_attempts = 0
{robot}
"""


def filled_in(text):
    """Supplies the wording that a preset leaves to the researcher, and any missing pay."""
    study = tomlkit.parse(text)
    for wave in study["waves"]:
        wave.setdefault("base_pay", 10)
    study["contact"].update(name="The test lab", email="lab@example.org")
    for name, part in study["parts"].items():
        if part["type"] == "consent":
            part["text"] = part["text"].strip() or "This is a test of the software."
        for setting in ("items", "options") if part["type"] == "questionnaire" else ():
            texts = enumerate(part[setting], 1)
            part[setting] = [text or f"{name} {setting[:-1]} {n}" for n, text in texts]
    return tomlkit.dumps(study)


@cache
def _complete(changes):
    return filled_in(derive(changes))


def live_study(lab, changes=None, name="study"):
    """Launches a study given as `based_on = "PRESET OR DEMO"` and what differs from it."""
    create_study(lab, name, _complete(changes or short_robot()))
    launch_study(lab, name)
    return name


def prolific_link(pid="P1", day=0, study="study", **more):
    query = {"day": day, "PROLIFIC_PID": pid, "STUDY_ID": "S", "SESSION_ID": f"sub-{pid}-{day}"}
    return f"/s/{study}?{urlencode(query | more)}"


def exported_bytes(lab, table, study="study", **selection):
    output = io.BytesIO()
    download(lab, study, table, output, Selection(**selection))
    return output.getvalue()


def exported(lab, table, study="study", **selection):
    return pd.read_csv(io.BytesIO(exported_bytes(lab, table, study, **selection)))
