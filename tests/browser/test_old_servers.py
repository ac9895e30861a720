"""Experiments that save as they did on NivTurk, JATOS, DataPipe, Pavlovia or a lab's own server."""

import io
import json
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from cuewave.conduct.sessions import quota
from tests.browser.own_experiment import library
from tests.browser.participant import Participant
from tests.support.experiments import Experimenter, own_study
from tests.support.servers import wait_until
from tests.support.studies import exported, exported_bytes, prolific_link

HELPERS = """
const quick = (more) => ({ stimulus: "", trial_duration: 1, ...more,
  type: window.jsPsychHtmlKeyboardResponse ?? "html-keyboard-response" });
const post = (url, body, type, method = "POST") => new Promise((resolve) => {
  const request = new XMLHttpRequest();
  request.open(method, url);
  if (type) request.setRequestHeader("Content-Type", type);
  request.onreadystatechange = () => request.readyState === 4 && resolve(request);
  request.send(body);
});
const pipe = (action, body) => fetch(`https://pipe.jspsych.org/api/${action}/`,
  { method: "POST", body: JSON.stringify({ experimentID: "abc", ...body }) }).then((r) => r.json());
const finish = (data) => initJsPsych().run([quick({ data })]);
"""
TWO_CONDITIONS = '[counterbalance]\ncondition = ["0", "1"]\n'


def page_with(script, version=8, more=""):
    scripts, _ = library(version)
    own = b"\n".join([scripts["jspsych"], scripts["html-keyboard-response"], HELPERS.encode()])
    page = f'<!doctype html><script src="/all.js"></script><body>{more}</body><script>{script}'
    return {"index.html": f"{page}</script>".encode(), "all.js": own}


@pytest.fixture
def begin(lab, server, page):
    """Also checks that nothing was sent anywhere but to our own routes."""
    strays = []

    def note(request):
        address = urlsplit(request.url)
        is_ours = address.port == urlsplit(server).port or address.scheme in ("data", "blob")
        sends = request.method not in ("GET", "HEAD")
        if not is_ours or (sends and not address.path.startswith(("/s/", "/play/"))):
            strays.append(request.url)

    def begin(files=None, changes="", pid="P1", day=0):
        if files:
            own_study(lab, changes, files)
        person = Participant(page).begin(server + prolific_link(pid, day))
        person.play_trials(1)

    page.on("request", note)
    yield begin
    assert strays == []


def ending(page):
    return page.locator(".ending").get_attribute("data-ending")


def saved(lab, *columns):
    return exported(lab, "custom-saves")[list(columns)].fillna("").values.tolist()


def saved_files(lab):
    with ZipFile(io.BytesIO(exported_bytes(lab, "custom-files"))) as archive:
        return {path.rpartition("/")[2][5:]: archive.read(path) for path in archive.namelist()}


@pytest.mark.long
def test_every_way_of_posting_succeeds_and_is_stored(lab, page, begin):
    script = """(async () => {
      const json = JSON.stringify({ filename: "a.csv", filedata: "x,y\\n1,2\\n" });
      const first = await post("write_data.php", json, "application/json");
      await post("write_data.php", json, "application/json");
      await post("/form.php", "a=1+2&who=P%40x&a=3", "application/x-www-form-urlencoded");
      await post("raw.php", '{"q":"a=b"}', "application/x-www-form-urlencoded");
      const far = new Request("https://lab.example/put?n=%C3%A9", { method: "PUT", body: "far" });
      const second = await (await fetch(far)).json();
      const form = new FormData();
      form.append("note", "hello");
      form.append("clip", new Blob([new Uint8Array(200000).map((_, n) => n)]), "clip.webm");
      await fetch("upload.php", { method: "POST", body: form, mode: "no-cors" });
      const blocking = new XMLHttpRequest();
      blocking.open("POST", "sync.php", false);
      blocking.send("at once");
      const queued = navigator.sendBeacon("beacon.php", new Blob(["in a blob"]));
      const signs = [first.status, JSON.parse(first.responseText).success, second.success,
        blocking.status, queued];
      const on_finish = () => document.forms[0].submit();
      initJsPsych({ display_element: "task", on_finish }).run([quick({ data: { signs } })]);
    })()"""
    form = '<form method="post" action="end.php"><input name="action" value="last"></form>'
    begin(page_with(script, more=f'{form}<div id="task"></div>'))
    assert ending(page) == "finished"
    assert json.loads(exported(lab, "custom-trials").signs[0]) == [200, True, True, 200, True]
    assert sorted(saved(lab, "address", "name", "sends", "text")) == [
        ["/form.php", "", 1, '{"a":["1 2","3"],"who":"P@x"}'],
        ["beacon.php", "", 1, "in a blob"],
        ["end.php", "", 1, '{"action":"last"}'],
        ["https://lab.example/put?n=é", "", 1, "far"],
        ["raw.php", "", 1, '{"q":"a=b"}'],
        ["sync.php", "", 1, "at once"],
        ["upload.php", "", 1, '{"note":"hello","clip":"clip.webm"}'],
        ["upload.php", "clip.webm", 1, ""],
        ["write_data.php", "a.csv", 2, "x,y\n1,2\n"],
    ]
    assert saved_files(lab)["clip.webm"] == bytes(n % 256 for n in range(200_000))


