"""Saving what a form of Setup changed. The change is made to the latest version, so work that was
saved since the page was opened stays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from sqlalchemy import select

from cuewave.conduct.amendments import history
from cuewave.conduct.amendments.proposing import propose
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies import lifecycle
from cuewave.conduct.studies.lifecycle import Files, find_study, study_files, study_text
from cuewave.conduct.studies.versions import file_digests
from cuewave.errors import NotFound, Refusal
from cuewave.operations.questions import Agreed
from cuewave.parts.questionnaire import Questionnaire
from cuewave.store.database import Transaction
from cuewave.store.studies import Study
from cuewave.study.amendable import Amending
from cuewave.study.folder import check_files
from cuewave.study.forms.arranging import without_rules
from cuewave.study.forms.merging import Clashes
from cuewave.study.forms.sheets import Sheet
from cuewave.study.forms.shifts import shifts
from cuewave.study.forms.typed import as_typed
from cuewave.study.frozen import design_changes
from cuewave.study.model import StudyFile
from cuewave.study.parsing import parse_study, read_study
from cuewave.study.problems import Problem, StudyRefusal
from cuewave.study.toml_edits import Tables, as_tables, rewritten, same

_ATTEMPTS = 3
_CHECK_IT_FITS = (
    " since you opened this form, so what you typed may now mean something else. Look at Setup in "
    "another tab before you save."
)


class NeedsAmendment(Refusal):
    """The launch froze this, and an amendment could change it."""


@dataclass
class Change:
    make: Callable[[Tables], Tables]
    """Is given the latest tables, and may be called again if they change meanwhile."""
    new_files: Files = field(default_factory=dict)
    removes: bool = False
    """It takes a wave or part away, which rules may rest on."""
    agreed: Agreed = field(default_factory=Agreed)
    tables: Tables = field(default_factory=dict)
    """What it made, which the places of any problems refer to."""


def save(lab: Lab, name: str, change: Change, reason: str | None = None) -> int | None:
    """Gives the new version, or None if nothing differs. With a reason it proposes an amendment,
    which takes in any proposal that is waiting."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        with lab.db.read() as tx:
            study = find_study(tx, name)
            proposal = history.proposed(tx, study) if reason is not None else None
            start = history.as_amended(study, proposal) if proposal else study
            before = study_text(tx, start)
            paths = frozenset([*file_digests(tx, start), *change.new_files])
            text = _checked(before, change, paths)
            if text == before and not proposal:
                return None
            files = _files(tx, start, before, text, change.new_files, always=bool(proposal))
            if reason is None and lifecycle.is_frozen(tx, study):
                _check_frozen(lab.file(tx, study), read_study(text))
        ask = change.agreed.to_edit
        try:
            if reason is None:
                return lifecycle.push_study(lab, name, text, files, based_on=study.version, ask=ask)
            ask(read_study(before), read_study(text))
            return propose(lab, name, text, files, reason=reason, based_on=study.version)
        except Refusal:
            with lab.db.read() as tx:
                if find_study(tx, name).version == study.version or not attempts_left:
                    raise
    raise AssertionError


@dataclass
class Outcome:
    """What came of a form. If it was not saved, its own fields may say why."""

    is_saved: bool = False
    version: int | None = None
    """None if nothing differed."""
    problems: list[Problem] = field(default_factory=list)
    """Those that it has no field for."""
    tables: Tables = field(default_factory=dict)
    """What their places refer to."""
    overtaken: Literal["", "clashed", "shifted"] = ""
    """By another save, of the same setting or of what the form's numbers refer to."""
    needs_amendment: bool = False


def save_sheet(
    lab: Lab,
    name: str,
    sheet: Sheet,
    reason: str | None,
    *,
    replaces: bool,
    agreed: Agreed,
) -> Outcome:
    """Where a change was saved meanwhile to the same setting, or to what the form's numbers refer
    to, only one that `replaces` it is saved."""
    outcome = Outcome(needs_amendment=reason is not None)

    def make(latest: Tables) -> Tables:
        clashes: Clashes = []
        change.tables = sheet.applied_to(latest, clashes)
        if sheet.has_errors:
            raise StudyRefusal("", _other_faults(sheet, change))
        since = [Problem(place, _saved_since(now)) for place, now in clashes]
        if not (same(sheet.base, latest) or same(change.tables, latest)):
            moved = shifts(sheet.context.study, sheet.as_a_study(latest))
            since += [Problem((), each + _CHECK_IT_FITS) for each in moved]
        if since and not replaces:
            outcome.overtaken = "clashed" if clashes else "shifted"
            change.tables = sheet.mine()
            raise StudyRefusal("", since)
        return change.tables

    change = Change(make, removes=sheet.leaves_a_wave, agreed=agreed)
    try:
        outcome.version, outcome.is_saved = save(lab, name, change, reason), True
    except NeedsAmendment:
        outcome.needs_amendment = True
    except StudyRefusal as refusal:
        outcome.tables = change.tables
        outcome.problems = [p for p in refusal.problems if not sheet.show(p, change.tables)]
    except Refusal as refusal:
        outcome.problems = [Problem((), str(refusal))]
    return outcome


