"""A page that says what comes next must be right about it."""

from cuewave.conduct.prolific import studies as prolific_studies
from tests.support.pay import consents_and_withdraws
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

STUDY = "/admin/studies/study"


def test_people_due_for_an_unpublished_follow_up_bring_a_call_to_publish_it(field):
    field.launch().connect()
    prolific_studies.publish(field.lab, "study", 1)
    field.finish("P1")
    call = "Day 3 is not published on Prolific, so 1 person who is due can't take part."
    assert "not published" not in Researcher(field.app, "analyst").read(STUDY)
    field.tick(days=3, minutes=1)
    owner = Researcher(field.app)
    assert call in owner.read(STUDY)
    assert call in owner.read(f"{STUDY}/recruitment").partition("I have sent this")[0]
    prolific_studies.publish(field.lab, "study", 2)
    assert "not published" not in owner.read(STUDY)


def test_voiding_promises_no_invitation_to_someone_who_has_withdrawn(field):
    field.launch()
    consents_and_withdraws(field, "P1")
    page = Page(Researcher(field.app), f"{STUDY}/people/{field.person('P1').subject}")
    assert "day 0 unfinished withdrawn" in page.text
    page.press("Void the session", reason="A mistake")
    assert "only once you reinstate them" in page.question
