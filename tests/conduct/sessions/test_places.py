"""A place is taken with consent, and the limit on paid stops."""

from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.store.payments import LedgerRow
from cuewave.store.studies import Study
from tests.support.consent import answer_consent
from tests.support.fieldwork import at_once
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]


def outcomes(results):
    return sorted(each.name if isinstance(each, Ending) else "let in" for each in results)


def test_clicks_on_begin_without_consent_take_no_place(field):
    field.launch((0,), "recruitment.capacity = 5")
    for number in range(5):
        field.enter(f"looked{number}")
    for number in range(5):
        assert field.finish(f"P{number}").name == "finished"
    assert field.enter("late").name == "full"


def test_people_who_declined_and_come_back_together_get_the_one_place_once(field):
    field.launch((0,), "recruitment.capacity = 1")
    people = [f"P{number}" for number in range(8)]
    for who in people:
        assert answer_consent(field, field.enter(who), agreed=False)().name == "declined"
    again = at_once(*(lambda who=who: field.enter(who) for who in people))
    results = at_once(*(answer_consent(field, each) for each in again))
    assert outcomes(results) == ["full"] * 7 + ["let in"]


def test_whoever_loses_the_last_place_is_told_to_return_and_may_get_a_freed_one(field):
    field.launch((0,), "recruitment.capacity = 1")
    slow, quick = field.enter("slow"), field.enter("quick")
    answer_consent(field, quick)()
    ask = answer_consent(field, slow)
    assert (ask().name, ask().handback.code, field.ledger("slow")) == ("full", None, [])
    assert "return your submission" in ask().handback.advice
    field.play(quick, right=0)
    assert field.finish("slow").name == "finished"


def test_made_up_ids_that_consent_and_withdraw_pause_recruitment_and_are_not_payable(field):
    field.launch((0,), "recruitment.capacity = 3")
    reading = field.enter("reading")
    for number in range(100):
        if isinstance(admission := field.enter(f"made-up{number}"), Ending):
            break
        answer_consent(field, admission)()
        withdraw(field.lab, admission.token, delete_data=False)
    assert (number, admission.name, field.rows(Study)[0].state) == (3, "paused", "paused")
    assert [row.state for row in field.rows(LedgerRow)] == ["held"] * 3
    assert answer_consent(field, reading)().name == "paused"
    page = Researcher(field.app).read("/admin/studies/study")
    assert "Recruitment is paused, as 3 people have earned pay without finishing day 0" in page
