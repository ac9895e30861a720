"""Comparing the stored versions of a study."""

from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.store.database import Transaction
from cuewave.store.studies import Study, StudyAsset
from cuewave.study.folder import folders_among
from cuewave.study.model import StudyFile


def file_digests(tx: Transaction, study: Study, version: int | None = None) -> dict[str, str]:
    query = select(StudyAsset.path, StudyAsset.sha256)
    query = query.filter_by(study_id=study.id, version=version or study.version)
    digests = dict(tx.execute(query).all())
    # An older cuewave stored some zips' folder entries as files.
    for path in folders_among(digests):
        del digests[path]
    return digests


def same_design(lab: Lab, tx: Transaction, study: Study, version: int) -> bool:
    """Whether that version differs from the present one in wording and recruitment at most."""
    return version == study.version or (
        lab.version(tx, study.id, version).design() == lab.file(tx, study).design()
        and file_digests(tx, study, version) == file_digests(tx, study)
    )


def launched_versions(lab: Lab, tx: Transaction, study: Study) -> dict[int, StudyFile]:
    """Every version since the launch, by its number. A draft has only its present one."""
    numbers = range(study.launched_version or study.version, study.version + 1)
    return {number: lab.version(tx, study.id, number) for number in numbers}
