"""Pay for a session that was not finished: once, and only to an ID that is real."""

import pytest

from cuewave.conduct.payments import corrections, ledger
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.conduct.studies.lifecycle import create_study, launch_study
from cuewave.errors import Refusal
from cuewave.store.payments import LedgerRow
from tests.support.pay import by_api, consents_and_withdraws, named, release
from tests.support.visitor import Visitor
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

SCREENED = """title = "Screened"
contact = {{ name = "The test lab", email = "lab@example.org" }}
waves = [{{ day = 0, base_pay = {pay}, parts = ["consent", "first", "robot", "last"] }}]
parts.consent = {{ type = "consent", text = "This is a test." }}
parts.robot = {{ type = "robot", practice = false, quiz_attempts = 0, blocks = 1, rounds = 8 }}
"""
QUESTION = """[parts.{0}]
type = "form"
title = "A question"
questions = [
  {{ name = "{0}", label = "Yes?", type = "choice", options = ["Yes", "No"], eligible = [1] }},
]
"""


def launch_screened(field, pay="4.00"):
    text = SCREENED.format(pay=pay) + QUESTION.format("first") + QUESTION.format("last")
    create_study(field.lab, "study", text)
    launch_study(field.lab, "study")
    field.days = (0,)
    return field


class Ineligible(Visitor):
    def answer(self, trial):
        response = super().answer(trial)
        if self.fails in response["data"].get("answers", ()):
            response["data"]["answers"][self.fails] = 1
        return response


def is_stopped(field, who="P1", fails="first"):
    link = f"/s/study?PROLIFIC_PID={who}&SESSION_ID=sub-{who}-0"
    visitor = Ineligible(field.app.test_client(), link)
    visitor.fails = fails
    assert visitor.finish().outcome == "ineligible"
    return visitor


def pay_what_waits(field):
    by_api(field)
    if field.propose()[1].total:
        prolific_payments.pay(field.lab, "study", field.confirm())
    return field.prolific.paid()


def paid_stops(field):
    with field.lab.db.read() as tx:
        return ledger.paid_stops(tx, 1)


def test_someone_screened_out_on_prolific_gets_no_bonus_too(field, prolific):
    visitor = is_stopped(launch_screened(field).publish())
    ((kind, amount, _),) = field.standing("P1")
    with pytest.raises(Refusal, match="screen-out code"):
        release(field, "P1", kind)
    prolific.submit("P1", code=visitor.code)
    assert pay_what_waits(field) == {"P1": amount}
    assert field.standing("P1") == [("screen-out", amount, "paid")]


def test_someone_who_never_entered_the_screen_out_code_gets_a_bonus(field, prolific):
    is_stopped(launch_screened(field).publish())
    prolific.submit("P1", status="ACTIVE")
    assert pay_what_waits(field) == {}
    prolific.submit("P1", status="TIMED-OUT")
    assert pay_what_waits(field) == {"P1": field.ledger("P1")[0].amount}


def test_a_screen_out_that_shows_late_stops_the_bonus(field, prolific):
    is_stopped(launch_screened(field).publish())
    prolific.submit("P1", status="TIMED-OUT")
    by_api(field)
    number = field.confirm()
    prolific.screen_out("P1")
    with pytest.raises(Refusal, match="for a screen-out instead"):
        prolific_payments.pay(field.lab, "study", number)


def test_a_late_stop_earns_its_larger_share_as_a_bonus(field, prolific):
    is_stopped(launch_screened(field).publish(), fails="last")
    share = field.ledger("P1")[0]
    assert (share.kind, share.route) == ("partial", "bonus")
    assert 200 < share.amount <= 400
    prolific.screen_out("P1")
    by_api(field)
    with pytest.raises(Refusal, match="for a screen-out instead"):
        release(field, "P1", "partial")


def test_a_stop_earns_at_least_prolifics_minimum_where_it_has_no_screen_out(field):
    is_stopped(launch_screened(field, "0.40"))
    assert field.standing("P1") == [("partial", 14, "held")]


def test_made_up_ids_that_consent_and_withdraw_are_owed_nothing(field, prolific):
    field.launch((0,)).publish()
    for who in ("real", *(f"fake{number}" for number in range(5))):
        consents_and_withdraws(field, who)
    assert {row.state for row in field.rows(LedgerRow)} == {"held"}
    assert paid_stops(field) == 6
    prolific.submit("real", status="RETURNED")
    assert len(named(by_api(field).unknown)) == 5
    assert (list(pay_what_waits(field)), paid_stops(field)) == (["real"], 1)
    assert corrections.decide_unverified(field.lab, "study", release=True) == 0
    assert corrections.decide_unverified(field.lab, "study", release=False) == 5


def test_other_platforms_ids_are_verified_by_pasting_any_list_of_them(field):
    field.launch((0,), more='recruitment.platforms = ["mturk"]')
    for worker in ("A1REAL", "A2FAKE", "A3OTHER"):
        consents_and_withdraws(field, {"workerid": worker})
    field.finish({"workerid": "A4DONE"})
    assert field.payment_file(platform="mturk").splitlines()[1:] == ["A4DONE,,1.50"]
    page = Page(Researcher(field.app), "/admin/studies/study/payments")
    assert "None of the IDs" in page.press("Verify these IDs", ids="A1REALLY").text
    export = '"HITId","WorkerId"\n"3X","a1real"\n'
    assert "Verified 1 ID." in page.press("Verify these IDs", ids=export).text
    assert [field.ledger(who)[0].state for who in ("A1REAL", "A2FAKE")] == ["owed", "held"]
    assert "Released 2 amounts" in page.press("Release all of it").text
    assert len(field.propose(platform="mturk")[1].by_subject) == 3
