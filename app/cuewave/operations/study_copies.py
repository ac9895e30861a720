"""Copying a study, downloading it as a zip, and loading such a zip. Each gives what to say."""

from collections.abc import Iterator
from typing import IO

from sqlalchemy import select

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific.account import stored_token
from cuewave.conduct.studies import codes
from cuewave.conduct.studies.lifecycle import check_new_name, create_study, find_study, study_text
from cuewave.conduct.studies.versions import stored_files
from cuewave.store import gate
from cuewave.store.database import Transaction
from cuewave.store.redaction import PLACEHOLDER
from cuewave.store.states import REHEARSAL
from cuewave.store.studies import Study, StudyVersion
from cuewave.store.waiting import long_work
from cuewave.study.clean_copy import CleanCopy, clean_copy
from cuewave.study.model import StudyFile
from cuewave.study.private_values import REMOVED, Scrubber, private_settings
from cuewave.study.study_zip import read_study_zip, write_study_zip


def copy_study(lab: Lab, name: str, new_name: str) -> str:
    """Neither audit entry names the other study, as its owners may not be the same."""
    check_new_name(lab, new_name)
    study, copy = _cleaned(lab, name)
    create_study(lab, new_name, copy.text, copy.files, origin="as a copy")
    audit.record_if_possible(lab, "copied the study", study, f"version {study.version}")
    return "\n".join([f"Created the draft {new_name}, a copy of {name}.", *copy.notes])


def download_study(lab: Lab, name: str, output: IO[bytes]) -> list[str]:
    study, copy = _cleaned(lab, name)
    write_study_zip(output, copy.text, copy.files, copy.notes)
    audit.record_if_possible(lab, "downloaded the study", study, f"version {study.version}")
    return copy.notes


def load_zip(lab: Lab, name: str, content: bytes) -> str:
    check_new_name(lab, name)
    create_study(lab, name, *read_study_zip(content), origin="from a zip")
    return f"Created the draft {name}. Check its contact, its consent form and its alerts."


@long_work()
def _cleaned(lab: Lab, name: str) -> tuple[Study, CleanCopy]:
    def clean_comment(comment: str) -> str:
        with lab.db.read() as tx:
            cleaned = gate.clean(tx, study.id, comment)
        return cleaned if PLACEHOLDER in comment else cleaned.replace(PLACEHOLDER, REMOVED)

    with lab.db.read() as tx:
        study = find_study(tx, name)
        file, text, files = lab.file(tx, study), study_text(tx, study), stored_files(tx, study)
        scrubber = _scrubber(lab, tx, study, file)
    return study, clean_copy(file, text, files, scrubber, clean_comment)


def _scrubber(lab: Lab, tx: Transaction, study: Study, file: StudyFile) -> Scrubber:
    """It knows what any version held, as an old code may linger in a comment or a script."""
    secrets = {*_issued(study, file), stored_token(lab, tx, study.id) or ""}
    everyone = gate.names_of(tx.execute(gate.IDENTITIES))
    people = {name.text for name in everyone if name.study_id == study.id or name.anchor}
    for text in tx.scalars(select(StudyVersion.text).filter_by(study_id=study.id)):
        own_codes, listed = private_settings(text)
        secrets |= own_codes
        people |= listed
    return Scrubber(filter(None, secrets), people)


def _issued(study: Study, file: StudyFile) -> Iterator[str]:
    for wave in file.waves:
        # The code that cuewave would make, also where the wave now has one of its own.
        plain = wave.model_copy(update={"completion_code": None})
        for outcome in (*codes.CODED_OUTCOMES, "screened-out"):
            yield codes.shared_code(study, plain, outcome) or ""
    yield from (codes.rehearsal_pass(study, cohort).partition(".")[2] for cohort in REHEARSAL)
