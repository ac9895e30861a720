import io

from cuewave.conduct.payments import batches
from cuewave.store.states import BatchState
from tests.support.pay import consents_and_withdraws, says
from tests.support.prolific import DROP, STALL
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

PAYMENTS = "/admin/studies/study/payments"


def payments(field):
    return Page(Researcher(field.app), PAYMENTS)


def test_a_batch_is_reviewed_confirmed_downloaded_and_marked_paid(field):
    page = payments(field.launch())
    assert "Nobody has earned anything yet" in page.text
    field.finish("P1")
    field.finish("P2", right=3)
    assert "Waiting $10.63" in page.open().text
    assert "$2.63 to 2 people" in page.press("Review", 1).text
    assert page.press("Confirm $2.63").press("Download the list").download == "P1,1.50\nP2,1.13"
    assert "Tick the box" in page.press("Cancel the batch").text
    assert "Marked as paid" in page.press("Mark as paid").text
    assert (
        "Waiting $8.00 Held $0.00 In batches $0.00 Due later $0.00 Paid $2.63"
        in page.open(PAYMENTS).text
    )


def test_reviewing_holds_an_unknown_id_and_a_dropped_payment_is_settled(field, prolific):
    field.launch((0,)).publish().finish("P1")
    field.finish("madeup", status=None)
    page = payments(field).press("Review").press("Confirm $4.00")
    assert "Prolific has accepted" in page.press("Pay $4.00 through Prolific").text
    assert "Prolific does not know this ID" in page.open(PAYMENTS).text
    prolific.fail("/pay/", DROP)
    page.press("Review").press("Confirm $1.50").press("Pay $1.50")
    assert "outcome unknown" in page.text
    assert not any(words in page.text for words in ("through Prolific", "Download", "Cancel the"))
    assert "do not settle it yet" in page.press("Ask Prolific").text
    field.clock.advance(minutes=6)
    assert "Seen on Prolific" in page.press("Ask Prolific").text
    assert prolific.paid() == {"P1": 550}


def test_comparing_with_an_uploaded_export_lists_the_mismatches(field):
    field.launch().finish("P1")
    page = payments(field)
    assert "Choose the CSV file" in page.press("Compare", wave="1").text
    export = b"Submission id,Participant id,Status\nsub-P1-0,P1,TIMED-OUT\nx,P2,APPROVED\n"
    page.press("Compare", wave="1", file=(io.BytesIO(export), "export.csv"))
    assert "P2 never began approved" in page.text
    assert f"P1 {field.person('P1').subject} timed out" in page.text
    assert "Waiting $1.50 Held $4.00" in page.text


def test_mark_as_paid_asks_and_can_be_undone(field):
    field.launch().finish("P1")
    page = payments(field).press("Review", 1).press("Confirm").press("Download the list")
    page.press("Mark as paid", agree=False)
    assert field.standing("P1")[1][2] == "batched"
    page.press("Yes")
    assert field.standing("P1")[1][2] == "paid"
    assert "list downloaded" in page.press("Undo").text
    assert field.standing("P1")[1][2] == "batched"


def test_while_prolific_is_down_a_batch_is_reviewed_and_paid_by_hand(field, prolific):
    field.launch((0,)).publish().finish("P1")
    prolific.fail("/", STALL, 503, 503)
    page = payments(field).press("Review", 1)
    assert "Prolific did not answer" in page.text
    assert page.press("Confirm $1.50").press("Download the list").download == "P1,1.50"
    assert "Marked as paid" in page.press("Mark as paid").text


def test_review_asks_for_a_comparison_only_where_there_has_been_none(field):
    field.launch().finish("P1")
    page = payments(field)
    assert "first compare" in page.press("Review").text
    says(field, P1="AWAITING REVIEW")
    assert "first compare" not in page.open().text
    assert "Last compared with Prolific" in page.text
    field.finish("P2")
    assert "came before 1 of these people" in page.open().text


def test_someone_with_held_pay_is_not_said_to_be_owed_nothing(field):
    consents_and_withdraws(field.launch(), "P1")
    export = b"Submission id,Participant id,Status\nsub-P1-0,P1,AWAITING REVIEW\n"
    page = payments(field).press("Compare", wave="1", file=(io.BytesIO(export), "export.csv"))
    assert "Submitted without finished data" in page.text
    assert "Nothing is owed" not in page.text


def test_a_returned_submission_stays_listed_until_the_researcher_decides(field):
    field.launch().finish("P1")
    field.finish("P2")
    says(field, P1="RETURNED", P2="RETURNED")
    page = payments(field)
    assert "2 people finished, and then returned" in page.open("/admin/studies/study").text
    assert field.person("P1").included
    with field.correct("P2") as person:
        person.override("exclude")
    page.open(PAYMENTS).press("Keep their data")
    says(field, P1="RETURNED", P2="RETURNED")
    assert "For you to decide" not in page.open(PAYMENTS).text


def test_back_from_a_payment_shows_its_batch_and_a_crash_is_not_called_unpaid(field):
    field.launch((0,)).publish().finish("P1")
    number = field.confirm()
    page, batch = payments(field), f"/admin/studies/study/batches/{number}"
    assert page.researcher.client.get(f"{batch}/pay").location == batch
    batches.move(field.lab, "study", number, ["confirmed"], BatchState.SENDING)
    assert "may have been paid, so do not pay it" in page.open(batch).text
    assert "was sent to Prolific, and may have been paid" in page.open("/admin/studies/study").text
