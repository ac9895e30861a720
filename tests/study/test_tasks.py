"""Finding tasks, and leaving out those that are broken or that clash."""

import subprocess
import sys

import pytest

from cuewave.errors import Refusal
from cuewave.parts.registry import installed, part_types, tasks
from cuewave.parts.robot.part import Robot
from cuewave.study.parsing import parse_study
from cuewave.study.starters import preset_summaries, preset_text, presets_by_task
from tests.support.fieldwork import tiny_study

pytest_plugins = ["tests.support.tasks"]

PACKAGE = """
from pathlib import Path
from typing import ClassVar, Literal
from cuewave.parts.columns import CHECKS, Table
from cuewave.parts.mood import Mood
from cuewave.parts.task import Task

class Own(Mood):
    type: Literal["{type}"]
    tables: ClassVar = (Table("{table}", __name__, ()), CHECKS)

TASK = Task("{name}", parts=(Own,), presets=Path(__file__).with_suffix(""))
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Writes a task's module, and gives its entry point."""
    monkeypatch.syspath_prepend(tmp_path)

    def package(module, source=PACKAGE, **names):
        names = dict.fromkeys(("name", "type", "table", "preset"), module) | names
        (tmp_path / module).mkdir()
        preset = '# Our own (a draft)\nbased_on = "robot-modified"\ntitle = "Ours"\n'
        (tmp_path / module / f"{names['preset']}.toml").write_text(preset)
        (tmp_path / f"{module}.py").write_text(source.format(**names))
        return names["name"], f"{module}:TASK"

    yield package
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def test_an_installed_task_adds_its_part_and_preset_after_ours(package, reinstall):
    reinstall(package("aardvark"))
    assert list(tasks()) == ["robot", "gem", "aardvark"] and "aardvark" in part_types()
    assert presets_by_task() == [
        *("robot-modified", "robot-standard", "robot-case-control"),
        *("gem", "aardvark", "blank", "jspsych"),
    ]
    assert preset_summaries()["aardvark"] == "Our own"
    assert parse_study(preset_text("aardvark")).title == "Ours"


def test_a_wrong_path_to_a_script_is_named(package, reinstall, caplog):
    reinstall(package("slip", PACKAGE.replace("presets=", 'browser=(Path("no.js"),), presets=')))
    assert "slip" in tasks()
    assert caplog.messages == ['The task "slip" lists no.js, which is not there.']


def test_a_preset_that_is_not_toml_is_refused_with_its_line(package, reinstall, tmp_path):
    reinstall(package("slip"))
    (tmp_path / "slip/slip.toml").write_text("# Ours\ntitle = Ours\n")
    with pytest.raises(Refusal, match="line 2: text goes in straight quotes"):
        preset_text("slip")


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("import no_such_library", "ModuleNotFoundError: No module named 'no_such_library'"),
        ("raise SystemExit('no licence')", "SystemExit: no licence"),
        ("TASK = 3", 'it must be a Task with the name "broken"'),
        (PACKAGE.replace('Task("{name}"', 'Task("other"'), 'a Task with the name "broken"'),
        (PACKAGE.replace('Literal["{type}"]', "str"), "Own needs a `type: Literal"),
        (
            PACKAGE.replace("(Mood)", "(Mood.__base__)"),
            "Own must define minutes, next_step, player",
        ),
    ],
    ids=["import", "exit", "no task", "misnamed", "no type", "no player"],
)
def test_a_broken_task_is_left_out_with_the_reason(package, reinstall, caplog, source, why):
    reinstall(package("broken", source))
    assert parse_study(tiny_study()).tasks == [tasks()["robot"]]
    assert 'The task "broken" is left out: broken:TASK failed to load' in caplog.text
    with pytest.raises(Refusal) as refused:
        parse_study(tiny_study().replace('type = "robot"', 'type = "broken"'))
    assert why in str(refused.value)


@pytest.mark.parametrize(
    ("claim", "what"),
    [
        ({"name": "robot"}, 'the name "robot"'),
        ({"type": "robot"}, 'the part type "robot"'),
        ({"type": "consent"}, 'the part type "consent"'),
        ({"table": "robot-trials"}, 'the table "robot-trials"'),
        ({"table": "payments"}, 'the table "payments"'),
        ({"preset": "jspsych"}, 'the preset "jspsych"'),
        ({"preset": "gem-demo"}, 'the preset "gem-demo"'),
    ],
)
def test_no_package_displaces_what_is_built_in(package, reinstall, claim, what):
    reinstall(package("rival", **claim))
    [why] = installed().unusable.values()
    assert why.startswith("rival and cuewave.parts.") and why.endswith(f"both claim {what}")
    assert list(tasks()) == ["robot", "gem"] and part_types()["robot"] is Robot


def test_two_packages_that_clash_are_both_left_out_and_a_third_is_not(package, reinstall):
    reinstall(package("one", type="same"), package("two", type="same"), package("three"))
    assert list(tasks()) == ["robot", "gem", "three"]
    assert installed().unusable["two"] == 'two and one both claim the part type "same"'


def test_finding_the_tasks_imports_no_analysis_and_the_help_imports_no_task():
    code = """
import sys
from cuewave.cli import main
main(["--help"], standalone_mode=False)
assert not [name for name in sys.modules if name.startswith("cuewave.parts")]
from cuewave.parts.registry import tasks
assert tasks() and not {"cuewave.analysis", "pandas"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
