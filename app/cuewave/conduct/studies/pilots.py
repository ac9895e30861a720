"""Whether each of a study's own experiments has been played through, as it now is."""

import re
from collections.abc import Callable
from functools import cache

from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.versions import file_digests
from cuewave.parts.custom.part import Custom
from cuewave.store.database import Transaction
from cuewave.store.sessions import Event, IssuedTrial, PartRun, Session
from cuewave.store.states import Cohort
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile
from cuewave.study.problems import Problem

_SERVER_SCRIPT = re.compile(r"[^/]/[^/]+\.(?:php\d?|phtml|cgi|aspx?|jsp)$", re.IGNORECASE)
_MOST_NAMED = 5


def own_parts(file: StudyFile) -> dict[str, Custom]:
    return {name: part for name, part in file.parts_in_use.items() if isinstance(part, Custom)}


def present_files(lab: Lab, tx: Transaction, study: Study) -> Callable[[str, int], bool]:
    """Gives whether a part had, in some version, the page and the folder's contents that it has
    now. Its measures and the rest of the study may differ."""
    digests = cache(lambda version: file_digests(tx, study, version))

    @cache
    def played(name: str, version: int) -> object:
        part = lab.version(tx, study.id, version).parts.get(name)
        if not isinstance(part, Custom):
            return None
        within = f"{part.folder}/"
        return part.page, {p: each for p, each in digests(version).items() if p.startswith(within)}

    return lambda name, version: played(name, version) == played(name, study.version)


def _reached_the_end(tx: Transaction, study: Study, name: str) -> dict[int, int]:
    """For each version in which a pilot did, the latest who did."""
    query = select(Session.version, Session.participant_id, PartRun.measures).join(PartRun)
    query = query.where(Session.study_id == study.id, Session.cohort == Cohort.PILOT)
    runs = tx.execute(query.where(PartRun.name == name).order_by(Session.id))
    return {version: who for version, who, found in runs if found and found.get("aborted") == 0}


def needed_pilots(lab: Lab, tx: Transaction, study: Study) -> dict[str, int | None]:
    """For each own experiment, a person who has played its present files to the end."""
    is_present = present_files(lab, tx, study)

    def latest(name: str) -> int | None:
        ended = _reached_the_end(tx, study, name).items()
        return max((who for version, who in ended if is_present(name, version)), default=None)

    return {name: latest(name) for name in own_parts(lab.file(tx, study))}


def unpiloted(lab: Lab, tx: Transaction, study: Study) -> list[Problem]:
    problems = []
    for name, pilot in needed_pilots(lab, tx, study).items():
        if pilot is None:
            why = (
                "Its files or its page have changed since a pilot last reached its end."
                if _reached_the_end(tx, study, name)
                else "No pilot has reached its end yet."
            )
            problems.append(Problem(("parts", name), f"{why} Play it through from the pilot link."))
    return problems


def unanswered(lab: Lab, tx: Transaction, study: Study) -> list[Problem]:
    """A task can reach its end without the answer of a server's script, such as its condition, and
    would then give everyone the same."""
    is_present, problems = present_files(lab, tx, study), []
    query = select(IssuedTrial.part, Session.version, Event.detail).distinct().select_from(Event)
    query = query.join(Session, Session.id == Event.session_id).join(
        IssuedTrial, (IssuedTrial.session_id == Session.id) & (IssuedTrial.seq == Event.seq)
    )
    query = query.where(Session.study_id == study.id, Session.cohort == Cohort.PILOT)
    absent = tx.execute(query.where(Event.kind.in_(("missing-file", "blocked")))).all()
    for name in own_parts(lab.file(tx, study)):
        asked = {
            path
            for part, version, path in absent
            if part == name and _SERVER_SCRIPT.search(path) and is_present(name, version)
        }
        problems += [
            Problem(
                ("parts", name),
                f"In a pilot it asked {path[:200]!r} for an answer, but no code is run on the "
                "server, so adding the file won't help. Take the call out. To assign conditions, "
                "list them under [counterbalance], and read cuewave.cell.",
            )
            for path in sorted(asked)[:_MOST_NAMED]
        ]
    return problems