def test_success_is_reported_only_once_the_server_has_it(lab, page, begin):
    held = []
    is_a_save = lambda route: "verbatim" in route.request.post_data and not held  # noqa: E731
    page.route("**/play/save", lambda r: held.append(r) if is_a_save(r) else r.continue_())
    script = """let ticks = 0;
      setInterval(() => (document.body.dataset.ticks = ++ticks > 3), 20);
      post("save.php", "data").then(() => { document.body.dataset.told = 1; finish({}) })"""
    begin(page_with(script))
    body = page.frame_locator(".custom iframe").locator("body")
    expect(body).to_have_attribute("data-ticks", "true")
    wait_until(lambda: page.evaluate("1") and held)
    assert body.get_attribute("data-told") is None
    held[0].continue_()
    assert ending(page) == "finished"
    assert saved(lab, "text") == [["data"]]


@pytest.fixture
def little_room(monkeypatch):
    monkeypatch.setattr(quota, "FOR_OPTIONAL_ENTRIES", 20_000)


def test_what_finds_no_room_fails_and_the_session_goes_on(little_room, lab, page, begin):
    script = """post("save.php", "word ".repeat(50000)).then(({ status }) => finish({ status }))"""
    begin(page_with(script))
    assert ending(page) == "finished"
    assert (list(exported(lab, "custom-trials").status), saved(lab, "text")) == ([507], [])
    assert exported(lab, "sessions").task_lost_rows[0] == 0
    assert exported(lab, "events").detail.str.contains("save.php.*was not kept").sum() == 1


@pytest.mark.parametrize(
    ("route", "then", "expected"),
    [
        (
            "redirect_success",
            "https://app.prolific.invalid/complete?cc={{code_success}}",
            "finished",
        ),
        ("data_reject", "/error/1011", "ineligible"),
        ("redirect_error", "/error/1003", None),
    ],
)
def test_nivturks_template_is_filled_and_its_endings_are_followed(
    lab, server, page, route, then, expected
):
    script = f"""// It's {{{{workerId}}}}'s.
      const data = {{ who: "{{{{workerId}}}}", tag: 'n-{{{{ workerId }}}}', sum: {{{{blocks}}}} + 1,
        long: `{{{{hitId}}}}{{{{tp_a}}}}`, loaded }};
      const send = (route, text) => post(route, JSON.stringify(text), "application/json");
      send("/experiment", "starting");
      jsPsych.init({{
        timeline: [quick({{ data }})],
        on_finish: () => send("/{route}", jsPsych.data.get().json())
          .then(() => location.replace("{then}")),
      }});"""
    tag = """<script src="{{ url_for('static', filename='js/more.js') }}"></script>"""
    files = page_with(script, 6, tag)
    files["app/templates/experiment.html"] = files.pop("index.html")
    files["app/static/js/more.js"] = b"var loaded = 1;"
    settings = 'page = "app/templates/experiment.html"\nparameters = { blocks = 3 }'
    own_study(lab, f"[parts.task]\n{settings}", files)
    Participant(page).begin(server + prolific_link()).play_trials(1)
    if expected:
        assert ending(page) == expected
    else:
        expect(page.locator(".problem")).to_contain_text("The task reported an error")
        assert exported(lab, "sessions").status[0] == "active"
    row = exported(lab, "custom-trials").iloc[0]
    assert (row.who, row.tag, row.long) == (row.subject, f"n-{row.subject}", row.subject)
    assert (row["sum"], row.loaded) == (4, 1)
    message, data = saved(lab, "service", "address", "text")
    assert message == ["NivTurk", "/experiment", "starting"]
    assert (data[1], json.loads(data[2])[0]["who"]) == (f"/{route}", row.subject)


