"""The bill, batches, and comparing with Prolific."""

from flask import Response, flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from cuewave.conduct.payments import batches, pay_corrections, pay_doubts, platform_records
from cuewave.conduct.payments.ledger import KINDS
from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.conduct.prolific import reconciliation
from cuewave.core.words import count_of
from cuewave.dashboard.bill import bill
from cuewave.dashboard.view import View
from cuewave.errors import Refusal
from cuewave.operations.restoring import release_restored
from cuewave.platforms.links import PLATFORMS
from cuewave.platforms.prolific import Prolific
from cuewave.store.payments import APPROVAL, BONUS, Batch
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import study_page, typed_number, typed_wave, uploaded, viewing

_BATCH = "/studies/<name>/batches/<int(max=1000000000):number>"
_UNPAID = ("confirmed", "listed")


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
            **(_to_decide(view) if view.is_real else {}),
        )


def _to_decide(view: View) -> dict[str, object]:
    unverified = pay_corrections.unverified(view.tx, view.study)
    return {
        "doubts": pay_doubts.about_people(view.tx, view.study, view.file),
        "doubtful_batches": pay_doubts.about_batches(view.tx, view.study),
        "compared": platform_records.last_compared(view.tx, view.study),
        "unverified": [row for _, row in unverified],
        "can_verify": any(account.platform != Prolific.name for account, _ in unverified),
    }


@blueprint.post("/studies/<name>/payments")
def reconcile(name: str) -> str:
    wave, upload = typed_wave(name), uploaded()
    findings: reconciliation.Findings | None
    if upload:
        fresh = "fresh" in request.form
        findings = reconciliation.reconcile_file(g.lab, name, wave, *upload, fresh=fresh)
    elif not (findings := reconciliation.reconcile_by_api(g.lab, name, wave)):
        raise Refusal("Choose the CSV file that Prolific exports for that wave's study.")
    return payments(name, findings)


@blueprint.post("/studies/<name>/payments/release")
def release_after_restore(name: str) -> ResponseReturnValue:
    if "checked" not in request.form:
        raise Refusal("Tick the box once you have checked the platform's records.")
    if kept := release_restored(g.lab, name, nobody_lost="nobody_lost" in request.form):
        return back(
            f"Released, except for {count_of(kept, 'amount', 'amounts')} that Prolific may have "
            "paid since the backup. Decide about each on that person's page."
        )
    return back("The restore no longer holds those amounts.")


@blueprint.post("/studies/<name>/payments/verify")
def verify_ids(name: str) -> ResponseReturnValue:
    count = platform_records.verify_ids(g.lab, name, request.form["ids"])
    return back(f"Verified {count_of(count, 'ID', 'IDs')}.")


@blueprint.post("/studies/<name>/payments/unverified")
def decide_unverified(name: str) -> ResponseReturnValue:
    release = _chose("release", "write-off")
    count = pay_corrections.decide_unverified(g.lab, name, release=release)
    return back(f"{'Released' if release else 'Wrote off'} {count_of(count, 'amount', 'amounts')}.")


@blueprint.post("/studies/<name>/payments/dismiss")
def dismiss_doubt(name: str) -> ResponseReturnValue:
    kind, subject = request.form["kind"], request.form["subject"]
    pay_doubts.dismiss(g.lab, name, kind, subject, typed_wave(name))
    return back("It is off the list.")


@blueprint.post("/studies/<name>/payments/stopped")
def credit_stopped_people(name: str) -> ResponseReturnValue:
    count = pay_doubts.credit_stopped_people(g.lab, name)
    return back(f"{count_of(count, 'person has', 'people have')} been credited their share.")


def _chose(this: str, other: str) -> bool:
    if (action := request.form["action"]) not in (this, other):
        raise Refusal("That is not one of the choices.")
    return action == this


def _group(name: str) -> batches.Group:
    platform, route = request.values["platform"], request.values["route"]
    if platform not in PLATFORMS or route not in (APPROVAL, BONUS):
        raise Refusal("That is not a kind of batch.")
    return batches.Group(typed_wave(name), platform, route)


