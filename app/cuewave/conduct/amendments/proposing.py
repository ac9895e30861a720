"""A proposal is a stored version that only pilots can open, until it is made or dropped."""

from sqlalchemy import update

from cuewave.conduct import audit
from cuewave.conduct.amendments import history
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies import lifecycle
from cuewave.conduct.studies.lifecycle import Edit, Files, find_study, study_text
from cuewave.conduct.studies.versions import file_digests
from cuewave.core.words import a_reason
from cuewave.errors import Refusal
from cuewave.store import gate
from cuewave.store.database import Transaction
from cuewave.store.studies import Amendment, Study
from cuewave.study.problems import Problem, StudyRefusal, with_lines

PROPOSED = "proposed an amendment"


def propose(
    lab: Lab,
    name: str,
    text: str,
    files: Files | None = None,
    *,
    reason: str,
    based_on: int | None = None,
) -> int:
    """Takes the place of any earlier proposal, and gives its version."""
    reason = a_reason(reason)
    with lab.db.read() as tx:
        if not lifecycle.is_frozen(tx, find_study(tx, name)):
            raise Refusal(
                f'"{name}" is a draft, so it needs no amendment. Edit it, or use '
                "`cuewave study push`."
            )

    def check(tx: Transaction, study: Study, edit: Edit) -> None:
        problems = edit.amending.problems or lifecycle.unsafe_edits(lab, tx, study, edit.file)
        if study.unlinked_at and len(edit.file.waves) > len(edit.amending.before.waves):
            problems = [Problem(("waves",), "the study is unlinked, so nobody can come back.")]
        if problems:
            raise StudyRefusal("This amendment is refused:", with_lines(problems, edit.text))

    def keep(tx: Transaction, study: Study, edit: Edit) -> int:
        earlier = history.proposed(tx, study)
        if earlier and (edit.text, edit.digests) == (
            study_text(tx, study, earlier.version),
            file_digests(tx, study, earlier.version),
        ):
            earlier.reason = gate.clean(tx, study.id, reason)
            return earlier.version
        tx.execute(
            update(Amendment).filter_by(study_id=study.id, made_at=None).values(dropped=True)
        )
        version = edit.store(lab, tx, study)
        history.add(tx, study, version, edit.amending, reason)
        audit.record(lab, tx, PROPOSED, study, f"version {version}: {reason}")
        return version

    version = lifecycle.save_edit(lab, name, text, files, based_on, check, keep)
    with lab.db.read() as tx:
        amendment = tx.get(Amendment, (find_study(tx, name).id, version))
    if amendment is None or amendment.made_at:
        raise Refusal(f"Nothing differs from version {version}, so there is nothing to amend.")
    return version


def drop_proposal(lab: Lab, name: str, version: int) -> None:
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        still_proposed(tx, study, version).dropped = True
        audit.record(lab, tx, "dropped a proposed amendment", study, f"version {version}")


def still_proposed(tx: Transaction, study: Study, version: int) -> Amendment:
    amendment = tx.get(Amendment, (study.id, version))
    if amendment and amendment.made_at:
        raise Refusal("This amendment has been made already.")
    if amendment is None or amendment is not history.proposed(tx, study):
        raise Refusal(
            "This proposal has been dropped or replaced, or the study has been saved since. "
            "Nothing was changed. Propose it again from the present version."
        )
    return amendment