@pytest.mark.long
def test_datapipe_saves_and_gives_a_balanced_condition_that_lasts(lab, client, clock, page, begin):
    script = """(async () => {
      const { condition } = await pipe("condition");
      const session = await pipe("session", { filename: "s.csv" });
      const sound = await pipe("base64", { filename: "a.wav", data: "data:audio/wav;base64,AP8A" });
      const text = JSON.stringify({ experimentID: "abc", filename: "s.csv", data: "a\\n1\\n" });
      const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
      const reply = await fetch("https://pipe.jspsych.org/api/data/", { method: "POST",
        headers: { "Content-Encoding": "gzip" }, body: await new Response(packed).blob() });
      finish({ condition, signs: [reply.status, sound.message, "sessionId" in session] });
    })()"""
    begin(page_with(script), TWO_CONDITIONS)
    assert ending(page) == "finished"
    assert saved(lab, "service", "name") == [["DataPipe", "a.wav"], ["DataPipe", "s.csv"]]
    assert (saved_files(lab)["a.wav"], saved_files(lab)["s.csv"]) == (b"\0\xff\0", b"a\n1\n")
    others = [Experimenter(client, pid).trial["show"]["told"]["cell"] for pid in ("P2", "P3", "P4")]
    clock.advance(days=3)
    begin(day=3)
    assert ending(page) == "finished"
    rows = exported(lab, "custom-trials")
    assert set(rows.signs) == {'[201,"Success",false]'}
    first, later = rows.condition
    assert sorted([first, *(int(cell["condition"]) for cell in others)]) == [0, 0, 1, 1]
    assert later == first


@pytest.mark.parametrize(
    ("changes", "advice"), [("", 'condition = ["0", "1"]'), (TWO_CONDITIONS, "condition-other = ")]
)
def test_a_condition_that_the_study_does_not_list_stops_the_task(page, begin, changes, advice):
    script = """pipe("condition").then(() => pipe("condition", { experimentID: "Other" }))
      .then(({ condition }) => finish({ condition }))"""
    begin(page_with(script), changes)
    expect(page.locator(".problem")).to_contain_text(advice)


def test_pavlovias_session_is_opened_without_its_config_and_trials_may_follow(lab, page, begin):
    script = """(async () => {
      document.body.replaceChildren(); // As jsPsych does, and with it the plugin's tag.
      const config = JSON.parse((await post("config.json?json", null, "", "GET")).responseText);
      const path = config.experiment.fullpath;
      const base = `${config.pavlovia.URL}/api/v2/experiments/${path}/sessions`;
      const { token, experiment } = JSON.parse((await post(base, "")).responseText);
      const form = "application/x-www-form-urlencoded; charset=UTF-8";
      await post(`${base}/${token}/results`, "key=r.csv&value=a%2Cb%0A1%2C2", form);
      await post(`${base}/${token}`, "isCompleted=true", form, "DELETE");
      finish({ state: experiment.status2 });
    })()"""
    begin(page_with(script, more='<script src="pavlovia.js"></script>') | {"pavlovia.js": b""})
    assert ending(page) == "finished"
    assert list(exported(lab, "custom-trials").state) == ["RUNNING"]
    assert saved(lab, "service", "name", "text") == [["Pavlovia", "r.csv", "a,b\n1,2"]]


def test_a_pavlovia_plugin_may_fetch_its_config_and_go_by_the_projects_number(lab, page, begin):
    script = """(async () => {
      const ask = async (...given) => (await fetch(...given)).json();
      const { pavlovia, gitlab } = await ask("config.json");
      const base = `${pavlovia.URL}/api/v2/experiments/${gitlab.projectId}/sessions`;
      const { token } = await ask(base, { method: "POST", body: new FormData() });
      const body = new URLSearchParams({ key: "r.csv", value: "a,b" });
      await ask(`${base}/${token}/results`, { method: "POST", body });
      finish(await ask("list.json"));
    })()"""
    files = page_with(script, more='<script src="pavlovia.js"></script>')
    begin(files | {"pavlovia.js": b"", "list.json": b'{"list": 2}'})
    assert ending(page) == "finished"
    assert list(exported(lab, "custom-trials")["list"]) == [2]
    assert saved(lab, "service", "name", "text") == [["Pavlovia", "r.csv", "a,b"]]