def _other_faults(sheet: Sheet, change: Change) -> Sequence[Problem]:
    """Some fields can't be read. The faults of the rest are wanted in the same go."""
    try:
        change.tables = sheet.applied_to(sheet.base, [])
        sheet.as_a_study(change.tables)
    except Refusal as refusal:
        return refusal.problems if isinstance(refusal, StudyRefusal) else ()
    return ()


def _saved_since(now: object) -> str:
    is_short = isinstance(now, str | int | Decimal)
    what = f"to “{as_typed(now)[:300]}”" if is_short else "in another way"
    did = "removed" if now is None else f"changed {what}"
    return f"This was {did} in another tab, by someone else or by the amendment that is waiting."


def _checked(before: str, change: Change, paths: frozenset[str]) -> str:
    change.tables, gone = change.make(as_tables(before)), list[str]()
    while (text := rewritten(before, change.tables)) != before:
        try:
            parse_study(text, paths)
            break
        except StudyRefusal as refusal:
            places = [each.place for each in refusal.problems]
            rules = {int(place[1]) for place in places if place[:1] == ("rules",) and place[1:]}
            if ("rule_set",) in places:
                # The set in force has gone, and the others were its alternatives.
                rules |= {n for n, rule in enumerate(change.tables["rules"]) if "set" in rule}
            if not (change.removes and rules):
                raise
        gone += [change.tables["rules"][n]["name"] for n in sorted(rules)]
        change.tables = without_rules(change.tables, rules)
    if gone:
        change.agreed.to_losing(gone)
    return text


def _files(
    tx: Transaction, study: Study, before: str, after: str, new: Files, *, always: bool
) -> Files | None:
    """None if they stay as they are. A folder goes with the last part that used it."""

    def folders(text: str) -> set[str]:
        return {folder for part in read_study(text).parts.values() for folder in part.folders()}

    gone = (folders(before) - folders(after)) | {path.partition("/")[0] for path in new}
    if not (gone or always):
        return None
    held = study_files(tx, study).items()
    files = {path: content for path, content in held if path.partition("/")[0] not in gone}
    check_files(files := files | dict(new))
    return files


def _check_frozen(launched: StudyFile, edited: StudyFile) -> None:
    if any(design_changes(launched, edited)):
        if problems := Amending(launched, edited, {}, {}).problems:
            raise StudyRefusal("The launch froze this:", problems)
        raise NeedsAmendment("The launch froze this, so changing it takes an amendment.")


def other_studies(lab: Lab, tx: Transaction, study: Study) -> dict[str, StudyFile]:
    """Those that the researcher may know of."""
    others = tx.scalars(select(Study).where(Study.id != study.id).order_by(Study.name))
    return {
        other.name: lab.version(tx, other.id, other.version)
        for other in others
        if lab.granted is None or other.name in lab.granted
    }


def pasted_questionnaires(others: dict[str, StudyFile]) -> Iterator[tuple[str, str]]:
    """Those whose wording is whole, as `STUDY.PART` and in words."""
    for study, file in others.items():
        for name, part in file.parts.items():
            if isinstance(part, Questionnaire) and all(
                map(str.strip, [*part.items, *part.options])
            ):
                what = f"{part.source or part.title}, {len(part.items)} items"
                yield f"{study}.{name}", f"{name} of {study}: {what}"


def borrowed(tx: Transaction, others: dict[str, StudyFile], source: str) -> tuple[str, Tables]:
    """The name and table of one of those."""
    if source not in dict(pasted_questionnaires(others)):
        raise NotFound("That questionnaire is no longer among those of your studies.")
    study, _, name = source.partition(".")
    return name, as_tables(study_text(tx, find_study(tx, study)))["parts"][name]
