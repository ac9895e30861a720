import re
import shlex
import tomllib
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study, launch_study
from cuewave.core.settings import Settings
from tests.support import reference
from tests.support.studies import exported

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(
        rf"^ *```{language}\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_is_what_the_code_declares():
    stale = [
        path.name for path, text in reference.pages().items() if path.read_text("utf-8") != text
    ]
    assert not stale, "run: python -m tests.support.reference"


@each_page
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:|tel:|mailto:)([^)]+)\)", page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize(
    "contents", [ROOT / "README.md", ROOT / "docs/index.md"], ids=["readme", "index"]
)
def test_the_contents_list_every_page(contents):
    text = contents.read_text("utf-8")
    others = set(ROOT.glob("docs/**/*.md")) - {contents}
    pages = (path.relative_to(contents.parent).as_posix() for path in others)
    assert [page for page in pages if f"({page})" not in text] == []


def test_every_documented_command_and_option_exists():
    lines = [
        line.strip()
        for page in PAGES
        for block in blocks(page, "(?:sh|bash|console)")
        for line in block.replace("\\\n", " ").splitlines()
    ]
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("cuewave ")]
    assert len(calls) > 20
    for words in calls:
        command = main
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        assert command, words
        known = {
            name
            for parameter in command.params
            for name in (*parameter.opts, *parameter.secondary_opts)
        }
        assert {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)} <= known, (
            words
        )


def test_every_documented_server_setting_exists():
    named = {
        name
        for page in PAGES
        for name in re.findall(r"CUEWAVE_([A-Z_]*[A-Z])\b", page.read_text("utf-8"))
    }
    of_scripts_and_compose = {"TOKEN", "DOMAIN", "REPLICAS"}
    assert {name.lower() for name in named - of_scripts_and_compose} <= set(Settings.model_fields)


def test_every_toml_example_is_valid_toml():
    examples = [block for page in PAGES for block in blocks(page, "toml")]
    assert examples
    for example in examples:
        tomllib.loads(example)


def test_the_whole_study_file_in_the_manual_launches_and_rehearses(lab):
    create_study(lab, "study", blocks(ROOT / "docs/study-file.md", "toml")[0])
    launch_study(lab, "study")
    simulate(lab, "study", 2, seed=1)
    assert set(exported(lab, "sessions", rehearsal=True)["status"]) == {"finished"}


def test_the_readmes_first_study_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [example] = [block for block in blocks(ROOT / "README.md", "sh") if "study new" in block]
    for line in example.replace("--participants 30", "--participants 5").splitlines():
        words = shlex.split(line, comments=True)
        if words[0] == "cuewave" and words[1] != "serve":
            result = CliRunner(env={"CUEWAVE_HOME": "home"}).invoke(main, words[1:])
            assert result.exit_code == 0, result.output
    assert (tmp_path / "report/report.html").stat().st_size > 10_000