@blueprint.post("/studies/<name>/batches/review")
def check_before_review(name: str) -> ResponseReturnValue:
    group = _group(name)
    if trouble := batches.prepare_review(g.lab, name, group):
        flash(f"{trouble} This rests on what Prolific last said. You can pay it by hand.", "late")
    return redirect(url_for(".review", name=name, **vars(group)), 303)


@blueprint.get("/studies/<name>/batches/review")
def review(name: str) -> str:
    group = _group(name)
    with viewing(name, "real") as view:
        proposal = batches.propose(g.lab, view.tx, view.study, group)
        return study_page(
            "review",
            view,
            group=group,
            proposal=proposal,
            platform=PLATFORMS[group.platform],
            compared_at=platform_records.last_compared(view.tx, view.study).get(group.wave),
        )


@blueprint.post("/studies/<name>/batches")
def confirm_batch(name: str) -> ResponseReturnValue:
    number = batches.confirm(g.lab, name, _group(name), int(typed_number("total", 0, 10**12)))
    return redirect(url_for(".batch", name=name, number=number), 303)


@blueprint.get(_BATCH)
def batch(name: str, number: int) -> str:
    with viewing(name, "real") as view:
        found = batches.find_batch(view.tx, view.study, number)
        state = batches.state_of(found, view.now)
        published = prolific_account.published_waves(view.tx, view.study.id)
        return study_page(
            "batch",
            view,
            batch=found,
            state=state,
            payees=batches.payees(view.tx, found),
            platform=PLATFORMS[found.platform],
            by_api=found.wave in published and found.platform == Prolific.name,
            may_yet_show=batches.may_yet_show(found, view.now),
            objections=batches.objections(view.tx, found) if state in _UNPAID else {},
            not_shown=batches.not_shown(view.tx, found),
            stays_paid=batches.why_it_stays_paid(view.tx, view.study, found),
            in_doubt=any(e.batch is found for e in pay_doubts.about_batches(view.tx, view.study)),
        )


@blueprint.post(f"{_BATCH}/list")
def batch_list(name: str, number: int) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={name}-batch-{number}.csv"}
    return Response(batches.take_list(g.lab, name, number), mimetype="text/csv", headers=headers)


@blueprint.post(f"{_BATCH}/pay")
def pay_batch(name: str, number: int) -> ResponseReturnValue:
    prolific_payments.pay(g.lab, name, number)
    return back("Prolific has accepted the payment. It counts as paid once its records show it.")


@blueprint.post(f"{_BATCH}/settle")
def settle_batch(name: str, number: int) -> ResponseReturnValue:
    if prolific_payments.settle(g.lab, name, number) in ("accepted", "unknown"):
        flash("Prolific's records do not settle it yet. Payments can take an hour to show.", "late")
    return back()


@blueprint.post(f"{_BATCH}/paid")
def mark_paid(name: str, number: int) -> ResponseReturnValue:
    batches.mark_paid(g.lab, name, number)
    return back("Marked as paid.")


@blueprint.post(f"{_BATCH}/unmark")
def unmark_paid(name: str, number: int) -> ResponseReturnValue:
    batches.unmark_paid(g.lab, name, number)
    return back("The batch is no longer marked as paid.")


@blueprint.post(f"{_BATCH}/unseen")
def decide_unseen(name: str, number: int) -> ResponseReturnValue:
    paid = _chose("paid", "owed")
    batches.decide_unseen(g.lab, name, number, paid=paid)
    return back("It stays paid." if paid else "Those amounts are owed again.")


@blueprint.post(f"{_BATCH}/unpaid")
def mark_unpaid(name: str, number: int) -> ResponseReturnValue:
    if "checked" not in request.form:
        raise Refusal("Tick the box once you are sure that none of this batch was paid.")
    batches.mark_unpaid(g.lab, name, number)
    return back("The batch is cancelled, and its amounts are owed again.")
