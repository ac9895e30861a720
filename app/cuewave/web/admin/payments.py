"""The bill, batches, and comparing with Prolific."""

from typing import Annotated, Literal

from flask import flash, g, redirect, url_for
from werkzeug import Response

from cuewave.conduct.payments import batches, corrections, doubts, proposals, records
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.conduct.prolific import reconciliation
from cuewave.core.words import count_of
from cuewave.dashboard.payments import BatchDetails, Payments
from cuewave.errors import Refusal
from cuewave.operations.restoring import release_restored
from cuewave.platforms.links import PLATFORMS
from cuewave.store.states import BatchState, DoubtKind, PayRoute
from cuewave.web.admin import posted
from cuewave.web.admin.fields import Ticked, Wave, between, otherwise, with_fields
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, csv_download, study_page, viewing

_BATCH = "/studies/<name>/batches/<int(max=1000000000):number>"
_CHOICE = otherwise("That is not one of the choices.")
Checked = Annotated[Ticked, otherwise("Tick the box once you have checked the platform's records.")]
Sure = Annotated[
    Ticked, otherwise("Tick the box once you are sure that none of this batch was paid.")
]


@blueprint.get("/studies/<name>/payments")
def payments(name: str, findings: reconciliation.Findings | None = None) -> str:
    with viewing(name, "real" if findings else None) as view:
        return study_page("payments", view, findings=findings, **vars(Payments(view)))


@blueprint.post("/studies/<name>/payments")
def reconcile(name: str, *, wave: Wave, fresh: Ticked = False) -> str:
    findings: reconciliation.Findings | None
    if upload := posted.files().get("file"):
        findings = reconciliation.reconcile_file(g.lab, name, wave, *upload, fresh=fresh)
    elif not (findings := reconciliation.reconcile_by_api(g.lab, name, wave)):
        raise Refusal("Choose the CSV file that Prolific exports for that wave's study.")
    return payments(name, findings)


@blueprint.post("/studies/<name>/payments/release")
def release_after_restore(name: str, *, checked: Checked, nobody_lost: Ticked = False) -> Response:
    if kept := release_restored(g.lab, name, nobody_lost=nobody_lost):
        return back(
            f"Released, except for {count_of(kept, 'amount', 'amounts')} that Prolific may have "
            "paid since the backup. Decide about each on that person's page."
        )
    return back("The restore no longer holds those amounts.")


@blueprint.post("/studies/<name>/payments/verify")
def verify_ids(name: str, *, ids: str) -> Response:
    count = records.verify_ids(g.lab, name, ids)
    return back(f"Verified {count_of(count, 'ID', 'IDs')}.")


@blueprint.post("/studies/<name>/payments/unverified")
def decide_unverified(
    name: str, *, action: Annotated[Literal["release", "write-off"], _CHOICE]
) -> Response:
    release = action == "release"
    count = corrections.decide_unverified(g.lab, name, release=release)
    return back(f"{'Released' if release else 'Wrote off'} {count_of(count, 'amount', 'amounts')}.")


@blueprint.post("/studies/<name>/payments/dismiss")
def dismiss_doubt(name: str, *, kind: DoubtKind, subject: str, wave: Wave) -> Response:
    doubts.dismiss(g.lab, name, kind, subject, wave)
    return back("It is off the list.")


@blueprint.post("/studies/<name>/payments/stopped")
def credit_stopped_people(name: str) -> Response:
    count = doubts.credit_stopped_people(g.lab, name)
    return back(f"{count_of(count, 'person has', 'people have')} been credited their share.")


@with_fields
def _group(*, platform: str, route: str, wave: Wave) -> proposals.Group:
    if platform not in PLATFORMS or route not in (PayRoute.APPROVAL, PayRoute.BONUS):
        raise Refusal("That is not a kind of batch.")
    return proposals.Group(wave, platform, PayRoute(route))


@blueprint.post("/studies/<name>/batches/review")
def check_before_review(name: str) -> Response:
    group = _group()
    if trouble := proposals.prepare_review(g.lab, name, group):
        flash(f"{trouble} This rests on what Prolific last said. You can pay it by hand.", "late")
    return redirect(url_for(".review", name=name, **vars(group)), 303)


@blueprint.get("/studies/<name>/batches/review")
def review(name: str) -> str:
    group = _group()
    with viewing(name, "real") as view:
        return study_page(
            "review",
            view,
            group=group,
            proposal=proposals.propose(g.lab, view.tx, view.study, group),
            platform=PLATFORMS[group.platform],
            compared_at=records.last_compared(view.tx, view.study).get(group.wave),
        )


@blueprint.post("/studies/<name>/batches")
def confirm_batch(name: str, *, total: Annotated[int, between(0, 10**12)]) -> Response:
    number = proposals.confirm(g.lab, name, _group(), total)
    return redirect(url_for(".batch", name=name, number=number), 303)


@blueprint.get(_BATCH)
def batch(name: str, number: int) -> str:
    with viewing(name, "real") as view:
        return study_page("batch", view, **vars(BatchDetails(view, number)))


@blueprint.post(f"{_BATCH}/list")
def batch_list(name: str, number: int) -> Response:
    return csv_download(f"{name}-batch-{number}", batches.take_list(g.lab, name, number))


@blueprint.post(f"{_BATCH}/pay")
def pay_batch(name: str, number: int) -> Response:
    prolific_payments.pay(g.lab, name, number)
    return back("Prolific has accepted the payment. It counts as paid once its records show it.")


@blueprint.post(f"{_BATCH}/settle")
def settle_batch(name: str, number: int) -> Response:
    if prolific_payments.settle(g.lab, name, number) in (BatchState.ACCEPTED, BatchState.UNKNOWN):
        flash("Prolific's records do not settle it yet. Payments can take an hour to show.", "late")
    return back()


@blueprint.post(f"{_BATCH}/paid")
def mark_paid(name: str, number: int) -> Response:
    batches.mark_paid(g.lab, name, number)
    return back("Marked as paid.")


@blueprint.post(f"{_BATCH}/unmark")
def unmark_paid(name: str, number: int) -> Response:
    batches.unmark_paid(g.lab, name, number)
    return back("The batch is no longer marked as paid.")


@blueprint.post(f"{_BATCH}/unseen")
def decide_unseen(
    name: str, number: int, *, action: Annotated[Literal["paid", "owed"], _CHOICE]
) -> Response:
    batches.decide_unseen(g.lab, name, number, paid=action == "paid")
    return back("It stays paid." if action == "paid" else "Those amounts are owed again.")


@blueprint.post(f"{_BATCH}/unpaid")
def mark_unpaid(name: str, number: int, *, checked: Sure) -> Response:
    batches.mark_unpaid(g.lab, name, number)
    return back("The batch is cancelled, and its amounts are owed again.")
