"""Comparing one wave's sessions with Prolific's submissions, and holding what can't be paid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import select

from cuewave.conduct import audit, prolific_account
from cuewave.conduct.codes import shared_code
from cuewave.conduct.identities import arrival_of
from cuewave.conduct.lab import Lab
from cuewave.conduct.ledger import APPROVAL
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.identifiers import matching_form
from cuewave.platforms.base import is_id
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import Submission, by_person, plain_status
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Identity, Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

# By then a submission has been made or has timed out.
_RECHECK_FOR = timedelta(days=2)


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
    if sheet.frame.empty:
        raise Refusal(f"{name} lists no submissions.")
    spoilt = ~sheet.text("participant_id").map(is_id).astype(bool)
    sheet.refuse_where(spoilt, "participant_id", "which is not an ID: use the file as exported")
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


def _fetch(lab: Lab, name: str, wave: int) -> list[Submission] | None:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        remote = prolific_account.published_waves(tx, study.id).get(wave)
    if remote is None:
        return None
    with prolific_account.client(lab, study.id) as api:
        return api.submissions(remote.study_id)


def reconcile_by_api(lab: Lab, name: str, wave: int) -> Findings | None:
    """None if this wave has no study of ours on Prolific."""
    submissions = _fetch(lab, name, wave)
    return None if submissions is None else _reconcile(lab, name, wave, submissions)


def reconcile_file(lab: Lab, name: str, wave: int, content: bytes, file_name: str) -> Findings:
    submissions = read_submissions(content, file_name)
    with lab.db.read() as tx:
        study = find_study(tx, name)
        _check_wave(tx, study, lab.file(tx, study), wave, submissions)
    return _reconcile(lab, name, wave, submissions)


def recheck_holds(lab: Lab, study: Study) -> None:
    """Someone who was held between our last page and Prolific's is released with no chore."""
    with lab.db.read() as tx:
        held = select(LedgerRow.wave).filter_by(study_id=study.id, state="held")
        held = held.where(LedgerRow.held_by_platform)
        recent = held.where(LedgerRow.created_at > lab.clock() - _RECHECK_FOR)
        waves = tx.scalars(recent.distinct()).all()
    for wave in waves:
        if (submissions := _fetch(lab, study.name, wave)) is not None:
            with lab.db.write() as tx:
                locked = find_study(tx, study.name, lock=True)
                _update_ledger(tx, locked, wave, by_person(submissions))


def _sessions(tx: Transaction, study: Study, wave: int) -> list[tuple[Identity, Session, str]]:
    query = (
        select(Identity, Session, Participant.subject)
        .join(Participant, Participant.id == Identity.participant_id)
        .join(Session, Session.participant_id == Participant.id)
        .where(Identity.study_id == study.id, Identity.platform == Prolific.name)
        .where(Session.wave == wave)
        .order_by(Session.id)
    )
    return [(who, session, subject) for who, session, subject in tx.execute(query)]


def _reconcile(lab: Lab, name: str, wave: int, submissions: Sequence[Submission]) -> Findings:
    theirs = by_person(submissions)
    with lab.db.read() as tx:
        study = find_study(tx, name)
        planned, ours = lab.file(tx, study).wave(wave), _sessions(tx, study, wave)
    findings, code = Findings(), shared_code(study, planned, "finished") or ""
    finished = {who.match for who, session, _ in ours if session.status == "finished"}
    people = {who.match: (who, subject) for who, _, subject in ours}
    for match, (who, subject) in people.items():
        _compare(findings, who, subject, match in finished, theirs.get(match), code)
    findings.without_data += [
        Mismatch(each.participant_id, None, each.status)
        for match, each in theirs.items()
        if match not in people and each.is_submitted
    ]
    with lab.db.write() as tx:
        _update_ledger(tx, find_study(tx, name, lock=True), wave, theirs)
        audit.record(lab, tx, "compared with Prolific", study, f"day {planned.day}")
    return findings


def _check_wave(
    tx: Transaction, study: Study, file: StudyFile, wave: int, submissions: Sequence[Submission]
) -> None:
    """Another wave's or study's file has the same people, and would mark the wrong visit paid."""
    listed = {matching_form(each.id) for each in submissions if each.id}
    entered = {each.code.upper() for each in submissions if each.code}

    def fits(position: int) -> bool:
        code = shared_code(study, file.wave(position), "finished") or ""
        links = (arrival_of(who, session) for who, session, _ in _sessions(tx, study, position))
        return code.upper() in entered or any(
            matching_form(link.submission or "") in listed for link in links
        )

    if fits(wave):
        return
    for position, other in enumerate(file.waves, 1):
        if position != wave and fits(position):
            raise Refusal(f"These are the submissions of day {other.day}. Choose that wave.")
    raise Refusal(
        f"No submission ID or completion code in this file is one of day {file.wave(wave).day}'s. "
        "Export it from that wave's study on Prolific, with all of its columns."
    )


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
    elif finished != submission.is_submitted:
        (findings.not_submitted if finished else findings.without_data).append(mismatch)
    elif finished and submission.code is not None and submission.code.upper() != code.upper():
        findings.wrong_code.append(mismatch)
    else:
        findings.agreed += 1


def obstacle(row: LedgerRow, submission: Submission | None) -> str:
    """Why an amount can't be paid by its route, or nothing if it can."""
    if submission is None:
        return "Prolific does not know this ID in this wave"
    if row.route == APPROVAL:
        if not submission.is_submitted:
            return f"The submission is {submission.status.lower()}, so it can't be approved"
    elif row.kind in ("base", "partial") and submission.is_submitted:
        return "Their submission pays the base pay, so a bonus would pay it twice"
    elif row.kind == "base" and submission.status in ("ACTIVE", "RESERVED"):
        return "They can still submit, which would pay the base pay twice"
    return ""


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
    for row, match in tx.execute(query).all():
        submission = theirs.get(match)
        if row.kind == "base" and submission and submission.is_submitted:
            # Prolific will pay this itself, so it must not go as a bonus too.
            row.route = APPROVAL
        if why := obstacle(row, submission):
            row.state, row.note = "held", why
        elif row.route == APPROVAL and submission and submission.is_approved:
            row.state, row.note = "paid", "Approved on Prolific"
        elif row.held_by_platform:
            row.state, row.note = "owed", ""
        row.held_by_platform = bool(why)
