"""Folders and zips as their authors left them."""

import json

import pytest

from cuewave.errors import Refusal
from cuewave.study import folder
from cuewave.study.experiment import read_experiment, read_upload
from tests.study.test_folder import zipped

PAGE = b'<title>Stroop</title><script src="lib/jspsych.js"></script><script src="task.js"></script>'
TASK = {"experiment.html": PAGE, "lib/jspsych.js": b"", "task.js": b"initJsPsych()"}
ROWS = b"rt,trial_index,time_elapsed\n500,0,900\n"
# Put together, so that no scanner takes this file for one that holds a key.
KEY = b"-----BEGIN PRIVATE" + b" KEY-----\n" + b"Ab1" * 30


def within(outer, files):
    return {outer + path: content for path, content in files.items()}


def on_disk(top, files):
    for path, content in files.items():
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_bytes(content)
    return top


@pytest.fixture(params=["folder", "zip"])
def read(request, tmp_path):
    if request.param == "zip":
        return lambda files: read_upload(zipped(files), "task.zip")
    return lambda files: read_experiment(on_disk(tmp_path, files))


@pytest.mark.parametrize("outer", ["", "task/", "My task/task/"])
def test_the_page_is_found_by_any_name_and_at_any_depth(read, outer):
    found = read(within(outer, TASK))
    assert (found.files, found.page, found.notes) == (TASK, "experiment.html", [])
    assert found.chosen(outer + "experiment.html") == "experiment.html"


def test_a_readme_may_lie_beside_the_folder(read):
    files = within("task/", TASK) | {"README.md": b"How to run it"}
    found = read(files)
    assert (found.files, found.page) == (files, "task/experiment.html")


def test_one_html_file_comes_without_what_lies_beside_it(tmp_path):
    found = read_experiment(on_disk(tmp_path, TASK | {"taxes.pdf": b""}) / "experiment.html")
    assert found.files == {"experiment.html": PAGE}


@pytest.mark.parametrize(
    ("more", "page"),
    [
        ({"consent.html": b"<p>Made with jsPsych</p><script>agree()</script>"}, "experiment.html"),
        ({"index.html": b'<a href="experiment.html">Begin</a>'}, "experiment.html"),
        ({"jspsych-6.1.0/examples/demo.html": PAGE}, "experiment.html"),
        ({"lib/examples/demo.html": PAGE}, "experiment.html"),
        ({"index.html": PAGE, "old/index.html": PAGE}, "index.html"),
        ({"old/index.html": PAGE}, None),
        ({"second.html": PAGE}, None),
    ],
)
def test_of_several_pages_only_an_obvious_one_is_chosen(more, page):
    assert read_upload(zipped(TASK | more)).page == page


SECOND = {"second.html": PAGE}
DRAWS = b'location = Math.random() < 0.5 ? "experiment.html" : "second.html"'
BEGIN = b'<a href="experiment.html">Begin</a>'


@pytest.mark.parametrize(
    ("index", "more", "page"),
    [
        (b'<form action="experiment.html"><input name="age"></form>', {}, "index.html"),
        (b'<script src="draw.js"></script>', SECOND | {"draw.js": DRAWS}, "index.html"),
        (BEGIN + b"<script>localStorage.group = draw()</script>", {}, "index.html"),
        (b'<a href="consent.html">On</a>', {"consent.html": BEGIN}, "index.html"),
        (BEGIN + b'<a href="second.html">Another</a><script>count()</script>', SECOND, None),
        (b"<form>About our lab</form>", {}, "experiment.html"),
    ],
)
def test_an_index_that_does_something_before_the_task_is_not_passed_over(index, more, page):
    assert read_upload(zipped(TASK | more | {"index.html": index})).page == page


def test_a_page_that_loads_jspsych_through_its_modules_is_found():
    files = {
        "run.html": b'<script type="module" src="/js/main.js"></script>',
        "js/main.js": b'import "./setup.js"',
        "js/setup.js": b'import { initJsPsych } from "https://cdn.example/jspsych/+esm"',
        "thanks.html": b"<script>wave()</script>",
    }
    assert read_upload(zipped(files)).page == "run.html"


def test_a_jatos_export_is_read_with_its_description():
    found = read_upload(zipped(within("study/", TASK) | {"/study12.jas": b"{}"}), "study.jzip")
    assert found.page == "study/experiment.html"
    assert "study12.jas" in found.files


def test_a_jatos_study_starts_from_its_first_component():
    listed = [{"htmlFilePath": "consent.html"}, {"htmlFilePath": "experiment.html"}]
    described = json.dumps({"data": {"dirName": "study", "componentList": listed}})
    files = within("study/", TASK | {"consent.html": b""}) | {"/a.jas": described}
    assert read_upload(zipped(files)).page == "study/consent.html"


