import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.lab import open_lab
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.core.settings import Settings
from cuewave.operations.demo import set_up_demo_studies
from cuewave.study.starters import preset_text
from cuewave.web.app import create_app
from tests.support.visitor import Visitor
from tests.web.admin.researcher import add_account, words


@pytest.fixture
def start_demo(tmp_path, monkeypatch):
    """Does all that the command does before it serves."""
    monkeypatch.setattr("cuewave.web.server.listen", lambda *given: None)
    monkeypatch.setattr("cuewave.web.server.run", lambda *given: None)
    monkeypatch.setattr("cuewave.cli.demo._COHORT", 0)
    monkeypatch.setattr("cuewave.conduct.simulation.simulate", lambda *given: None)
    return lambda: CliRunner().invoke(main, ["demo"], env={"CUEWAVE_HOME": str(tmp_path)})


def fill(home, add):
    lab = open_lab(Settings(home=home))
    add(lab)
    lab.db.engine.dispose()


@pytest.mark.parametrize(
    "prepare",
    [
        lambda home: fill(home, add_account),
        lambda home: fill(home, lambda lab: create_study(lab, "mood", preset_text("gem"))),
        lambda home: fill(home, lambda lab: create_study(lab, "gem-demo", preset_text("gem"))),
        lambda home: Settings(home=home).secret(),
        lambda home: (home / "thesis.docx").write_text("mine"),
    ],
    ids=["account", "study", "namesake", "secret-alone", "other-files"],
)
def test_the_demo_refuses_a_home_that_holds_anything_else_and_leaves_it_alone(
    tmp_path, start_demo, prepare
):
    prepare(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = start_demo()
    assert (result.exit_code, "Unset CUEWAVE_HOME" in result.output) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_demo_starts_in_an_empty_home_and_again_in_its_own(start_demo):
    assert [start_demo().exit_code, start_demo().exit_code] == [0, 0]


def test_the_demo_starts_in_its_own_home_after_an_upgrade_and_serving_an_experiment(
    tmp_path, start_demo
):
    fill(tmp_path, set_up_demo_studies)
    (tmp_path / "before-upgrade-20260302-150000-ab12.sqlite").touch()
    (tmp_path / "cache").mkdir()
    assert start_demo().exit_code == 0


def test_the_demo_states_one_length_and_promises_no_pay(lab):
    set_up_demo_studies(lab)
    client = create_app(lab, is_demo=True).test_client()
    link = client.post("/demo/gem-demo-short").location
    assert words(client.get("/").text).count("Short version, 3 minutes") == 2
    assert "3 minutes" in words(client.get(link).text)
    ending = words(Visitor(client, link).finish().ending["html"])
    assert "nobody is paid" in ending
    assert "You are paid" not in ending
