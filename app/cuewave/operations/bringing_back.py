"""Making an earlier version the present one. It is stored anew, so no version is ever lost."""

from dataclasses import dataclass

from cuewave.conduct.amendments.proposing import propose
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import find_study, is_frozen, push_study, study_text
from cuewave.conduct.studies.versions import lacks_its_files, stored_files
from cuewave.errors import Refusal


@dataclass(frozen=True)
class BroughtBack:
    said: str
    proposal: int | None = None
    """The version of the amendment that is now waiting to be confirmed."""


def bring_back(
    lab: Lab, name: str, number: int, reason: str = "", based_on: int | None = None
) -> BroughtBack:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        text, frozen = study_text(tx, study, number), is_frozen(tx, study)
        files = None if lacks_its_files(lab, tx, study, number) else stored_files(tx, study, number)
    if based_on not in (None, study.version):
        raise Refusal(
            f"Someone has saved version {study.version} since you opened the page, so nothing was "
            "changed. Look at the difference again."
        )
    kept = " Its files are no longer stored, so the present ones stay." * (files is None)
    if frozen:
        if not reason.strip():
            raise Refusal(
                f'The design of "{name}" is frozen, so this is an amendment. Give a reason.'
            )
        why = f"{reason} (brings back version {number})"
        proposal = propose(lab, name, text, files, reason=why, based_on=study.version)
        return BroughtBack(f"Version {number} is proposed as an amendment.{kept}", proposal)
    note = f", which brings back version {number}"
    version = push_study(lab, name, text, files, based_on=study.version, note=note)
    if version == study.version:
        return BroughtBack(f"The study is already as it was in version {number}.{kept}")
    return BroughtBack(f"Version {number} is back, as version {version}.{kept}")