def test_of_a_nivturk_repository_only_what_a_browser_needs_is_stored(read):
    served = {
        "app/templates/experiment.html": b'<script src="../static/jspsych.js"></script>{{code}}',
        "app/templates/consent.html": b"<form></form>",
        "app/static/jspsych.js": b"",
        "README.md": b"",
    }
    private = {
        "app/app.ini": b"SECRET_KEY = x",
        "app/__init__.py": b"",
        "data/a1.json": b"[]",
        "data/a2.json": b"[]",
        "metadata/WORKER1": b"",
        "reject/.placeholder": b"",
        ".git/config": b"",
    }
    found = read(served | private)
    assert (found.files, found.page) == (served, "app/templates/experiment.html")
    said = " ".join(found.notes)
    assert all(each in said for each in ("app/app.ini", "data/ (2 files)", "metadata/", ".git/"))
    assert "WORKER1" not in said


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("node_modules/left-pad/index.js", b""),
        ("venv/lib/python3/site-packages/a.js", b""),
        (".env", b"KEY=1"),
        ("save_data.php", b"<?php $password = 1;"),
        ("server.js", b'const express = require("express")'),
        ("certificates/site.pem", b""),
        ("credentials.json", b"{}"),
        ("secret", b""),
        ("participants.db", b""),
        ("cuewave.sqlite-wal", b""),
        ("firebase.json", b'{"key": "' + KEY.replace(b"\n", b"\\n") + b'"}'),
        ("db.js", b'url = "mongodb+srv://lab:hunter2@db.example"'),
        ("pilot.csv", ROWS),
        ("subject1.json", b'[{"trial_index": 0, "time_elapsed": 900}]'),
        ("paid.txt", b"5f0a1b2c3d4e5f60718293a4\n6a0a1b2c3d4e5f60718293a4"),
        ("people.csv", b"Participant id,Age\nP1,30"),
        ("demographics.xlsx", b"PK"),
        ("Ethics application.docx", b"PK"),
        ("Raw data/voice.webm", b""),
        ("results/report.html", b"<p>P1 was 30</p>"),
    ],
)
def test_what_participants_must_not_fetch_is_left_out_and_named(path, content):
    files = TASK | {"task.js": b'post("save_data.php", "pilot.csv", "participants.db", secret)'}
    found = read_upload(zipped(files | {path: content}))
    assert found.files == files
    [note] = found.notes
    assert path.partition("/")[0] in note


@pytest.mark.parametrize(
    ("script", "path", "content"),
    [
        ('load("data/trials.json")', "data/trials.json", b"[]"),
        ('fetch("data/list" + n + ".csv")', "data/list3.csv", b"word"),
        ("image = `data/faces/${n}.png`", "data/faces/1.png", b""),
        ('load("lists/" + n + ".csv")', "lists/1.csv", b"word"),
        ('image = "img/" + kind + "/coin.png"', "img/bonus/coin.png", b""),
        ('link("Your copy.docx")', "Your copy.docx", b"PK"),
        ('link("Your%20copy.docx")', "Your copy.docx", b"PK"),
        ('load("tokens.json")', "tokens.json", b"[]"),
        ('load("survey.json")', "survey.json", b'{"name": "prolific_id"}'),
        ('import "./node_modules/@a/b/dist/c.js"', "node_modules/@a/b/dist/c.js", b""),
    ],
)
def test_what_the_experiment_loads_is_kept_wherever_it_lies(read, script, path, content):
    files = TASK | {"task.js": script.encode(), path: content}
    assert read(files | {"node_modules/@a/other/index.js": b""}).files == files


def test_an_experiment_in_a_folder_called_data_is_kept(read):
    files = within("data/", TASK | {"face.png": b""}) | {"README.md": b""}
    assert read(files).files == files


def test_a_key_in_a_script_that_the_page_needs_is_refused(read):
    with pytest.raises(Refusal, match=r"task\.js, line 2, holds a secret key"):
        read(TASK | {"task.js": b"// Signs uploads.\nkey = `" + KEY + b"`"})


def test_what_is_left_out_counts_towards_no_limit(read, monkeypatch):
    monkeypatch.setattr(folder, "MAX_FILES", len(TASK))
    extra = {f"{outer}/{n}.json": b"" for outer in ("node_modules/a", "data") for n in range(9)}
    assert read(TASK | extra).files == TASK


def test_a_project_that_has_not_been_built_is_told_what_to_do(read):
    files = {
        "package.json": b'{"devDependencies": {"jspsych-builder": "^4"}}',
        "src/experiment.js": b'import { initJsPsych } from "jspsych"',
        "assets/consent.html": b"<p>Consent</p>",
    }
    with pytest.raises(Refusal, match=r"jspsych-builder.*npm run build.*packaged/"):
        read(files)


def test_a_bundlers_own_page_gives_way_to_the_one_that_it_built():
    source = {
        "index.html": b'<script type="module" src="/src/main.js"></script>',
        "src/main.js": b'import { initJsPsych } from "jspsych"',
    }
    with pytest.raises(Refusal, match="has to be built"):
        read_upload(zipped(source))
    assert read_upload(zipped(source | within("dist/", TASK))).page == "dist/experiment.html"


def test_a_folder_without_a_page_is_refused(read):
    with pytest.raises(Refusal, match="no HTML page"):
        read({"task.js": b""})
