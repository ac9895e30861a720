"""Creating, changing, launching and closing a study."""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from sqlalchemy import bindparam, insert, select

from cuewave.conduct import audit
from cuewave.conduct.alerts.launching import mail_blockers, try_mail
from cuewave.conduct.amendments import history
from cuewave.conduct.copies.storing import with_copies
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.locks import lock_study
from cuewave.conduct.studies.measure_checks import pilot_blockers
from cuewave.conduct.studies.versions import (
    check_room,
    file_digests,
    last_number,
    launched_versions,
)
from cuewave.errors import NoSuchStudy, NotFound, Refusal
from cuewave.parts.custom.pins import is_copy
from cuewave.store import blobs
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.people_lists import without_forgotten
from cuewave.store.states import Cohort, StudyState
from cuewave.store.studies import Study, StudyAsset, StudyVersion
from cuewave.study.amendable import Amending
from cuewave.study.frozen import design_changes, reorderings
from cuewave.study.launch import blockers, has_minimum_pay, underpaid_waves
from cuewave.study.model import StudyFile
from cuewave.study.parsing import naming_platforms, parse_study
from cuewave.study.problems import Problem, StudyRefusal, with_lines
from cuewave.study.sentences import untranslated

Files = Mapping[str, bytes]

CREATED, SAVED = "created the study", "saved the study file"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_NAMED = select(Study).filter_by(name=bindparam("name"))
_ATTEMPTS = 10
_TAKEN = 'There is already a study called "{}". Choose another name.'
_KEEPS_CHANGING = "Someone else keeps saving this study, so nothing was changed. Please try again."


def find_study(tx: Transaction, name: str, *, lock: bool = False) -> Study:
    study = tx.scalar(_NAMED, {"name": name}) if _NAME.fullmatch(name) else None
    if study is None:
        raise NoSuchStudy(f'There is no study called "{name}".')
    return lock_study(tx, study.id) if lock else study


def current_file(lab: Lab, name: str) -> StudyFile:
    with lab.db.read() as tx:
        return lab.file(tx, find_study(tx, name))


def study_text(tx: Transaction, study: Study, version: int | None = None) -> str:
    stored = tx.get(StudyVersion, (study.id, version or study.version))
    if stored is None:
        raise NotFound(f'"{study.name}" has versions 1 to {last_number(tx, study)}.')
    return stored.text


def study_files(tx: Transaction, study: Study, version: int | None = None) -> dict[str, bytes]:
    """As their author left them, so without what was copied in."""
    digests = file_digests(tx, study, version)
    own = (path for path in digests if not is_copy(path))
    return {path: blobs.read(tx.connection(), digests[path]) for path in own}


def study_paths(tx: Transaction, study: Study) -> list[str]:
    return sorted(path for path in file_digests(tx, study) if not is_copy(path))


