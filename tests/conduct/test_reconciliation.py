import pytest

from cuewave.conduct import prolific_payments, reconciliation
from cuewave.conduct.withdrawal import withdraw
from cuewave.errors import Refusal
from cuewave.platforms.prolific_api import Submission
from tests.support.fieldwork import APPROVALS

pytest_plugins = ["tests.support.outside"]


def by_api(field, day=0):
    return reconciliation.reconcile_by_api(field.lab, field.name, field.wave(day))


def by_file(field, day=0, text=None):
    content = (text or field.prolific.export(day)).encode()
    return reconciliation.reconcile_file(field.lab, field.name, field.wave(day), content, "x.csv")


@pytest.mark.parametrize("compare", [by_api, by_file])
def test_every_kind_of_mismatch_is_listed_and_only_the_payable_stay_owed(field, prolific, compare):
    field.launch((0,)).publish()
    for number in range(25):
        prolific.submit(f"gone{number}", status="RETURNED")
    statuses = {"fine": "AWAITING REVIEW", "approved": "APPROVED", "slow": "TIMED-OUT"}
    for who in (*statuses, "nocode", "madeup"):
        field.finish(who, status=statuses.get(who))
    field.enter("quit")
    for who, code in (("nocode", "NOCODE"), ("quit", None), ("never", None)):
        prolific.submit(who, code=code)

    found = compare(field)
    lists = (found.without_data, found.not_submitted, found.wrong_code, found.unknown)
    named = [[each.platform_id for each in people] for people in lists]
    assert (found.agreed, named) == (2, [["quit", "never"], ["slow"], ["nocode"], ["madeup"]])
    assert field.standing("approved")[0] == ("base", 400, "paid")
    assert field.payment_file(APPROVALS) == "fine,nocode"
    assert field.payment_file() == "fine,1.50\napproved,1.50\nslow,1.50\nnocode,1.50"


def test_a_finisher_who_timed_out_gets_base_pay_as_a_bonus_only_by_choice(field, prolific):
    field.launch((0,)).publish().finish("P1", status="TIMED-OUT")
    base = field.ledger("P1")[0].id
    with pytest.raises(Refusal, match="Compare with Prolific"), field.correct("P1") as person:
        person.release(base, as_bonus=True)
    by_api(field)
    with field.correct("P1") as person:
        person.release(base, as_bonus=True)
    by_api(field)
    prolific_payments.pay(field.lab, "study", field.confirm())
    assert prolific.paid() == {"P1": 550}


def test_a_hold_for_a_submission_still_active_lifts_by_itself(field, prolific):
    field.launch((0,)).publish().finish("P1", status="ACTIVE")
    by_api(field)
    assert field.standing("P1")[0] == ("base", 400, "held")
    prolific.submit("P1")
    field.tick(minutes=10)
    assert field.standing("P1")[0] == ("base", 400, "owed")


def test_a_share_of_base_pay_is_held_if_the_submission_will_pay_all_of_it(field, prolific):
    admission = field.launch((0,)).publish().enter("P1")
    field.play(admission, to_the_end=False)
    withdraw(field.lab, admission.token, delete_data=False)
    prolific.submit("P1", code="NOCODE")
    by_api(field)
    assert {row.kind: row.state for row in field.ledger("P1")} == {
        "partial": "held",
        "bonus": "owed",
    }


def test_an_unpublished_draft_is_no_evidence_about_a_wave_run_by_hand(field):
    field.launch((0,)).finish("P1")
    assert by_api(field.connect()) is None
    assert field.payment_file() == "P1,1.50"


def test_another_waves_or_studys_file_marks_nothing_as_paid(field, prolific):
    field.launch().publish().finish("P1", status="APPROVED")
    field.clock.advance(days=3)
    field.finish("P1", 3)
    with pytest.raises(Refusal, match="submissions of day 0"):
        by_file(field, 3, prolific.export(0))
    with pytest.raises(Refusal, match="No submission ID or completion code"):
        by_file(field, 3, "Submission id,Participant id,Status\nelse,P1,APPROVED")
    assert {row.state for row in field.ledger("P1")} == {"owed"}


@pytest.mark.parametrize(
    "text",
    [
        "Submission id,Participant id,Status,Completion code\ns1,P1,TIMED-OUT,\n",
        "session_id;participant_id;status;entered_code\r\ns1; P1 ;timed_out;\r\n;;;\r\n",
    ],
)
def test_new_old_and_resaved_exports_read_alike(text):
    read = reconciliation.read_submissions(text.encode(), "x.csv")
    assert read == [Submission("s1", "P1", "TIMED OUT", "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Participant id,Status\n", "lists no submissions"),
        ("Participant id,Status\n5.91E+23,APPROVED", "line 2: participant_id is '5.91E"),
        ("Participant id,Age\nP1,30", "lacks the column status"),
    ],
)
def test_a_spoilt_export_is_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        reconciliation.read_submissions(text.encode(), "x.csv")
