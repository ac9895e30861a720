"""Experiments that know nothing of cuewave, written once for jsPsych 6, 7 and 8."""

import json

from tests.browser.own_experiment import library
from tests.browser.participant import Participant
from tests.support.experiments import own_study
from tests.support.studies import exported, prolific_link

_NEW = """const [KEYS, PRELOAD, NO_KEYS] = [jsPsychHtmlKeyboardResponse, jsPsychPreload, "NO_KEYS"];
  var jsPsych;
  const start = (timeline, settings) => (jsPsych = initJsPsych(settings)).run(timeline);"""
_OLD = """const [KEYS, PRELOAD, NO_KEYS] = ["html-keyboard-response", "preload", jsPsych.NO_KEYS];
  const start = (timeline, settings) => jsPsych.init({ timeline, ...settings });"""
_TRIALS = """const shows = (stimulus, more) => ({ type: KEYS, stimulus, ...more });
  const quick = (name, more) => shows("", { trial_duration: 1, data: { name }, ...more });
  const endless = (stimulus, more) => shows(stimulus, { choices: NO_KEYS, ...more });
  const PROLIFIC = "https://app.prolific.com/submissions/complete?cc=C0FFEE00";"""


def libraries():
    files = {}
    for version in (6, 7, 8):
        scripts, _ = library(version)
        used = [scripts[name] for name in ("jspsych", "html-keyboard-response", "preload")]
        helpers = (_OLD if version == 6 else _NEW) + _TRIALS
        files[f"{version}.js"] = b"\n;".join([*used, helpers.encode()])
    return files


def page_with(script, version=8):
    """`script` begins on the second line."""
    page = f'<!doctype html><script src="{version}.js"></script><body></body>\n<script>{script}'
    return f"{page}</script>".encode()


def study_of(lab, pages, files=None, settings=""):
    """A study with a part for each of `pages`, which is quicker than a session each."""
    parts = "".join(
        f'[parts.{name}]\ntype = "custom"\nfolder = "experiment"\npage = "{name}.html"\n'
        f"typical_minutes = 1\n{settings}\n"
        for name in pages
    )
    wave = f"[[waves]]\nday = 0\nbase_pay = 1\nparts = {json.dumps(['consent', *pages])}\n"
    folder = libraries() | {f"{name}.html": each for name, each in pages.items()} | (files or {})
    own_study(lab, wave + parts, folder)


def play_in_turn(lab, server, page, pages, files=None, settings=""):
    study_of(lab, pages, files, settings)
    person = Participant(page).begin(server + prolific_link())
    person.play_trials(1)
    person.task = page.frame_locator(".custom iframe")
    return person


def let_it_decide(page):
    """Longer than the bridge takes to conclude that an experiment is over."""
    page.wait_for_timeout(600)


def names_saved(lab, **which):
    """By part, the `name` of each row."""
    rows = exported(lab, "custom-trials")
    for column, value in which.items():
        rows = rows[rows[column] == value]
    return {part: " ".join(each["name"].dropna()) for part, each in rows.groupby("part")}


def events(lab, kind):
    return list(exported(lab, "events").query("event == @kind").detail)