def check_new_name(lab: Lab, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise Refusal(
            f'"{name}" can\'t name a study, as it goes into links: use up to 40 lower-case '
            "letters, digits and hyphens."
        )
    with lab.db.read() as tx:
        if tx.scalar(select(Study.id).filter_by(name=name)):
            raise Refusal(_TAKEN.format(name))


def create_study(
    lab: Lab, name: str, text: str, files: Files | None = None, *, origin: str = ""
) -> None:
    """`origin` is for the audit log."""
    check_new_name(lab, name)
    parsed = parse_study(text, frozenset(files or ()))
    descriptions = parsed.part_descriptions()
    digests, contents = _by_digest(with_copies(lab, None, parsed, files) or {})
    blobs.stage(lab.db, contents, lab.clock())
    with lab.db.write() as tx:
        new = {"name": name, "salt": secrets.token_hex(16), "created_at": lab.clock()}
        if not tx.scalar(lab.db.insert_new(Study).values(new).returning(Study.id)):
            raise Refusal(_TAKEN.format(name))
        study = find_study(tx, name)
        study.part_descriptions = descriptions
        _store_version(lab, tx, study, study.version, text, digests, contents)
        audit.record(lab, tx, CREATED, study, origin)


@dataclass(frozen=True)
class Edit:
    """A study file and its files, checked and ready to be stored."""

    text: str
    file: StudyFile
    digests: Mapping[str, str]
    contents: blobs.Contents
    amending: Amending
    """How it differs from the present version."""

    def store(self, lab: Lab, tx: Transaction, study: Study) -> int:
        """As a new version, whose number it gives. The study does not use it yet."""
        number = last_number(tx, study) + 1
        text = without_forgotten(tx.connection(), study.id, self.text)
        _store_version(lab, tx, study, number, text, self.digests, self.contents)
        return number


def push_study(
    lab: Lab,
    name: str,
    text: str,
    files: Files | None = None,
    *,
    based_on: int | None = None,
    note: str = "",
    ask: Callable[[StudyFile, StudyFile, bool], None] | None = None,
) -> int:
    """Stores a new version if anything differs, and gives its number. Without `files`, the study
    keeps those it has. `based_on` is the version that was edited, to catch crossing edits.
    `note` is for the audit log. `ask` may yet stop an edit that is in order. It is given the study
    before and after, and whether it is frozen."""

    def check(tx: Transaction, study: Study, edit: Edit) -> None:
        if frozen := _frozen(lab, tx, study, edit):
            heading = "This study has real participants or is launched, so this can't be saved:"
            raise StudyRefusal(heading, with_lines(frozen, edit.text))
        if ask:
            ask(edit.amending.before, edit.file, is_frozen(tx, study))

    def keep(tx: Transaction, study: Study, edit: Edit) -> int:
        study.version = edit.store(lab, tx, study)
        study.part_descriptions = edit.file.part_descriptions()
        audit.record(lab, tx, SAVED, study, f"version {study.version}{note}")
        if study.launched_at and edit.amending.summary:
            # Only a raise in pay gets this far.
            history.mark_made(lab, tx, study, history.add(tx, study, study.version, edit.amending))
        return study.version

    return save_edit(lab, name, text, files, based_on, check, keep)


def save_edit(
    lab: Lab,
    name: str,
    text: str,
    files: Files | None,
    based_on: int | None,
    check: Callable[[Transaction, Study, Edit], None],
    keep: Callable[[Transaction, Study, Edit], int],
) -> int:
    """`keep` is called under the study's lock, once `check` has refused nothing. Gives the version
    that it gives or, if nothing differs, the present one."""
    text = text.replace("\r\n", "\n")
    with lab.db.read() as tx:
        study = find_study(tx, name)
        paths = frozenset(file_digests(tx, study) if files is None else files)
        edited = parse_study(naming_platforms(text, lab.file(tx, study)), paths)
    files = with_copies(lab, study, edited, files)
    new_digests, contents = _by_digest(files or {})
    # Checking and storing files take long, so both come before the transaction that saves wait for.
    for _ in range(_ATTEMPTS):
        with lab.db.read() as tx:
            study = find_study(tx, name)
            checked_against = _standing(tx, study)
            old_digests = file_digests(tx, study)
            digests = old_digests if files is None else new_digests
            named = naming_platforms(text, lab.file(tx, study))
            edited = parse_study(named, frozenset(digests))
            if problems := _not_granted(lab, lab.file(tx, study), edited):
                raise StudyRefusal("This can't be saved:", with_lines(problems, named))
            # An old editor tab or pulled folder must not bring an erased ID back.
            named = without_forgotten(tx.connection(), study.id, named)
            if named == study_text(tx, study) and digests == old_digests:
                return study.version
            if based_on not in (None, study.version):
                raise Refusal(
                    f"Someone saved version {study.version} while you edited version {based_on}. "
                    "Keep a copy of your changes, open or pull the study again, and make them "
                    "there."
                )
            amending = Amending(lab.file(tx, study), edited, old_digests, digests)
            edit = Edit(named, edited, digests, contents, amending)
            check(tx, study, edit)
            check_room(tx, study, contents)
        blobs.stage(lab.db, contents, lab.clock())
        with lab.db.write() as tx:
            study = find_study(tx, name, lock=True)
            if _standing(tx, study) == checked_against:
                return keep(tx, study, edit)
    raise Refusal(_KEEPS_CHANGING)


def _standing(tx: Transaction, study: Study) -> tuple[object, ...]:
    """All that decides whether an edit may be saved."""
    return study.version, study.launched_at, _holds_real_data(tx, study)


def is_frozen(tx: Transaction, study: Study) -> bool:
    return bool(study.launched_at) or _holds_real_data(tx, study)


def _frozen(lab: Lab, tx: Transaction, study: Study, edit: Edit) -> list[Problem]:
    if not is_frozen(tx, study):
        return []
    frozen, digests = list(design_changes(lab.file(tx, study), edit.file)), file_digests(tx, study)
    changed = sorted({path for path, _ in digests.items() ^ edit.digests.items()})
    if study.launched_at and changed:
        frozen.append(Problem((), f"The launch froze these files: {', '.join(changed)}."))
    if frozen and edit.amending.problems:
        return edit.amending.problems
    if frozen:
        command = f"cuewave study amend {study.name} DIR --reason TEXT"
        return [*frozen, Problem((), f"To amend it, use `{command}`, or Amend under Setup.")]
    if study.launched_at:
        problems = unsafe_edits(lab, tx, study, edit.file) + _blockers(lab, tx, study, edit.file)
        return [*problems, *untranslated(edit.file, lab.file(tx, study))]
    return []


def _not_granted(lab: Lab, before: StudyFile, edited: StudyFile) -> list[Problem]:
    """Naming another study would show that it exists, who took part in it, and in which group."""
    advice = "among those that you were given. An administrator can name any study here."
    return [
        Problem(("recruitment", key), f'There is no study called "{other}" {advice}')
        for key, other, _ in sorted(_others_named(edited) - _others_named(before))
        if lab.granted is not None and other not in lab.granted
    ]


def _others_named(file: StudyFile) -> set[tuple[str, str, str]]:
    """Each as the key that names it, the study, and any group."""
    barred = {("not_after", other, "") for other in file.recruitment.not_after}
    return barred | {("only_after", *source) for source in file.recruitment.sources}


def _unknown_others(lab: Lab, tx: Transaction, study: Study, file: StudyFile) -> Iterator[Problem]:
    for key, name, group in sorted(_others_named(file)):
        place, other = ("recruitment", key), tx.scalar(select(Study).filter_by(name=name))
        if other is None:
            yield Problem(place, f'There is no study called "{name}". Correct it.')
        elif key == "only_after" and (other.id == study.id or name in file.recruitment.not_after):
            why = "this study itself" if other.id == study.id else "in `not_after` too"
            yield Problem(place, f'"{name}" is {why}, so nobody could come from it.')
        elif key == "only_after" and other.unlinked_at and not study.launched_at:
            yield Problem(place, f'"{name}" has been unlinked, so its people can\'t be recognised.')
        elif group and group not in lab.file(tx, other).groups:
            yield Problem(place, f'"{name}" has no group called "{group}". Correct it.')


def unsafe_edits(lab: Lab, tx: Transaction, study: Study, edited: StudyFile) -> list[Problem]:
    """What no change after launch may do, be it an amendment or not."""
    if not study.launched_at:
        return []
    since_launch = list(launched_versions(lab, tx, study).values())
    problems = list(reorderings(since_launch, edited))
    if not any(map(has_minimum_pay, since_launch)):
        problems += underpaid_waves(edited)
    if edited.alert_recipients - lab.file(tx, study).alert_recipients:
        problems += mail_blockers(lab, edited)
    return problems


def _holds_real_data(tx: Transaction, study: Study) -> bool:
    query = select(Participant.id).filter_by(study_id=study.id, cohort=Cohort.REAL).limit(1)
    return tx.scalar(query) is not None


def _by_digest(files: Files) -> tuple[dict[str, str], blobs.Contents]:
    """Each path's digest, and each digest's content."""
    digests = {path: blobs.digest_of(content) for path, content in files.items()}
    return digests, {digests[path]: content for path, content in files.items()}


def _store_version(
    lab: Lab,
    tx: Transaction,
    study: Study,
    number: int,
    text: str,
    digests: Mapping[str, str],
    staged: blobs.Contents,
) -> None:
    tx.add(StudyVersion(study_id=study.id, number=number, text=text, created_at=lab.clock()))
    if staged:
        blobs.publish(tx.connection(), staged)
    if rows := [{"path": path, "sha256": digest} for path, digest in digests.items()]:
        assets = insert(StudyAsset).values(study_id=study.id, version=number)
        tx.connection().execute(assets, rows)


def _blockers(lab: Lab, tx: Transaction, study: Study, file: StudyFile) -> list[Problem]:
    digests = file_digests(tx, study)

    def read(path: str) -> bytes:
        return blobs.read(tx.connection(), digests[path])

    return [*blockers(file, frozenset(digests), read), *_unknown_others(lab, tx, study, file)]


def launch_blockers(lab: Lab, tx: Transaction, study: Study) -> list[Problem]:
    file = lab.file(tx, study)
    problems = _blockers(lab, tx, study, file) + mail_blockers(lab, file)
    if not study.launched_at:
        problems += [*untranslated(file), *underpaid_waves(file), *pilot_blockers(lab, tx, study)]
    return with_lines(problems, study_text(tx, study))


def launch_study(lab: Lab, name: str, seen: int | None = None) -> None:
    """Also takes a paused or closed study live again. `seen` is the version that the researcher
    agreed to freeze."""
    for _ in range(_ATTEMPTS):
        # The check reads every script of an experiment, which no save should wait for.
        with lab.db.read() as tx:
            checked = find_study(tx, name)
            file, problems = lab.file(tx, checked), launch_blockers(lab, tx, checked)
        problems = problems or try_mail(lab, file)
        with lab.db.write() as tx:
            study = find_study(tx, name, lock=True)
            if study.unlinked_at:
                raise Refusal(f'"{name}" has been unlinked, so it can\'t be opened again.')
            if study.version != checked.version:
                continue
            if not study.launched_at and seen not in (None, study.version):
                raise Refusal(
                    f"Version {study.version} was saved after you were shown version {seen}, so "
                    "the study was not launched. Look at it as it is now, and launch again."
                )
            if problems:
                raise StudyRefusal(f'"{name}" is not ready to launch:', problems)
            if not study.launched_at:
                study.launched_at, study.launched_version = lab.clock(), study.version
            _change_state(lab, tx, study, StudyState.LIVE)
            return
    raise Refusal(_KEEPS_CHANGING)


def pause_study(lab: Lab, name: str) -> None:
    """Turns newcomers away. Sessions under way, follow-ups and invitations go on."""
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        if study.state not in (StudyState.LIVE, StudyState.PAUSED):
            raise Refusal(f'Only a live study can be paused, and "{name}" is {study.state}.')
        _change_state(lab, tx, study, StudyState.PAUSED)


def close_study(lab: Lab, name: str) -> None:
    """No session of any wave starts any more. Those under way may finish."""
    with lab.db.write() as tx:
        _change_state(lab, tx, find_study(tx, name, lock=True), StudyState.CLOSED)


def _change_state(lab: Lab, tx: Transaction, study: Study, state: StudyState) -> None:
    if study.state != state:
        study.state = state
        audit.record(lab, tx, f"made the study {state}", study)
