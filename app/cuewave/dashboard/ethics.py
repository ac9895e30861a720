"""What an ethics board asks of a study, read from its file, its data and the server's settings."""

from dataclasses import dataclass
from inspect import getdoc

from sqlalchemy import func, select

from cuewave.conduct.invitations.messages import can_mail
from cuewave.core.language import speaking
from cuewave.dashboard.server import who_can_see
from cuewave.dashboard.view import View
from cuewave.operations import backups
from cuewave.parts.base import Part
from cuewave.parts.columns import Table
from cuewave.parts.consent import Consent, ConsentShow
from cuewave.parts.form import Form, Question
from cuewave.parts.questionnaire import Questionnaire
from cuewave.parts.skipping import in_words
from cuewave.platforms.links import PLATFORMS
from cuewave.store.people import Identity, Participant
from cuewave.store.prolific import ProlificAccount, ProlificWave
from cuewave.store.states import Cohort
from cuewave.study import condition_words
from cuewave.study.missing_tasks import MissingPart
from cuewave.study.model import StudyFile


@dataclass(frozen=True)
class Asked:
    """One part of the study, and what it records."""

    name: str
    part: Part
    days: list[int]
    file: StudyFile

    @property
    def summary(self) -> str:
        if isinstance(self.part, MissingPart):
            return f'A part of the task "{self.part.known.task}", which is not installed now.'
        return " ".join((getdoc(type(self.part)) or "").partition("\n\n")[0].split())

    @property
    def questions(self) -> list[tuple[str, str]]:
        """Each as participants read it, with how it is answered."""
        with speaking(self.file.speech):
            if isinstance(self.part, Questionnaire):
                items = enumerate(self.part.wording(), 1)
                return [(item, in_words(self.part.requires(n))) for n, item in items]
            questions = self.part.questions if isinstance(self.part, Form) else ()
            return [(each.field().label, _way_of_answering(each, self.file)) for each in questions]

    @property
    def consent_form(self) -> ConsentShow | None:
        with speaking(self.file.speech):
            return self.part.form() if isinstance(self.part, Consent) else None

    @property
    def takes_free_text(self) -> bool:
        questions = self.part.questions if isinstance(self.part, Form) else ()
        return any(each.type in ("line", "text") for each in questions)

    @property
    def tables(self) -> tuple[Table, ...]:
        """Those of a task. The answers to questions need no more explaining."""
        return () if self.questions else self.part.tables


def _way_of_answering(question: Question, file: StudyFile) -> str:
    typed = "a number" if question.type == "number" else "free text"
    way = " / ".join(question.field().options) or typed
    when = question.when
    only = f"asked only when {condition_words.in_words(when, file)}" if when else ""
    return ", ".join(filter(None, (way, in_words(question.required), only)))


class Ethics:
    def __init__(self, view: View) -> None:
        tx, study, file = view.tx, view.study, view.file
        self.parts = [
            Asked(name, part, [wave.day for wave in file.waves if name in wave.part_names], file)
            for name, part in file.parts_in_use.items()
        ]
        self.has_earned_bonus = any(map(file.largest_awards, file.waves))

        real = select(Participant.source).filter_by(study_id=study.id, cohort=Cohort.REAL)
        known = select(Identity.platform).filter_by(study_id=study.id).outerjoin(Participant)
        known = known.where(Participant.id.is_(None) | (Participant.cohort == Cohort.REAL))
        # The file may no longer name a platform from which people have come.
        names = {*file.recruitment.platforms, *tx.scalars(real.union(known))}
        self.platforms = [platform for name, platform in PLATFORMS.items() if name in names]
        self.has_imported = bool(tx.scalar(real.where(Participant.imported).limit(1)))
        addresses = select(func.count(Identity.email)).filter_by(study_id=study.id)
        self.addresses = tx.scalars(addresses).one()
        self.mail_server = view.lab.settings.smtp_host if can_mail(view.lab) else None

        self.has_token = tx.get(ProlificAccount, study.id) is not None
        waves = select(func.count(ProlificWave.remote_id)).filter_by(study_id=study.id)
        self.had_token = bool(tx.scalar(waves))

        self.users, self.tokens = who_can_see(tx, study)
        database = view.lab.db
        self.database_host = None if database.is_sqlite else database.engine.url.host or "localhost"
        self.backups, self.backup_days = backups.backup_state(view.lab), backups.KEEP_DAYS
