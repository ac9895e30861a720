from unittest.mock import patch

import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.amendments import rejudging
from tests.support.experiments import own_study
from tests.support.servers import environment_for


@pytest.fixture
def study(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, **options):
        runner = CliRunner(env=environment_for(settings))
        result = runner.invoke(main, ["study", *line.split()], catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result.output

    return run


def test_the_command_shows_the_difference_and_asks(lab, study, tmp_path):
    own_study(lab)
    study("pull study -o work")
    file = tmp_path / "work/study.toml"
    file.write_text(file.read_text().replace("below = 0.6", "below = 0.7"))
    said = study("amend study work --reason typo", 1, input="n\n")
    assert "  -below = 0.6\n  +below = 0.7\n" in said
    assert 'is still true: "Got too few' in said
    assert "version 1" in study("list")
    assert "Amendment 1 is made" in study("amend study work --reason typo --yes")
    assert "nothing to amend" in study("amend study work --reason typo --yes", 1)
    assert "(typo): Changed `below` of the rule accuracy from 0.6 to 0.7." in study("check study")

    (tmp_path / "work/experiment/more.js").write_text("1")
    said = study("amend study work --reason bug --yes", 1)
    assert "&amendment=3" in said
    assert "No pilot has reached its end yet" in said


def test_ctrl_c_while_judging_again_does_not_hide_that_it_was_made(lab, study, tmp_path):
    own_study(lab)
    study("pull study -o work")
    file = tmp_path / "work/study.toml"
    file.write_text(file.read_text().replace("below = 0.6", "below = 0.7"))
    with patch.object(rejudging, "catch_up", side_effect=KeyboardInterrupt):
        assert "Amendment 1 is made" in study("amend study work --reason typo --yes", 1)
    file.write_text(file.read_text().replace("below = 0.7", "below = 0.8"))
    assert "Amendment 2 is made" in study("amend study work --reason typo --yes")


def test_a_new_draft_gets_its_experiments_remarks_and_needs_no_amendment(study, tmp_path):
    (tmp_path / "index.html").write_text('<img src="lost.png"><script>initJsPsych()</script>')
    assert "lost.png" in study("new own --from index.html")
    study("pull own -o work")
    assert "is a draft" in study("amend own work --reason why", 1)
