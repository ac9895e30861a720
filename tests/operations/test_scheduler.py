"""A job that fails is logged, and shown until it next succeeds."""

import pytest

from cuewave.conduct.invitations import planning
from cuewave.errors import Refusal
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

WHO, STRANGER = "5eed00000000000000000001", "Someone Unknown"


@pytest.fixture
def failures(field, monkeypatch):
    """What planning raises in the study called `study`, while the list holds anything."""
    field.launch().publish().finish(WHO)
    plan, raised = planning.plan, []

    def plan_or_fail(lab, study):
        if raised and study.name == "study":
            raise raised[0] from KeyError(STRANGER)
        plan(lab, study)

    monkeypatch.setattr(planning, "plan", plan_or_fail)
    return raised


def test_a_crash_is_logged_with_its_traceback_and_names_nobody(field, failures, caplog):
    failures.append(ValueError(f"{WHO} ann@example.org"))
    field.tick()
    assert caplog.messages[0].startswith("Planning invitations failed for study:\nTraceback")
    for piece in ("in plan_or_fail", "ValueError", "KeyError"):
        assert piece in caplog.text
    for secret in (WHO, STRANGER, "ann@"):
        assert secret not in caplog.text


@pytest.mark.parametrize(
    ("failure", "shown"), [(KeyError(WHO), "(KeyError)"), (Refusal(f"No {WHO}"), "(No [ID])")]
)
def test_a_failing_job_is_on_its_studys_overview_until_it_succeeds(field, failures, failure, shown):
    field.launch(name="other").publish().finish("P2", status=None)
    read = Researcher(field.app).read
    failures.append(failure)
    field.tick(days=3)
    field.tick(minutes=5)
    notice = f"Planning invitations has been failing since 5 March, 15:00 UTC {shown}"
    assert notice in read("/admin/studies/study")
    assert "failing" not in read("/admin/studies/other")
    assert field.messaged() == ["P2"]
    failures.clear()
    field.tick()
    assert "failing" not in read("/admin/studies/study")
