"""How long each phase of a robot trial is really on screen in Chromium, while saving.

Neither plugin's own report is used. Each change to the page is matched, in Chromium's trace, to
the time at which the frame that holds it was presented. The baseline is jsPsych's stock keyboard
plugin showing one word for each phase, and saving to the same server. The two run at the same
time, in two browsers, rendered in software. No key is pressed, so every phase has a nominal length.
"""

import argparse
import json
import os
import shutil
import tempfile
from bisect import bisect_left, bisect_right
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from cuewave.conduct.lab import open_lab
from cuewave.core.settings import Settings
from tests.browser.browsers import ROOT, build_scripts
from tests.browser.participant import Participant
from tests.browser.robot_script import TIMING
from tests.support.servers import Gunicorn
from tests.support.studies import exported, live_study, prolific_link, short_robot

FRAME_MS = 1000 / 60
WINDOW = {"width": 1920, "height": 1080}
STOCK_SCRIPTS = ("jspsych", "@jspsych/plugin-html-keyboard-response")

_MARK_PHASES = """() => {
  let last;
  new MutationObserver(() => {
    const phase = document.querySelector("[data-phase]")?.dataset.phase;
    if (phase && ![last, "ready"].includes(phase)) console.timeStamp(`phase ${(last = phase)}`);
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["data-phase"] });
}"""

_RUN_STOCK = """([timing, count, credentials]) => {
  const url = document.body.dataset.saveUrl;
  let number = 10000;
  const save = (row) => {
    const event = { tab: 1, number: number++, kind: "stock", age_ms: 0, detail: row.stimulus };
    const body = JSON.stringify({ ...credentials, events: [event] });
    fetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  };
  const timeline = Object.entries(timing).map(([phase, ms]) => ({
    type: jsPsychHtmlKeyboardResponse,
    stimulus: `<h1 data-phase="${phase}">${phase}</h1>`,
    choices: phase === "window" ? [" "] : "NO_KEYS",
    trial_duration: ms,
    on_finish: phase === "feedback" ? save : undefined,
  }));
  jsPsychModule.initJsPsych().run([{ timeline, repetitions: count }]);
}"""


def presented_at(trace):
    """For each phase that was marked, its name and when its first frame was presented, in ms."""
    events = sorted(json.loads(trace)["traceEvents"], key=lambda event: event["ts"])

    def named(name, edge=None):
        return [e for e in events if e["name"] == name and edge in (None, e["ph"])]

    frames = named("AnimationFrame", "b")
    starts = [event["ts"] for event in frames]
    renders = [event["ts"] for event in named("AnimationFrame::Render", "b")]
    render_ends = [event["ts"] for event in named("AnimationFrame::Render", "e")]
    presented = {e["args"]["id"]: e["ts"] / 1000 for e in named("AnimationFrame::Presentation")}
    onsets = []
    for mark in named("TimeStamp"):
        render = renders[bisect_left(render_ends, mark["ts"])]
        later = frames[bisect_right(starts, render) - 1 :]
        # A dropped frame is never presented: its change is first seen with the next.
        time = next((presented[id_] for f in later if (id_ := f["args"]["id"]) in presented), None)
        onsets.append((mark["args"]["data"]["message"].removeprefix("phase "), time))
    return onsets


def errors_ms(trace, count):
    """Shown minus nominal duration, a row for each trial and a column for each phase."""
    names, times = zip(*presented_at(trace)[: count * len(TIMING) + 1], strict=True)
    assert list(names) == [*TIMING] * count + ["belt"], "the trace is incomplete"
    return np.diff(times).reshape(count, -1) - list(TIMING.values())


def open_robot(page, url):
    participant = Participant(page).begin(url + prolific_link("ROBOT"))
    participant.play(until=lambda trial: trial["kind"] == "pause")
    return lambda count: participant.play_trials(1)


def open_stock(page, url):
    with page.expect_response(lambda response: response.request.method == "POST") as entering:
        Participant(page).begin(url + prolific_link("STOCK")).trial()
    credentials = entering.value.json()
    page.reload()
    page.evaluate("document.body.replaceChildren()")
    for package in STOCK_SCRIPTS:
        page.add_script_tag(path=ROOT / "node_modules" / package / "dist/index.browser.min.js")
    return lambda count: page.evaluate(_RUN_STOCK, [TIMING, count, credentials])


def measure(url, count):
    plugins = {"cuewave robot": open_robot, "jsPsych stock": open_stock}
    with sync_playwright() as playwright:
        browsers, starts = {}, []
        for name, open_task in plugins.items():
            browser = browsers[name] = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            page = browser.new_page(viewport=WINDOW, bypass_csp=open_task is open_stock)
            starts.append(open_task(page, url))
            page.evaluate(_MARK_PHASES)
            browser.start_tracing(page=page, categories=["devtools.timeline"])
        for start in starts:
            # Two more, so that the last trial measured is ended by one like it.
            start(count + 2)
        page.wait_for_timeout((count + 1) * sum(TIMING.values()) * 1.01)
        traces = {name: browser.stop_tracing() for name, browser in browsers.items()}
    return {name: errors_ms(trace, count) for name, trace in traces.items()}


def report(name, errors):
    within = np.abs(errors) <= FRAME_MS
    print(
        f"{name}: every phase within one frame on {within.all(axis=1).sum()} of {len(errors)} "
        f"trials ({within.all(axis=1).mean():.0%}); mean absolute error "
        f"{np.abs(errors).mean():.1f} ms; drift {errors.sum(axis=1).mean():+.1f} ms a trial"
    )
    for phase, column, good in zip(TIMING, errors.T, within.T, strict=True):
        print(
            f"  {phase:9}{good.mean():5.0%} within one frame, mean {column.mean():+5.1f} ms, "
            f"SD {column.std():4.1f} ms, worst {max(column, key=abs):+6.1f} ms"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="4 s each; at most 118")
    count = parser.parse_args().trials
    if not 1 <= count <= 118:
        parser.error("--trials must be from 1 to 118, to fit in one block")
    build_scripts()
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=Path(home))
        lab = open_lab(settings)
        live_study(lab, short_robot(rounds=30))
        with Gunicorn(settings) as server:
            results = measure(server.url, count)
        saved = len(exported(lab, "robot-trials")), (exported(lab, "events").event == "stock").sum()
    assert min(saved) >= count, f"only {saved} trials were saved"
    print(f"Shown durations at 1920x1080 and 60 Hz; load average {os.getloadavg()[1]:.1f}")
    for name, errors in results.items():
        report(name, errors)


if __name__ == "__main__":
    main()
