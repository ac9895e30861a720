"""A study's versions, and what differs between any two."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from cuewave.conduct.amendments import differences, history
from cuewave.conduct.amendments.proposing import PROPOSED
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import CREATED, SAVED, find_study, study_text
from cuewave.conduct.studies.versions import file_digests, lacks_its_files
from cuewave.core.words import count_of
from cuewave.parts.custom.pins import is_copy
from cuewave.store.access import AuditEntry
from cuewave.store.database import Transaction
from cuewave.store.studies import Study, StudyVersion
from cuewave.study.folder import STUDY_FILE
from cuewave.study.setting_changes import SettingChange, setting_changes

_MOST_NAMED = 3


@dataclass(frozen=True)
class Listed:
    number: int
    saved_at: datetime
    saved_by: str
    standing: str
    """Such as "launched" or "amendment 2". Empty for most."""
    follows: int | None
    """The version that was in force when it was saved."""
    summary: str


def list_versions(lab: Lab, name: str, numbers: range | None = None) -> list[Listed]:
    """The latest first."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        query = select(StudyVersion.number, StudyVersion.created_at).filter_by(study_id=study.id)
        saved = dict(tx.execute(query.order_by(StudyVersion.number.desc())).all())
        proposals, entries = history.never_in_force(tx, study), _audit_entries(tx, study)
        standings, listed = list(_standings(tx, study)), []
        for number in (each for each in saved if numbers is None or each in numbers):
            follows = next((n for n in range(number - 1, 0, -1) if n not in proposals), None)
            actor, detail = entries.get(number, ("", ""))
            summary = _summary(lab, tx, study, follows, number) if follows else "Created"
            if source := re.search(r"brings back (version \d+)\)?$", detail):
                summary = f"Brings back {source[1]}: {summary}"
            elif not follows:
                summary = f"{summary} {detail}".strip()
            standing = ", ".join(word for each, word in standings if each == number)
            listed.append(Listed(number, saved[number], actor, standing, follows, summary))
    return listed


def _audit_entries(tx: Transaction, study: Study) -> dict[int, tuple[str, str]]:
    """Who saved each version, and the entry's detail."""
    query = select(AuditEntry.action, AuditEntry.actor, AuditEntry.detail)
    query = query.filter_by(study=study.name)
    found = {}
    actions = (CREATED, SAVED, PROPOSED)
    for action, actor, detail in tx.execute(query.where(AuditEntry.action.in_(actions))):
        if number := re.match(r"version (\d+)", "version 1" if action == CREATED else detail):
            found[int(number[1])] = actor, detail
    return found


def _standings(tx: Transaction, study: Study) -> Iterator[tuple[int | None, str]]:
    yield study.version, "present"
    yield study.launched_version, "launched"
    for number, amendment in enumerate(history.made(tx, study.id), 1):
        yield amendment.version, f"amendment {number}"
    waiting = history.proposed(tx, study)
    for version in history.never_in_force(tx, study):
        yield version, "proposed" if waiting and waiting.version == version else "dropped proposal"


def _summary(lab: Lab, tx: Transaction, study: Study, old: int, new: int) -> str:
    changes = setting_changes(study_text(tx, study, old), study_text(tx, study, new))
    named = [change.where[:80] for change in changes[:_MOST_NAMED]]
    if more := changes[_MOST_NAMED:]:
        named.append(count_of(len(more), "other setting", "other settings"))
    differing = file_digests(tx, study, old).items() ^ file_digests(tx, study, new).items()
    paths = {path for path, _ in differing if not is_copy(path)}
    if paths and not any(lacks_its_files(lab, tx, study, each) for each in (old, new)):
        named.append(count_of(len(paths), "file", "files"))
    return "; ".join(named) or "No setting changed"


@dataclass(frozen=True)
class Comparison:
    old: int
    new: int
    settings: list[SettingChange]
    files: list[differences.FileDifference]
    """The study file first, if it differs."""
    note: str

    def lines(self) -> Iterator[str]:
        """For a terminal."""
        yield f"From version {self.old} to version {self.new}:"
        for file in self.files:
            yield from file.for_a_terminal()
        yield from filter(None, [self.note or "Nothing differs." * (not self.files)])


def compare(lab: Lab, name: str, old: int | None, new: int | None) -> Comparison:
    """Unless given, `new` is the present version, and `old` the one in force before `new`."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        new = new or study.version
        after, proposals = study_text(tx, study, new), history.never_in_force(tx, study)
        old = old or next((n for n in range(new - 1, 0, -1) if n not in proposals), new)
        settings = setting_changes(study_text(tx, study, old), after)
        files, note = list(differences.between(tx, study, new, since=old)), ""
        if bare := [each for each in (old, new) if lacks_its_files(lab, tx, study, each)]:
            note = f"No files are stored for version {bare[0]}: it had none, or they were pruned."
            files = [each for each in files if each.path == STUDY_FILE]
    return Comparison(old, new, settings, files, note)
