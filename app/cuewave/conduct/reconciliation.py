"""Comparing one wave's sessions with Prolific's submissions, and holding what can't be paid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import select

from cuewave.conduct import audit, prolific_account
from cuewave.conduct.codes import shared_code
from cuewave.conduct.identities import arrival_of
from cuewave.conduct.lab import Lab
from cuewave.conduct.ledger import APPROVAL
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.platforms.base import matching_form
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import Submission, plain_status
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Identity, Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import Study

_SUBMITTED = ("AWAITING REVIEW", "APPROVED")


@dataclass(frozen=True)
class Mismatch:
    platform_id: str
    subject: str | None
    status: str


@dataclass
class Findings:
    agreed: int = 0
    without_data: list[Mismatch] = field(default_factory=list)
    not_submitted: list[Mismatch] = field(default_factory=list)
    """They finished here, but timed out, returned or have not submitted."""
    wrong_code: list[Mismatch] = field(default_factory=list)
    unknown: list[Mismatch] = field(default_factory=list)


def read_submissions(content: bytes, name: str) -> list[Submission]:
    """From the file that Prolific exports for a study."""
    from cuewave.csvfile import read_table  # It brings pandas, which serving does without.

    aliases = {"submission_id": ["session_id"], "completion_code": ["entered_code", "study_code"]}
    optional = list(aliases)
    sheet = read_table(content, ["participant_id", "status"], optional, aliases=aliases, name=name)
    extra = sheet.frame.reindex(columns=optional).astype(object).fillna("")
    has_codes = "completion_code" in sheet
    return [
        Submission(number or None, who, plain_status(status), code or ("" if has_codes else None))
        for who, status, (number, code) in zip(
            sheet.text("participant_id"),
            sheet.text("status"),
            extra.itertuples(index=False),
            strict=True,
        )
    ]


def reconcile_by_api(lab: Lab, name: str, wave: int) -> Findings | None:
    """None if this wave has no study of ours on Prolific."""
    with lab.db.read() as tx:
        remote = prolific_account.remote_wave(tx, find_study(tx, name).id, wave)
    if not (remote and remote.remote_id):
        return None
    with prolific_account.client(lab, remote.study_id) as api:
        submissions = api.submissions(remote.remote_id)
    return reconcile(lab, name, wave, submissions)


def reconcile(lab: Lab, name: str, wave: int, submissions: Sequence[Submission]) -> Findings:
    # Of one person's several submissions, the one that can be paid speaks for them.
    ranked = sorted(submissions, key=lambda each: each.status in _SUBMITTED)
    theirs = {matching_form(each.participant_id): each for each in ranked}
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        file = lab.file(tx, study)
        ours = tx.execute(
            select(Identity, Session, Participant.subject)
            .join(Participant, Participant.id == Identity.participant_id)
            .join(Session, Session.participant_id == Participant.id)
            .where(Identity.study_id == study.id, Identity.platform == Prolific.name)
        ).all()
        _check_wave(wave, submissions, [(identity, session) for identity, session, _ in ours])
        findings = Findings()
        code = shared_code(study, file.wave(wave), "finished") or ""
        here = [(who, session, subject) for who, session, subject in ours if session.wave == wave]
        finished = {who.match for who, session, _ in here if session.status == "finished"}
        for who, subject in {who: subject for who, _, subject in here}.items():
            _compare(findings, who, subject, who.match in finished, theirs.get(who.match), code)
        seen = {who.match for who, _, _ in here}
        findings.without_data += [
            Mismatch(each.participant_id, None, each.status)
            for match, each in theirs.items()
            if match not in seen and each.status in _SUBMITTED
        ]
        _update_ledger(tx, study, wave, theirs)
        audit.record(lab, tx, "compared with Prolific", study, f"day {file.wave(wave).day}")
        return findings


def _check_wave(
    wave: int, submissions: Sequence[Submission], ours: Sequence[tuple[Identity, Session]]
) -> None:
    """Another wave's list has the same people, and would mark the wrong visit as paid."""
    listed = {matching_form(each.id) for each in submissions if each.id}
    matched = [s for who, s in ours if matching_form(arrival_of(who, s).submission or "") in listed]
    if matched and not any(session.wave == wave for session in matched):
        raise Refusal(f"These are the submissions of day {matched[0].day}. Choose that wave.")


def _compare(
    findings: Findings,
    who: Identity,
    subject: str,
    finished: bool,
    submission: Submission | None,
    code: str,
) -> None:
    mismatch = Mismatch(who.platform_id, subject, submission.status if submission else "")
    if submission is None:
        findings.unknown.append(mismatch)
    elif finished != (submission.status in _SUBMITTED):
        (findings.not_submitted if finished else findings.without_data).append(mismatch)
    elif finished and submission.code is not None and submission.code.upper() != code.upper():
        findings.wrong_code.append(mismatch)
    else:
        findings.agreed += 1


def _update_ledger(
    tx: Transaction, study: Study, wave: int, theirs: Mapping[str, Submission]
) -> None:
    query = (
        select(LedgerRow, Identity.match)
        .join(Identity, Identity.participant_id == LedgerRow.participant_id)
        .where(LedgerRow.study_id == study.id, LedgerRow.wave == wave)
        .where(Identity.platform == Prolific.name)
        .where(
            (LedgerRow.state == "owed") | ((LedgerRow.state == "held") & LedgerRow.held_by_platform)
        )
        .with_for_update(of=LedgerRow)
    )
    for row, match in tx.execute(query):
        status = theirs[match].status if match in theirs else None
        if row.kind == "base" and status in _SUBMITTED:
            # Prolific will pay this itself, so it must not go as a bonus too.
            row.route = APPROVAL
        if status is None:
            state, note = "held", "Prolific does not know this ID in this wave"
        elif row.route != APPROVAL or status == "AWAITING REVIEW":
            state, note = "owed", "" if row.held_by_platform else row.note
        elif status == "APPROVED":
            state, note = "paid", "Approved on Prolific"
        else:
            state, note = "held", f"The submission is {status.lower()}, so it can't be approved"
        row.state, row.note, row.held_by_platform = state, note, state == "held"
