"""What is stored for a push: the author's files, and the copies that go with them."""

from collections.abc import Mapping

from cuewave.conduct.copies.pushing import copies_for, first_pages
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.versions import file_digests
from cuewave.errors import Refusal
from cuewave.parts.custom.folder import Folder
from cuewave.parts.custom.pins import is_copy
from cuewave.store import blobs
from cuewave.store.studies import Study
from cuewave.study.folder import check_files
from cuewave.study.model import StudyFile


def with_copies(
    lab: Lab, study: Study | None, edited: StudyFile, files: Mapping[str, bytes] | None
) -> Mapping[str, bytes] | None:
    """`study` is None if it is new. No `files`, given or given back, means those that it has.
    This may wait for the registry, so no transaction may be open."""
    with lab.db.read() as tx:
        stored = file_digests(tx, study) if study else {}
        same_pages = study and first_pages(lab.file(tx, study)) == first_pages(edited)

    def read(path: str) -> bytes:
        with lab.db.reading() as connection:
            return blobs.read(connection, stored[path])

    own_before = {path: digest for path, digest in stored.items() if not is_copy(path)}
    if files is None:
        if same_pages:
            return None
        files = {path: read(path) for path in own_before}
    own = {path: content for path, content in files.items() if not is_copy(path)}
    check_files(own)
    is_frozen = study and study.launched_at and same_pages
    if is_frozen and own_before == {path: blobs.digest_of(own[path]) for path in own}:
        return None
    # Copies that come with the files, as an earlier version's or another study's do, stay pinned.
    given = {path: content for path, content in files.items() if is_copy(path)}
    earlier = Folder(stored.keys() | given, lambda p: given[p] if p in given else read(p))
    everything = own | copies_for(edited, Folder(own, own.__getitem__), earlier)
    try:
        check_files(everything)
    except Refusal as error:
        raise Refusal(f"The files that are copied in from npm don't fit. {error}") from None
    return everything
