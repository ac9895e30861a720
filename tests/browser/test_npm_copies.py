"""Pages that were written for npm's CDNs, or for the root of a server."""

import json

import pytest

from cuewave.study.starters import preset_files
from tests.browser.browsers import ROOT
from tests.browser.own_experiment import Player
from tests.support.experiments import own_study
from tests.support.studies import exported

AS_MODULES = """<!doctype html>
<link rel="stylesheet" href="https://unpkg.com/jspsych@8/css/jspsych.css" integrity="sha256-AAAA">
<link rel="stylesheet" href="https://fonts.googleapis.com/css?family=Lato">
<style>@font-face { font-family: A; src: url(https://example.org/a.woff2) format("woff2") }
p { font-family: A }</style>
<script type="importmap">{"imports": {"sums": "https://esm.run/sums"}}</script>
<script type="module">
import { initJsPsych } from "https://cdn.jsdelivr.net/npm/jspsych@8/+esm";
import keys from "https://cdn.jsdelivr.net/npm/@jspsych/plugin-html-keyboard-response@2/+esm";
import { total } from "sums";
const image = new Image();
image.src = "/static/teal.svg";
await image.decode();
const data = { total, fetched: await (await fetch("../../../static/a.txt")).text() };
initJsPsych().run([{ type: keys, data, stimulus: '<p>Look</p><img src="/static/teal.svg">' }]);
</script>"""
SUMS = {
    "index.js": "exports.two = 2; exports.total = require('./ring').four + require('./a.json').one",
    "ring.js": "require('fs'); try { require('os') } catch {} this.four = require('./').two * 2",
    "a.json": '{"one": 1}',
}


def publish_installed(npm, name):
    """With the packages that it depends on."""
    folder = ROOT / "node_modules" / name
    described = json.loads((folder / "package.json").read_text())
    wanted = (path for path in folder.rglob("*") if path.suffix in (".js", ".css", ".json"))
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in wanted}
    npm.publish(name, described["version"], files)
    for other in described.get("dependencies", {}):
        publish_installed(npm, other)


@pytest.mark.parametrize("host", ["127.0.0.1", "lab.localhost"], ids=["own origin", "one address"])
@pytest.mark.long
def test_modules_from_a_cdn_run_and_ask_no_other_host(lab, server, context, npm, host):
    publish_installed(npm, "jspsych")
    publish_installed(npm, "@jspsych/plugin-html-keyboard-response")
    npm.publish("sums", "1.0.0", SUMS, browser={"fs": False})
    files = {
        "app/templates/page.html": AS_MODULES.encode(),
        "app/static/teal.svg": preset_files("jspsych")["experiment/images/teal.svg"],
        "app/static/a.txt": b"read",
    }
    own_study(lab, '[parts.task]\npage = "app/templates/page.html"', files)
    page, failed, warned = context.new_page(), [], []
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.on("console", lambda said: said.type in ("error", "warning") and warned.append(said.text))
    person = Player(page, server.replace("127.0.0.1", host))
    picture = person.task.locator("img")
    assert picture.evaluate("async (image) => { await image.decode(); return image.naturalWidth }")
    assert person.task.locator(".jspsych-content").evaluate(
        "(content) => getComputedStyle(content).textAlign === 'center'"
    )
    assert (failed, [each for each in warned if "sandbox" not in each]) == ([], [])
    person.press("f")
    assert person.outcome() == "finished"
    (row,) = exported(lab, "custom-trials").itertuples()
    assert (row.total, row.fetched) == (5, "read")
    assert 'src="/static/teal.svg"' in row.stimulus
    assert not {"error", "blocked", "missing-file"} & set(exported(lab, "events").event)
