"""Comparing the stored versions of a study, and bounding what their files take up."""

from datetime import datetime
from decimal import Decimal

from sqlalchemy import delete, func, select

from cuewave.conduct import audit
from cuewave.conduct.amendments import history
from cuewave.conduct.lab import Lab
from cuewave.errors import Refusal
from cuewave.store import blobs
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort
from cuewave.store.studies import Study, StudyAsset, StudyVersion
from cuewave.study.folder import folders_among
from cuewave.study.model import StudyFile, Wave
from cuewave.study.parsing import load_study

MAX_HISTORY_BYTES = 2**30


def file_digests(tx: Transaction, study: Study, version: int | None = None) -> dict[str, str]:
    query = select(StudyAsset.path, StudyAsset.sha256)
    query = query.filter_by(study_id=study.id, version=version or study.version)
    digests = dict(tx.execute(query).all())
    # An older cuewave stored some zips' folder entries as files.
    for path in folders_among(digests):
        del digests[path]
    return digests


def stored_files(tx: Transaction, study: Study, version: int | None = None) -> dict[str, bytes]:
    """With what was copied in from npm."""
    digests = file_digests(tx, study, version)
    return {path: blobs.read(tx.connection(), digest) for path, digest in digests.items()}


def lacks_its_files(lab: Lab, tx: Transaction, study: Study, version: int) -> bool:
    """It never had them, or they were pruned."""
    if tx.scalar(select(StudyAsset.path).filter_by(study_id=study.id, version=version).limit(1)):
        return False
    return any(part.folders() for part in lab.version(tx, study.id, version).parts.values())


def last_number(tx: Transaction, study: Study) -> int:
    """It is above the present version if that is followed by proposals."""
    return tx.scalar(select(func.max(StudyVersion.number)).filter_by(study_id=study.id)) or 0


def same_design(lab: Lab, tx: Transaction, study: Study, version: int) -> bool:
    """Whether that version differs from the present one in wording and recruitment at most."""
    return version == study.version or (
        lab.version(tx, study.id, version).design() == lab.file(tx, study).design()
        and file_digests(tx, study, version) == file_digests(tx, study)
    )


def launched_versions(lab: Lab, tx: Transaction, study: Study) -> dict[int, StudyFile]:
    """Every version since the launch, by its number. A draft has only its present one."""
    numbers = range(study.launched_version or study.version, study.version + 1)
    proposals = history.never_in_force(tx, study) - {study.version}
    return {n: lab.version(tx, study.id, n) for n in numbers if n not in proposals}


def first_base_pay(tx: Transaction, study: Study, wave: int) -> Decimal | None:
    """What a wave paid when it was launched or added. None if it has been neither."""

    def stored(number: int) -> StudyFile:
        text = tx.get_one(StudyVersion, (study.id, number)).text
        return load_study(text, study.part_descriptions)

    if study.launched_version is None:
        return None
    if wave <= len((launched := stored(study.launched_version)).waves):
        return launched.wave(wave).base_pay
    added = history.first_to_have(tx, study.id, wave)
    return stored(added.version).wave(wave).base_pay if added else None


def added_after_launch(lab: Lab, tx: Transaction, study: Study, wave: int) -> datetime | None:
    """When an amendment added that wave."""
    launched = lab.version(tx, study.id, study.launched_version or study.version)
    added = history.first_to_have(tx, study.id, wave) if wave > len(launched.waves) else None
    return added.made_at if added else None


def raised_waves(tx: Transaction, study: Study, file: StudyFile) -> list[tuple[Wave, Decimal]]:
    """Each with the base pay that it had at first."""
    firsts = ((wave, first_base_pay(tx, study, n)) for n, wave in enumerate(file.waves, 1))
    return [(wave, first) for wave, first in firsts if first is not None and first < wave.base_pay]


def check_room(tx: Transaction, study: Study, contents: blobs.Contents) -> None:
    """Only new content is ever refused, so that wording can always be changed."""
    held = blobs.sizes_in_study(tx.connection(), study.id) if contents else {}
    added = sum(len(content) for digest, content in contents.items() if digest not in held)
    if added and sum(held.values()) + added > MAX_HISTORY_BYTES:
        raise Refusal(
            f"With these, the files of this study's versions would pass "
            f"{MAX_HISTORY_BYTES >> 20:,} MB. `cuewave study prune {study.name}` deletes those of "
            "its earlier drafts and dropped amendments. Or put these files into a new study."
        )


def prune_drafts(lab: Lab, study: Study) -> list[int]:
    """Deletes the files of earlier versions that no real person was or can be shown, and gives
    their numbers. Pilots of the present or proposed files still count, as those are kept."""
    real = select(Session.version).join(Participant, Participant.id == Session.participant_id)
    real = real.where(Session.study_id == study.id, Participant.cohort == Cohort.REAL)
    drafts = select(StudyAsset.version).filter_by(study_id=study.id).distinct()
    with lab.db.read() as tx:
        study = tx.get_one(Study, study.id)
        proposal = history.proposed(tx, study)
        present = [file_digests(tx, study, each.version) for each in (study, proposal) if each]
        is_draft = StudyAsset.version < (study.launched_version or study.version)
        is_draft |= StudyAsset.version.in_(history.never_in_force(tx, study))
        unseen = tx.scalars(drafts.where(is_draft, StudyAsset.version.not_in(real))).all()
        numbers = sorted(each for each in unseen if file_digests(tx, study, each) not in present)
    for number in numbers:
        with lab.db.write() as tx:
            tx.execute(delete(StudyAsset).filter_by(study_id=study.id, version=number))
            audit.record(lab, tx, "deleted a draft's files", study, f"version {number}")
    blobs.clear_unused(lab.db, lab.clock())
    return numbers
