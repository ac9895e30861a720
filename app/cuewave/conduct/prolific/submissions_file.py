"""The CSV that Prolific exports for a study: reading it, and telling which wave it is of."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import select

from cuewave.conduct.studies.codes import shared_code
from cuewave.core.identifiers import matching_form
from cuewave.errors import Refusal
from cuewave.platforms.base import is_id
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.submissions import Submission, plain_status
from cuewave.store.database import Transaction
from cuewave.store.people import Identity, submission_id
from cuewave.store.sessions import Session
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


def read_submissions(content: bytes, name: str) -> list[Submission]:
    """From the file that Prolific exports for a study."""
    from cuewave.core.csvfile import read_table  # It brings pandas, which serving does without.

    aliases = {"submission_id": ["session_id"], "completion_code": ["entered_code", "study_code"]}
    optional = list(aliases)
    sheet = read_table(content, ["participant_id", "status"], optional, aliases=aliases, name=name)
    if sheet.frame.empty:
        raise Refusal(f"{name} lists no submissions.")
    spoilt = ~sheet.text("participant_id").map(is_id).astype(bool)
    sheet.refuse_where(spoilt, "participant_id", "which is not an ID: use the file as exported")
    extra = sheet.frame.reindex(columns=optional).astype(object).fillna("")
    has_codes = "completion_code" in sheet
    rows = zip(sheet.text("participant_id"), sheet.text("status"), extra.to_numpy(), strict=True)
    return [
        Submission(number or None, who, plain_status(status), code or ("" if has_codes else None))
        for who, status, (number, code) in rows
    ]


def of_wave(
    tx: Transaction, study: Study, file: StudyFile, wave: int, submissions: Sequence[Submission]
) -> list[Submission]:
    """Another wave's or study's file has the same people, and would mark the wrong visit paid.
    Anyone can enter an old code, so codes count only where there are no submission IDs to go by."""
    waves_by_link: dict[str, set[int]] = defaultdict(set)
    came_with_a_link = set()
    links = (
        select(Identity.match, Identity.submissions, Session.id, Session.wave)
        .join(Session, Session.participant_id == Identity.participant_id)
        .where(Identity.study_id == study.id, Identity.platform == Prolific.name)
    )
    for match, by_session, session_id, position in tx.execute(links):
        if link := submission_id(by_session, session_id):
            waves_by_link[matching_form(link)].add(position)
            if position == wave:
                came_with_a_link.add(match)

    def waves_of(submission: Submission) -> set[int]:
        return waves_by_link.get(matching_form(submission.id or ""), set())

    votes = Counter(position for each in submissions for position in waves_of(each))
    people = {matching_form(each.participant_id) for each in submissions if each.id}
    if not votes and people.isdisjoint(came_with_a_link):
        entered = Counter(each.code.upper() for each in submissions if each.code)
        for position, planned in enumerate(file.waves, 1):
            votes[position] = entered[(shared_code(study, planned, "finished") or "").upper()]
    most = max(votes.values(), default=0)
    days = [file.wave(position).day for position in sorted(votes) if votes[position] == most]
    day, advice = file.wave(wave).day, "Export that wave's study on Prolific, with all its columns."
    if not most:
        raise Refusal(
            f"No submission ID or completion code shows this file to be day {day}'s. {advice}"
        )
    if len(days) > 1:
        raise Refusal(f"This file fits day {days[0]} as well as day {days[1]}. {advice}")
    if days != [day]:
        raise Refusal(f"These are the submissions of day {days[0]}. Choose that wave.")
    return [each for each in submissions if wave in waves_of(each) or not waves_of(each)]
