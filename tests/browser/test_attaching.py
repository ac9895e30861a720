"""cuewave finds jsPsych by itself, and loses none of its rows."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.browsers import ROOT
from tests.browser.unedited import events, let_it_decide, names_saved, page_with, play_in_turn
from tests.support.servers import wait_until
from tests.support.studies import exported

EDITS_LATE = """start(
  [quick("a"), quick("b", { on_finish: (row) => { row.own = 1; } }), quick("c")],
  { on_finish() {
    jsPsych.data.get().addToLast({ last: 1 });
    const who = jsPsych.data.getURLVariable("PROLIFIC_PID");
    setTimeout(() => jsPsych.data.addProperties({ who, query: location.search }), 400);
  } });"""

IMPORTS = """import { initJsPsych } from "%s";
  import type from "%s";
  const jsPsych = initJsPsych();
  const quick = (name) => ({ type, stimulus: "", trial_duration: 1, data: { name } });
  const timeline = ["a", "b"].map(quick);
  jsPsych.run(timeline).then(() => jsPsych.data.displayData());"""


def bundled(source, *options):
    command = [ROOT / "node_modules/.bin/esbuild", "--bundle", "--minify", *options]
    made = subprocess.run(command, input=source.encode(), cwd=ROOT, capture_output=True, check=True)
    return made.stdout


@pytest.mark.long
def test_each_version_is_saved_with_its_late_edits_and_is_told_the_subject(lab, server, page):
    pages = {f"v{version}": page_with(EDITS_LATE, version) for version in (6, 7, 8)}
    settings = 'parameters = { group = "{cell.colour} {wave}", id = "" }'
    play_in_turn(lab, server, page, pages, settings=settings)
    expect(page.locator(".ending")).to_have_attribute("data-ending", "finished")
    expect(page.locator(".ending")).to_contain_text("a code or link of its own, ignore it")

    rows = exported(lab, "custom-trials")
    assert names_saved(lab) == dict.fromkeys(pages, "a b c")
    assert list(rows.own.fillna(0)) == [0, 1, 0] * 3
    assert list(rows["last"].fillna(0)) == [0, 0, 1] * 3
    assert list(rows.who) == list(rows.subject)
    query = rows["query"][0]
    assert query.endswith(f"&group={exported(lab, 'sessions').cell[0]}%201") and "&id=" not in query
    assert "P1" not in query.replace(rows.subject[0], "")
    assert events(lab, "error") == []


@pytest.mark.long
def test_modules_and_bundles_are_found_without_a_global(lab, server, page):
    keyboard = "plugin-html-keyboard-response"
    files = {
        "app7.js": bundled(IMPORTS % ("jspsych-7", f"jspsych-7-{keyboard}")),
        "app8.js": bundled(IMPORTS % ("jspsych", f"@jspsych/{keyboard}"), "--target=es2016"),
        "core.mjs": bundled('export * from "jspsych"', "--format=esm"),
        "keys.mjs": bundled(f'export {{ default }} from "@jspsych/{keyboard}"', "--format=esm"),
    }
    module = IMPORTS % ("./core.mjs", "./keys.mjs")
    pages = {
        "bundle7": b'<script defer src="app7.js"></script>',
        "bundle8": b'<script src="app8.js"></script>',
        "module": f'<script type="module">{module}</script>'.encode(),
    }
    person = play_in_turn(lab, server, page, pages, files)
    expect(page.locator(".ending")).to_have_attribute("data-ending", "finished")
    assert names_saved(lab) == dict.fromkeys(pages, "a b")
    assert person.errors == []


@pytest.mark.long
def test_several_timelines_and_pages_are_one_attempt(lab, server, page):
    again = 'start([quick("a")], { on_finish: () => setTimeout(start, 500, [quick("b")]) })'
    on_a_click = """start([quick("a")], { on_finish() {
      document.body.innerHTML = `<button onclick="start([quick('b')])">Second half</button>`;
    } })"""
    turning = """var name = "mine"; cuewave.keep({ first: 1 });
      start([quick("a")], { on_finish: () => { location.href = "between.html"; } })"""
    files = {
        "between.html": b'<body><p>Rest.</p><a href="second.html">Go on</a>',
        "second.html": page_with('cuewave.keep({ second: 2 }); start([quick("b")])', 6),
    }
    pages = {
        "again6": page_with(again, 6),
        "again8": page_with(again),
        "click": page_with(on_a_click, 7),
        "turning": page_with(turning),
        "kept": page_with("start([quick(Object.keys(cuewave.kept).join(' '))])"),
    }
    person = play_in_turn(lab, server, page, pages, files)
    for words in ("Second half", "Go on"):
        person.task.get_by_text(words).wait_for()
        let_it_decide(page)
        expect(page.locator(".task-note")).to_have_count(0)
        # The driver's own click fails if the frame turns the page under it.
        person.task.get_by_text(words).evaluate("(it) => { setTimeout(() => it.click(), 100); }")
    expect(page.locator(".ending")).to_have_attribute("data-ending", "finished")
    expected = dict.fromkeys(pages, "a b") | {"kept": "first second"}
    assert names_saved(lab, attempt=1, attempt_ending="finished") == expected


def test_an_old_rows_edit_is_saved_and_autofocus_works_mid_timeline(lab, server, page):
    script = """const on_finish = () => jsPsych.data.addProperties({ group: "x" });
      start([quick("a"), quick("b"), quick("c"), quick("d", { on_finish }),
        shows("<input autofocus>"), quick()])"""
    person = play_in_turn(lab, server, page, {"edits": page_with(script, 6)})
    expect(person.task.locator("input")).to_be_focused()

    def groups():
        page.evaluate("1")
        return list(exported(lab, "custom-trials").get("group", ()))

    wait_until(lambda: groups() == ["x"] * 4)


def test_what_is_missing_or_blocked_is_named_and_stops_nothing(lab, server, page):
    script = """const tag = (name, more) => document.head.append(
        Object.assign(document.createElement(name), more));
      tag("script", { src: "un" + "used.js" });
      tag("script", { src: "//127.0.0.1:9/coun" + "ter.js?who=1" });
      new Image().src = "img/a b" + ".png";
      fetch("li" + "st.csv");
      start([quick("a", { trial_duration: 300 })]);
      harmless();"""
    play_in_turn(lab, server, page, {"lacking": page_with(script, 7)})
    expect(page.locator(".ending")).to_have_attribute("data-ending", "finished")
    missing = {f"experiment/{name}" for name in ("unused.js", "img/a b.png", "list.csv")}
    assert set(events(lab, "missing-file")) == missing
    assert events(lab, "blocked") == ["http://127.0.0.1:9/counter.js"]
    assert events(lab, "error") == [
        "ReferenceError: harmless is not defined (experiment/lacking.html, line 9)"
    ]


@pytest.mark.long
def test_an_error_that_leaves_people_stuck_is_named_and_can_be_tried_again(lab, server, page):
    in_a_trial = 'start([quick("a", { on_finish: () => absent() }), quick("b")])'
    failures = [
        (
            b'<script src="8.js"></script><script src="task.js"></script>',
            "ReferenceError: jsPsychSlider is not defined (experiment/task.js, line 2)",
        ),
        *[
            (page_with(in_a_trial, v), f"absent is not defined (experiment/try{n}.html, line 2)")
            for n, v in enumerate((6, 8), 1)
        ],
        (page_with('start([{ type: "forgotten" }])', 6), "(experiment/6.js, line"),
        (
            page_with('start([{ type: PRELOAD, images: ["face" + 1 + ".png"] }, quick()])'),
            "could not load its files. Not found: experiment/face1.png",
        ),
    ]
    bodies = [*(body for body, _ in failures), page_with('start([quick("mended")])')]
    files = {f"try{number}.html": body for number, body in enumerate(bodies)}
    turns = iter(list(files))
    page.route(
        "**/turn.js",
        lambda route: route.fulfill(
            body=f"onload = () => location.replace('{next(turns)}')",
            headers={"Access-Control-Allow-Origin": "*", "Content-Type": "text/javascript"},
        ),
    )
    files |= {"turn.js": b"", "task.js": b"// One is forgotten.\nstart([{ type: jsPsychSlider }]);"}
    first = b'<script src="8.js"></script><script src="turn.js"></script>'
    play_in_turn(lab, server, page, {"task": first}, files)
    for _, words in failures:
        expect(page.locator(".problem")).to_contain_text(words)
        page.get_by_text("Try again").click()
    expect(page.locator(".ending")).to_have_attribute("data-ending", "finished")
    assert names_saved(lab, counts=1) == {"task": "mended"}
    assert all(words in "\n".join(events(lab, "error")) for _, words in failures)