@pytest.mark.parametrize(
    ("version", "plugin", "kind", "start"),
    [
        (6, "https://pavlovia.org/lib/jspsych-pavlovia-2020.4.js", '"pavlovia"', "jsPsych.init"),
        (7, "lib/jspsych-7-pavlovia-2022.1.1.js", "jsPsychPavlovia", "run"),
    ],
)
def test_the_plugin_that_pavlovia_supplies_is_supplied(
    lab, page, begin, version, plugin, kind, start
):
    script = f"""const run = ({{ timeline }}) => initJsPsych().run(timeline);
      const dataFilter = (csv) => csv.trim().split("\\n").length + " lines";
      {start}({{ timeline: [{{ type: {kind}, command: "init" }}, quick(),
        {{ type: {kind}, command: "finish", participantId: "p", dataFilter }}, quick()] }});"""
    begin(page_with(script, version, f'<script src="{plugin}"></script>'))
    assert ending(page) == "finished"
    assert len(exported(lab, "custom-trials")) == 4
    assert saved(lab, "name", "text") == [["experiment_p.csv", "3 lines"]]


@pytest.mark.long
def test_a_jatos_study_goes_through_its_components(lab, page, begin):
    tag = '<script src="/assets/javascripts/jatos.js"></script>'
    first = """jatos.onLoad(() => initJsPsych({
      on_trial_start: jatos.addAbortButton,
      on_finish() {
        jatos.studySessionData.score = jatos.componentJsonInput.level + jatos.studyJsonInput.plus;
        jatos.uploadResultFile({ drawn: 1 }, "drawing.json");
        jatos.appendResultData("a\\n").done(() => setTimeout(() =>
          jatos.submitResultData({ b: 2 }, jatos.startNextComponent), 600));
      },
    }).run([quick({ data: { where: jatos.componentPos } })]))"""
    middle = f"""{tag}<script src="on.js"></script><button id="on">On</button>"""
    last = """jatos.onLoad(async () => {
      const { drawn } = await jatos.downloadResultFile("drawing.json");
      const data = { where: jatos.componentPos, drawn, ...jatos.studySessionData,
        who: jatos.urlQueryParameters.PROLIFIC_PID };
      const on_finish = () => jatos.endStudyAjax("early");
      initJsPsych().run([quick({ data, on_finish }), quick({ trial_duration: 600 })]);
    })"""
    pages = {"First": "index.html", "Off": "no.html", "Rest": "sub/rest.html", "Last": "last.html"}
    components = [
        {"title": title, "htmlFilePath": path, "active": title != "Off", "jsonData": '{"level":2}'}
        for title, path in pages.items()
    ]
    study = {"dirName": "d", "studyInput": '{"plus":5}', "componentList": components}
    files = {f"d/{path}": each for path, each in page_with(first, 7, tag).items()}
    files |= {"s.jas": json.dumps({"data": study}).encode(), "d/sub/rest.html": middle.encode()}
    files["d/on.js"] = b'onclick = () => jatos.startNextComponent("rested", "a note");'
    files["d/last.html"] = page_with(last, 7, tag)["index.html"]
    begin(files, '[parts.task]\npage = "d/index.html"')
    page.frame_locator(".custom iframe").locator("#on").click()
    assert ending(page) == "finished"
    rows = exported(lab, "custom-trials")
    assert (list(rows["where"].fillna(0)), set(rows.attempt)) == ([1, 4, 0], {1})
    assert (rows.score[1], rows.drawn[1], rows.who[1]) == (7, 1, rows.subject[1])
    assert saved(lab, "address", "name", "text") == [
        ["file", "drawing.json", '{\n  "drawn": 1\n}'],
        ["result", "First", "a\n"],
        ["result", "First", '{"b":2}'],
        ["result", "Rest", "rested"],
        ["message", "Rest", "a note\n"],
        ["result", "Last", "early"],
    ]


def test_jatos_components_may_share_a_page(lab, page, begin):
    script = """jatos.onLoad(() => initJsPsych({ on_finish: () => jatos.startNextComponent() })
      .run([quick({ data: jatos.componentInput })]))"""
    components = [{"htmlFilePath": "index.html", "componentInput": {"n": n}} for n in (1, 2)]
    study = {"s.jas": json.dumps({"data": {"componentList": components}}).encode()}
    begin(page_with(script, more='<script src="jatos.js"></script>') | study)
    assert ending(page) == "finished"
    assert exported(lab, "custom-trials")[["attempt", "n"]].values.tolist() == [[1, 1], [1, 2]]


@pytest.mark.parametrize("call", ['endStudy("x", false, "too slow")', 'abortStudy("too slow")'])
def test_a_jatos_failure_follows_after_abort(lab, page, begin, call):
    script = f"""jatos.onLoad(() => initJsPsych().run([
      quick({{ on_finish: () => jatos.{call} }}), quick({{ trial_duration: null }}), quick()]))"""
    begin(page_with(script, more='<script src="jatos.js"></script>'))
    assert ending(page) == "ineligible"
    assert saved(lab, "address", "text")[-1] == ["message", "too slow\n"]
