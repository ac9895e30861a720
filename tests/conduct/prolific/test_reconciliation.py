import pytest

from cuewave.conduct.payments import batches
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.conduct.prolific import reconciliation
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.errors import Refusal
from cuewave.platforms.submissions import Submission
from tests.support.fieldwork import APPROVALS
from tests.support.pay import by_api, by_file, named, release, says

pytest_plugins = ["tests.support.outside"]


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
    assert (found.agreed, [named(people) for people in lists]) == (
        2,
        [["quit", "never"], ["slow"], ["nocode"], ["madeup"]],
    )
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


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        ("TIMED-OUT", "timed out, so it can't be approved. Choose \"Pay as a bonus instead"),
        ("ACTIVE", "lifts once they have submitted"),
        ("SCREENED OUT", "Write it off"),
    ],
)
def test_a_release_that_the_next_comparison_would_undo_is_refused(field, status, advice):
    field.launch((0,)).finish("P1")
    says(field, P1=status)
    with pytest.raises(Refusal, match=advice):
        release(field, "P1", "base")
    assert field.standing("P1")[0] == ("base", 400, "held")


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


def test_a_stray_code_does_not_make_another_waves_file_fit(field, prolific):
    field.launch().publish()
    old_code = field.finish("P1").handback.code
    field.finish("P2")
    field.clock.advance(days=3)
    for who in ("P1", "P2"):
        field.finish(who, 3, status="APPROVED")
    prolific.submit("P1", 3, "APPROVED", old_code)
    without_ids = "\n".join(line.partition(",")[2] for line in prolific.export(3).splitlines())
    unknown_ids = f"Submission id,Participant id,Status,Completion code\nx,P1,APPROVED,{old_code}"
    for text, cause in (
        (prolific.export(3), "submissions of day 3"),
        (without_ids, "fits day 0 as well as day 3"),
        (unknown_ids, "No submission ID"),
    ):
        with pytest.raises(Refusal, match=cause):
            by_file(field, 0, text)
    assert {row.state for row in field.ledger("P2")} == {"owed"}
    assert by_file(field, 3).agreed == 1


def test_a_status_that_we_do_not_know_is_said_and_holds_every_amount(field):
    field.launch((0,)).finish("P1")
    findings = says(field, P1="Genehmigt")
    assert {row.state for row in field.ledger("P1")} == {"held"}
    assert [each.status for each in findings.unclear] == ["GENEHMIGT"]
    says(field, P1="AWAITING REVIEW")
    assert {row.state for row in field.ledger("P1")} == {"owed"}


def test_an_id_that_prolific_does_not_know_leaves_the_analyses_until_it_does(field, prolific):
    field.launch((0,)).publish().finish("P1", status=None)
    by_api(field)
    assert (field.person("P1").excluded, field.person("P1").reasons) == (
        True,
        "unknown-to-platform",
    )
    prolific.submit("P1")
    by_api(field)
    assert (field.person("P1").included, field.propose()[1].total) == (True, 150)


def test_a_file_excludes_nobody_who_may_have_begun_after_it_was_exported(field):
    field.launch((0,))
    for who in ("before", "P1", "after"):
        field.finish(who)
        field.clock.advance(minutes=1)
    export = "Submission id,Participant id,Status\nsub-P1-0,P1,APPROVED"
    findings = by_file(field, text=export)
    assert (field.person("before").excluded, field.person("after").excluded) == (True, False)
    assert (named(findings.unknown), named(findings.too_new)) == (["before"], ["after"])
    assert {row.state for row in field.ledger("after")} == {"held"}
    assert named(by_file(field, text=export, fresh=True).unknown) == ["before", "after"]
    assert field.person("after").excluded


def test_a_comparison_says_who_was_marked_as_paid_and_is_not_approved(field):
    field.launch((0,)).finish("P1")
    field.finish("P2")
    number = field.confirm(APPROVALS)
    batches.mark_paid(field.lab, "study", number)
    findings = says(field, P1="APPROVED", P2="AWAITING REVIEW")
    assert (findings.agreed, named(findings.not_paid)) == (1, ["P2"])
    with pytest.raises(Refusal, match="stays paid"):
        batches.unmark_paid(field.lab, "study", number)
    batches.decide_unseen(field.lab, "study", number, paid=False)
    assert (field.standing("P1")[0][2], field.payment_file(APPROVALS)) == ("paid", "P2")


def test_bonuses_that_were_marked_as_paid_are_looked_for_on_prolific(field, prolific):
    field.launch((0,)).publish().finish("P1")
    field.finish("P2")
    batches.mark_paid(field.lab, "study", field.confirm())
    by_api(field)
    with pytest.raises(Refusal, match="an hour to show"):
        batches.decide_unseen(field.lab, "study", 1, paid=False)
    prolific.submissions["sub-P1-0"].bonuses.append(150)
    field.tick(hours=1)
    assert [field.ledger(who)[1].shown for who in ("P1", "P2")] == [True, False]
    assert named(by_api(field).not_paid) == ["P2"]
    prolific.submissions["sub-P2-0"].bonuses.append(150)
    assert by_api(field).agreed == 2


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
