"""What a study's own experiments may lack or misread. It blocks nothing: a pilot is the check."""

from dataclasses import replace

from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.versions import file_digests
from cuewave.parts.custom.parameters import ids_read
from cuewave.parts.custom.part import Custom
from cuewave.parts.custom.references import remarks
from cuewave.store import blobs
from cuewave.store.database import Transaction
from cuewave.store.studies import Study


def experiment_remarks(lab: Lab, tx: Transaction, study: Study) -> list[str]:
    file, digests = lab.file(tx, study), file_digests(tx, study)

    def read(path: str) -> bytes:
        return blobs.read(tx.connection(), digests[path])

    found: list[str] = []
    for name, part in file.parts_in_use.items():
        if isinstance(part, Custom):
            outline = replace(file.outline(name, frozenset(digests)), read=read)
            found += remarks(outline, part.folder, part.page)
            found += ids_read(outline, part.folder, part.page, part.parameters)
    return list(dict.fromkeys(found))
