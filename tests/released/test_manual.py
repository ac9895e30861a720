"""The code in the first release's manual runs as it was printed.

`manual/PAGE-N.py.txt` is the Nth Python block of its `docs/PAGE.md`, and is never edited.
"""

import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pandas as pd
import pytest

from cuewave.conduct.simulation import simulate
from cuewave.operations.accounts import new_token
from tests.browser.browsers import ROOT
from tests.support.studies import exported, exported_bytes, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor

MANUAL = Path(__file__).with_name("manual")
FIRST_RELEASE = "1fd1a1f"

# The changelog's upgrade step, for the manual's parity.py and its plugin.
REGISTRATION = """
from pathlib import Path
from cuewave.parts.task import Task
from parity import Parity

TASK = Task("parity", parts=(Parity,), browser=(Path(__file__).with_name("parity.js"),))
"""
ENTRY_POINT = "[cuewave.tasks]\nparity = parity_task:TASK\n"
FOR_THE_IMPORTS = "const { ParameterType, card, currentTrial, html, register } = cuewaveRunner;\n"
FOR_THE_EXPORT = "register({ plugins: [Parity] });"

GEMS = """
based_on = "gem-demo-short"
parts.gem = { trials_per_condition = 12 }
"""


def block(name):
    return (MANUAL / f"{name}.txt").read_text("utf-8")


def run(name, **given):
    """Gives the names that the block defined."""
    exec(compile(block(name), name, "exec"), given)
    return given


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rehearse(lab, study, people, *tables):
    """Leaves the tables in the working folder, and gives the first."""
    live_study(lab, study)
    simulate(lab, "study", people, seed=1)
    for table in tables:
        Path(f"{table}.csv").write_bytes(exported_bytes(lab, table, rehearsal=True))
    return pd.read_csv(f"{tables[0]}.csv", dtype={"subject": str})


def test_the_blocks_are_all_of_the_releases():
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True).stdout

    pages = git("ls-tree", "--name-only", FIRST_RELEASE, "docs/").split()
    if not pages:
        pytest.skip("the release is not in this checkout's history")
    printed = {}
    for page in filter(lambda page: page.endswith(".md"), pages):
        text = git("show", f"{FIRST_RELEASE}:{page}")
        for language, suffix in (("python", "py"), ("ts", "ts")):
            codes = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
            for number, code in enumerate(codes, 1):
                printed[f"{Path(page).stem}-{number}.{suffix}"] = code
    assert {path.stem: block(path.stem) for path in MANUAL.iterdir()} == printed


@pytest.mark.long
def test_the_parity_task_passes_its_own_tests_once_it_is_registered(tmp_path):
    Path("parity.py").write_text(block("adding-a-part-1.py"))
    Path("test_parity.py").write_text(block("adding-a-part-2.py"))
    Path("parity_task.py").write_text(REGISTRATION)
    Path("parity-1.dist-info").mkdir()
    Path("parity-1.dist-info/METADATA").write_text("Name: parity\nVersion: 1\n")
    Path("parity-1.dist-info/entry_points.txt").write_text(ENTRY_POINT)
    plugin = re.sub(r"(?m)(^import .*\n)+", FOR_THE_IMPORTS, block("adding-a-part-1.ts"))
    Path("index.ts").write_text(re.sub(r"(?m)^export default .*", FOR_THE_EXPORT, plugin))
    esbuild = ROOT / "node_modules/.bin/esbuild"
    subprocess.run([esbuild, "index.ts", "--bundle", "--outfile=parity.js"], check=True)

    fixtures = ["-p", "tests.conftest", "-p", "tests.browser.conftest"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--basetemp=scratch", *fixtures, "test_parity.py"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, ROOT / "app", ROOT]))},
        capture_output=True,
        text=True,
    )
    assert "2 passed" in result.stdout, result.stdout + result.stderr


@pytest.mark.sqlite_is_enough
@pytest.mark.long
def test_the_robot_report(lab, capsys):
    study = short_robot(days=(0, 3), rounds=6, before=["sample-worry"])
    trials = rehearse(lab, study, 8, "robot-trials", "surveys")
    names = run("analysis-1.py")
    assert "Analysed: " in capsys.readouterr().out
    assert set(names["measures"]["subject"]) == set(trials["subject"])
    assert len(pd.read_csv("results/reliability.csv")) > 0
    assert Path("results/report.html").is_file()


def test_reading_a_table_from_the_server(lab, client, server, monkeypatch):
    class OurServerIsTheLabs(urllib.request.HTTPSHandler):
        def https_open(self, request):
            here = urllib.request.Request(server + request.selector, headers=request.headers)
            return self.parent.open(here)

    direct = urllib.request.ProxyHandler({})
    opener = urllib.request.build_opener(direct, OurServerIsTheLabs)
    monkeypatch.setattr(urllib.request, "urlopen", opener.open)
    live_study(lab, name="robots")
    monkeypatch.setenv("CUEWAVE_TOKEN", new_token(lab, "script"))
    Visitor(client, prolific_link(study="robots")).finish()
    data = run("exports-1.py")["data"]
    assert len(data) == 8
    pd.testing.assert_frame_equal(data, exported(lab, "robot-trials", "robots"))


@pytest.mark.long
@pytest.mark.sqlite_is_enough
def test_the_robot_fit(lab):
    trials = rehearse(lab, short_robot(rounds=10), 6, "robot-trials")
    names = run("robot-models-1.py", trials=trials)
    assert set(pd.read_csv("fit/comparison.csv")["model"]) == {"M3", "M7"}
    assert names["draws"].posterior.sizes["chain"] == 4


@pytest.mark.sqlite_is_enough
@pytest.mark.long
def test_the_gem_fits(lab):
    trials = rehearse(lab, GEMS, 6, "gem-trials")
    names = run("gem-models-1.py")
    subjects = names["fits"].tables["subjects"]
    assert set(subjects["model"]) == {"M3", "M4", "M5"}
    assert set(subjects["subject"]) <= set(trials["subject"])
    assert Path("recovery/report.html").is_file()
    assert len(names["mixed"].tables["group"]) > 0
