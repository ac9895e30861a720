import pytest

from cuewave.analysis.dispatch import report_of
from cuewave.errors import NotFound, Refusal
from tests.analysis.gem_players import played


def test_exported_tables_give_a_report():
    trials = played(1, per_condition=2).to_csv(index=False).encode()
    checks = b"subject,session,instrument,check,attempt,accuracy\np000,1,gem,query,1,1\n"
    html = report_of("gem", {"gem-trials": trials, "checks": checks}, rehearsal=True).html()
    assert "Queries answered" in html
    assert "This is a rehearsal" in html


def test_no_trials_is_a_refusal():
    with pytest.raises(Refusal, match="no robot trials"):
        report_of("robot", {})


def test_an_unknown_task_is_not_found():
    with pytest.raises(NotFound, match="Choose from robot, gem"):
        report_of("stroop", {})
