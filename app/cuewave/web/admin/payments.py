"""The bill, batches, and comparing with Prolific."""

from flask import Response, flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from cuewave.conduct import batches, prolific_account, prolific_payments, reconciliation
from cuewave.conduct.ledger import APPROVAL, BONUS, KINDS
from cuewave.conduct.payable import MAY_BE_PAID
from cuewave.conduct.restoring import release_restored
from cuewave.errors import Refusal
from cuewave.overview.bill import bill
from cuewave.platforms.links import PLATFORMS
from cuewave.platforms.prolific import Prolific
from cuewave.store.payments import Batch
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import study_page, typed_number, typed_wave, uploaded, viewing

_BATCH = "/studies/<name>/batches/<int(max=1000000000):number>"


@blueprint.get("/studies/<name>/payments")
def payments(name: str, findings: reconciliation.Findings | None = None) -> str:
    with viewing(name, "real" if findings else None) as view:
        made = select(Batch).filter_by(study_id=view.study.id).order_by(Batch.id.desc())
        return study_page(
            "payments",
            view,
            bill=bill(view),
            waiting=batches.waiting(view.tx, view.study, view.now),
            batches=[(each, batches.state_of(each, view.now)) for each in view.tx.scalars(made)],
            linked=prolific_account.published_waves(view.tx, view.study.id),
            findings=findings,
            kinds=KINDS,
            platforms=PLATFORMS,
            may_be_paid=MAY_BE_PAID,
        )


@blueprint.post("/studies/<name>/payments")
def reconcile(name: str) -> str:
    wave, upload = typed_wave(name), uploaded()
    findings: reconciliation.Findings | None
    if upload:
        findings = reconciliation.reconcile_file(g.lab, name, wave, *upload)
    elif not (findings := reconciliation.reconcile_by_api(g.lab, name, wave)):
        raise Refusal("Choose the CSV file that Prolific exports for that wave's study.")
    return payments(name, findings)


@blueprint.post("/studies/<name>/payments/release")
def release_after_restore(name: str) -> ResponseReturnValue:
    if "checked" not in request.form:
        raise Refusal("Tick the box once you have checked the platform's records.")
    release_restored(g.lab, name)
    return back("Those amounts are owed again.")


def _group(name: str) -> batches.Group:
    platform, route = request.values["platform"], request.values["route"]
    if platform not in PLATFORMS or route not in (APPROVAL, BONUS):
        raise Refusal("That is not a kind of batch.")
    return batches.Group(typed_wave(name), platform, route)


@blueprint.post("/studies/<name>/batches/review")
def check_before_review(name: str) -> ResponseReturnValue:
    """Where we can ask Prolific, whoever it does not know is held back before the total shows."""
    group = _group(name)
    if group.platform == Prolific.name:
        reconciliation.reconcile_by_api(g.lab, name, group.wave)
    return redirect(url_for(".review", name=name, **vars(group)), 303)


@blueprint.get("/studies/<name>/batches/review")
def review(name: str) -> str:
    group = _group(name)
    with viewing(name, "real") as view:
        proposal = batches.propose(g.lab, view.tx, view.study, group)
        published = prolific_account.published_waves(view.tx, view.study.id)
        return study_page(
            "review",
            view,
            group=group,
            proposal=proposal,
            platform=PLATFORMS[group.platform],
            unchecked=group.platform == Prolific.name and group.wave not in published,
        )


@blueprint.post("/studies/<name>/batches")
def confirm_batch(name: str) -> ResponseReturnValue:
    number = batches.confirm(g.lab, name, _group(name), int(typed_number("total", 0, 10**12)))
    return redirect(url_for(".batch", name=name, number=number), 303)


@blueprint.get(_BATCH)
def batch(name: str, number: int) -> str:
    with viewing(name, "real") as view:
        found = batches.find_batch(view.tx, view.study, number)
        published = prolific_account.published_waves(view.tx, view.study.id)
        return study_page(
            "batch",
            view,
            batch=found,
            state=batches.state_of(found, view.now),
            payees=batches.payees(view.tx, found),
            platform=PLATFORMS[found.platform],
            by_api=found.wave in published and found.platform == Prolific.name,
            may_yet_show=batches.may_yet_show(found, view.now),
        )


@blueprint.post(f"{_BATCH}/list")
def batch_list(name: str, number: int) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={name}-batch-{number}.csv"}
    return Response(batches.take_list(g.lab, name, number), mimetype="text/csv", headers=headers)


@blueprint.post(f"{_BATCH}/pay")
def pay_batch(name: str, number: int) -> ResponseReturnValue:
    prolific_payments.pay(g.lab, name, number)
    return back("Prolific has accepted the payment. It moves the money over the next minutes.")


@blueprint.post(f"{_BATCH}/settle")
def settle_batch(name: str, number: int) -> ResponseReturnValue:
    if prolific_payments.settle(g.lab, name, number) == "unknown":
        flash("Prolific's records do not settle it yet. Payments can take an hour to show.", "late")
    return back()


@blueprint.post(f"{_BATCH}/paid")
def mark_paid(name: str, number: int) -> ResponseReturnValue:
    batches.mark_paid(g.lab, name, number)
    return back("Marked as paid.")


@blueprint.post(f"{_BATCH}/unpaid")
def mark_unpaid(name: str, number: int) -> ResponseReturnValue:
    if "checked" not in request.form:
        raise Refusal("Tick the box once you are sure that none of this batch was paid.")
    batches.mark_unpaid(g.lab, name, number)
    return back("The batch is cancelled, and its amounts are owed again.")
