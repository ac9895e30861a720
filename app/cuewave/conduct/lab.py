"""What every action needs: the database, the clock and the server's secret."""

import hmac
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from cuewave.clock import Clock, system_clock
from cuewave.settings import Settings, load_settings
from cuewave.store.database import Database, Transaction
from cuewave.store.studies import Study, StudyVersion
from cuewave.study.model import StudyFile
from cuewave.study.parsing import load_study


@dataclass(frozen=True)
class Lab:
    settings: Settings
    db: Database
    secret: str = field(repr=False)
    clock: Clock = system_clock
    actor: str = "command line"
    """Who the audit log says is acting."""
    _versions: dict[tuple[int, int], StudyFile] = field(default_factory=dict, repr=False)

    def version(self, source: Transaction | Connection, study_id: int, number: int) -> StudyFile:
        """A stored version never changes, so it is parsed once."""
        if (study_id, number) not in self._versions:
            query = select(StudyVersion.text).filter_by(study_id=study_id, number=number)
            self._versions[study_id, number] = load_study(source.execute(query).scalar_one())
        return self._versions[study_id, number]

    def file(self, source: Transaction | Connection, study: Study) -> StudyFile:
        return self.version(source, study.id, study.version)

    def keyed_hash(self, *words: object) -> str:
        message = "\n".join(map(str, words))
        return hmac.new(self.secret.encode(), message.encode(), "sha256").hexdigest()


def open_lab(settings: Settings | None = None, clock: Clock = system_clock) -> Lab:
    settings = settings or load_settings()
    database = Database(settings.database())
    database.migrate()
    return Lab(settings, database, settings.secret(), clock)
