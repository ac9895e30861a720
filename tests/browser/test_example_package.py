"""The package in examples/, built and installed beside a cuewave wheel, as its manual page says."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.browser.browsers import ROOT
from tests.browser.participant import Participant
from tests.support.servers import free_port, running
from tests.support.studies import filled_in, prolific_link

EXAMPLE = ROOT / "examples/parity"
PAGE = (ROOT / "docs/adding-a-part.md").read_text("utf-8")
FILE_AND_CODE = re.compile(r"^`([\w/.]+)`\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMANDS = re.findall(r"^cuewave (.*)", "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.S)), re.M)


def copy_of_cuewave(copy):
    """With browser code built for itself, as other tests are using the checkout's."""
    unbuilt = shutil.ignore_patterns("dist", "__pycache__")
    for folder in ("app", "docs", "migrations", "static", "templates"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=unbuilt)
    for name in (".gitignore", "LICENSE", "pyproject.toml", "tsconfig.json", *ROOT.glob("*.md")):
        shutil.copy(ROOT / name, copy)
    (copy / "node_modules").symlink_to(ROOT / "node_modules")
    subprocess.run(["node", "static/build.mjs"], cwd=copy, check=True)
    return copy


class Installation:
    """A virtual environment that has the two wheels, and borrows their dependencies from ours."""

    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "venv/bin"
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("PYTHON")
        } | {"CUEWAVE_HOME": str(folder / "home"), "HATCH_BUILD_NO_HOOKS": "1"}

        for project in (copy_of_cuewave(folder / "source"), EXAMPLE):
            build = ["-m", "hatchling", "build", "-t", "wheel", "-d", folder / "wheels"]
            self.succeed(sys.executable, *build, cwd=project)
        shutil.rmtree(folder / "source")
        venv.create(folder / "venv", symlinks=True)
        self.pip("install", "--no-index", "--no-deps", "--no-compile", *folder.glob("wheels/*"))
        # A folder that a .pth file names has its own ignored, and so the editable cuewave.
        [packages] = folder.glob("venv/lib/*/site-packages")
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def run(self, *command, cwd=None):
        options = {"env": self.environment, "capture_output": True, "text": True}
        return subprocess.run(command, cwd=cwd or self.folder, **options)

    def succeed(self, *command, cwd=None):
        result = self.run(*command, cwd=cwd)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def pip(self, *arguments):
        self.succeed(sys.executable, "-m", "pip", "--python", self.bin / "python", *arguments)

    def cuewave(self, line):
        return self.succeed(self.bin / "cuewave", *shlex.split(line, comments=True))

    def serving(self, port):
        command = [self.bin / "cuewave", "serve", "--port", str(port), "--workers", "1"]
        return running(command, port, env=self.environment, cwd=self.folder)

    def table(self, path):
        return pd.read_csv(self.folder / path)


@pytest.fixture
def installed(tmp_path):
    return Installation(tmp_path)


def mistake_the_first_three(person, trial):
    digit = trial["show"]["digit"]
    expect(person.page.locator(".parity h1")).to_have_text(str(digit))
    wrong = sum(shown["kind"] == "parity" for shown in person.shown) < 3
    person.page.keyboard.press("f" if (digit in (1, 3, 5, 7, 9)) != wrong else "j")


def play(page, url):
    """Gives the digits that were shown."""
    person = Participant(page, {"parity": mistake_the_first_three})
    person.begin(url + prolific_link(study="digits"))
    person.play(until=lambda trial: trial["kind"] == "parity")
    expect(page.locator(".parity p")).to_have_css("display", "flex")
    assert_accessible(page)
    assert person.finish() == "finished"
    assert person.errors == []
    return [trial["show"]["digit"] for trial in person.shown if trial["kind"] == "parity"]


def read_the_manual(installed, page, url):
    password = installed.cuewave("user add reader@lab.example").split()[-1]
    page.goto(f"{url}/admin/manual/robot-study")
    page.get_by_label("E-mail").fill("reader@lab.example")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    picture = page.get_by_alt_text("A robot in the scanner")
    expect(picture).not_to_have_js_property("naturalWidth", 0)
    for address in ("changelog", "contributing", "reference/columns", "models/m4.py"):
        assert page.goto(f"{url}/admin/manual/{address}").ok


def test_the_page_shows_every_file_of_the_package_as_it_is():
    files = [path for path in EXAMPLE.rglob("*.*") if path.is_file() and path.suffix != ".pyc"]
    assert dict(FILE_AND_CODE.findall(PAGE)) == {
        path.relative_to(EXAMPLE).as_posix(): path.read_text("utf-8") for path in files
    }


@pytest.mark.long
def test_the_installed_task_is_simulated_played_exported_reported_and_removed(installed, page):
    where = installed.succeed(
        installed.bin / "python", "-c", "import cuewave as c; print(c.__file__)"
    )
    assert Path(where).is_relative_to(installed.folder / "venv")

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    for line in COMMANDS:
        if line.startswith("study push"):
            study_file = installed.folder / "digits/study.toml"
            study_file.write_text(filled_in(study_file.read_text("utf-8")), "utf-8")
        if line.startswith("serve"):
            with installed.serving(port):
                digits = play(page, url)
                read_the_manual(installed, page, url)
        else:
            installed.cuewave(line)

    rehearsed = installed.table("rehearsal/measures.csv")
    assert len(rehearsed) > 5
    assert rehearsed.accuracy.min() >= 0.8
    trials = installed.table("trials.csv")
    assert list(trials.digit) == digits
    assert list(trials.accuracy) == [0] * 3 + [1] * 37
    [measures] = installed.table("report/measures.csv").itertuples()
    assert measures.accuracy == pytest.approx(37 / 40)
    assert measures.median_rt == pytest.approx(sum(sorted(trials.rt)[19:21]) / 2)
    page.goto((installed.folder / "report/report.html").as_uri())
    expect(page.locator("h1")).to_have_text("The parity task")
    expect(page.locator("figure svg")).to_be_visible()

    installed.pip("uninstall", "--yes", "cuewave-parity")
    check = installed.run(installed.bin / "cuewave", "study", "check", "digits")
    assert check.returncode != 0
    assert re.search("parity.* not installed", check.stdout + check.stderr)
    installed.cuewave("export digits parity-trials -o afterwards.csv")
    pd.testing.assert_frame_equal(installed.table("afterwards.csv"), trials)
    with installed.serving(port):
        page.goto(url + prolific_link("P2", study="digits"))
        expect(page.get_by_text("This study is not available just now.")).to_be_visible()
        expect(page.locator("#begin")).to_have_count(0)
