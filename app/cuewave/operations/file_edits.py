"""Saving from the dashboard's editors, where two edits may begin from the same version.

`edited` is the version that the page showed. `replacing` is a later one, whose changes the
researcher has seen and chosen to replace. Each save gives what to tell them."""

from collections.abc import Mapping
from difflib import SequenceMatcher

from cuewave.conduct.amendments import history
from cuewave.conduct.amendments.differences import MOST_LINES_COMPARED, changed_lines
from cuewave.conduct.amendments.proposing import propose
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import Files, find_study, push_study, study_text
from cuewave.conduct.studies.versions import file_digests
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.operations.questions import Agreed
from cuewave.parts.custom.part import Custom
from cuewave.store import blobs
from cuewave.store.database import Transaction
from cuewave.store.studies import Study
from cuewave.study.experiment import read_upload, starting_from
from cuewave.study.folder import check_files, read_zip
from cuewave.study.forms.sheets import in_plain_words
from cuewave.study.parsing import read_study
from cuewave.study.problems import Problem, StudyRefusal
from cuewave.study.toml_edits import as_tables
from cuewave.study.wording import blanks, changed_blanks, with_wording

CHOOSE_A_ZIP = "Choose a zip file for one of the study's folders."


def save_file(
    lab: Lab, name: str, text: str, zips: Files, edited: int, replacing: int | None, agreed: Agreed
) -> str:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        before, latest = study_text(tx, study, edited), study_text(tx, study)
        if before != latest and not _edits(before, latest) <= _edits(before, text):
            _refuse_to_undo(study, edited, replacing)
        text, files, news = _with_zips(lab, tx, study, text, zips) if zips else (text, None, [])
    version = push_study(lab, name, text, files, based_on=study.version, ask=agreed.to_edit)
    return " ".join([f"Saved. The study file is at version {version}.", *news])


def propose_file(lab: Lab, name: str, text: str, zips: Files, edited: int, reason: str) -> str:
    """A folder that gets no zip keeps the files of the proposal that is waiting, if one is."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        proposal = history.proposed(tx, study)
        start = history.as_amended(study, proposal) if proposal else study
        text, files, news = _with_zips(lab, tx, start, text, zips)
    propose(lab, name, text, files, reason=reason, based_on=edited)
    return " ".join(news)


def save_wording(
    lab: Lab,
    name: str,
    typed: Mapping[str, str],
    edited: int,
    replacing: int | None,
    agreed: Agreed,
) -> str:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        text, latest = study_text(tx, study), lab.file(tx, study)
        before = lab.version(tx, study.id, edited)
    # Only what was changed on the page is written, so later work on the rest stays.
    mine = changed_blanks(before, typed)
    later = changed_blanks(before, {blank.key: blank.value for blank in blanks(latest)})
    if later.keys() & changed_blanks(latest, mine).keys():
        _refuse_to_undo(study, edited, replacing)
    try:
        edit = with_wording(text, latest, mine)
        version = push_study(lab, name, edit, based_on=study.version, ask=agreed.to_edit)
    except StudyRefusal as refusal:
        tables = as_tables(text)
        plain = [Problem((), in_plain_words(each, tables)) for each in refusal.problems]
        raise StudyRefusal(refusal.heading, plain) from None
    kept = " Other wording was saved since you opened the page, and is kept."
    return f"Saved. The study file is at version {version}." + kept * bool(later.keys() - mine)


def replace_folder(lab: Lab, name: str, folder: str, content: bytes) -> str:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        text, files, news = _with_zips(lab, tx, study, study_text(tx, study), {folder: content})
    push_study(lab, name, text, files, based_on=study.version)
    return " ".join(news)


def saved_since(tx: Transaction, study: Study, edited: int) -> list[str]:
    """The lines that changed. Each begins with - if it went, or + if it came."""
    if not 0 < edited < study.version:
        return []
    return changed_lines(study_text(tx, study, edited), study_text(tx, study))


def _edits(before: str, after: str) -> set[tuple[int, int, tuple[str, ...]]]:
    old, new = before.splitlines(), after.splitlines()
    if max(len(old), len(new)) > MOST_LINES_COMPARED:
        return {(0, len(old), tuple(new))}
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return {(a, b, tuple(new[c:d])) for step, a, b, c, d in steps if step != "equal"}


def _refuse_to_undo(study: Study, edited: int, replacing: int | None) -> None:
    if replacing != study.version:
        raise Refusal(
            f"Someone saved version {study.version} while you edited version {edited}. "
            "Saving yours would undo some of that work."
        )


def _with_zips(
    lab: Lab, tx: Transaction, study: Study, text: str, zips: Files
) -> tuple[str, Files, list[str]]:
    """The study file, all of the study's files, and what to say of each replaced folder."""
    files, news = {}, []
    for path, digest in file_digests(tx, study).items():
        if path.partition("/")[0] not in zips:
            files[path] = blobs.read(tx.connection(), digest)
    for folder, content in zips.items():
        if not any(folder in part.folders() for part in lab.file(tx, study).parts.values()):
            raise Refusal(CHOOSE_A_ZIP)
        text, new, notes = _unpacked(text, folder, content)
        files |= new
        check_files(files)
        news += [f"{folder} now holds {count_of(len(new), 'file', 'files')}.", *notes]
    return text, files, news


def _unpacked(text: str, folder: str, content: bytes) -> tuple[str, Files, list[str]]:
    """Each experiment in that folder is pointed at its page, if it can be told which that is."""
    parts = read_study(text).parts.items()
    own = {name: part for name, part in parts if isinstance(part, Custom) and part.folder == folder}
    if not own:
        return text, read_zip(content, folder), []
    experiment = read_upload(content)
    notes = list(experiment.notes)
    for name, part in own.items():
        is_only = len(own) == 1
        # The default says nothing of what the researcher wants.
        named = not is_only or part.page != "index.html"
        page = experiment.find_page(part.page) if named else None
        page = page or (experiment.page if is_only else None)
        if page != part.page:
            text = starting_from(text, name, experiment.folder, page)
            notes.append(f"{name} starts from {page}." if page else f"Choose the page for {name}.")
    return text, experiment.within(folder), notes
