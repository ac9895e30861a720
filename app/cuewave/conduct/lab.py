"""What every action needs: the database, the clock and the server's secret."""

import hmac
import logging
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection, select, update
from sqlalchemy.orm import configure_mappers

from cuewave.conduct.part_descriptions import describe_from_data
from cuewave.core.clock import Clock, system_clock
from cuewave.core.settings import Settings, load_settings
from cuewave.errors import Refusal
from cuewave.parts.registry import part_types
from cuewave.store import backup_folder, schema
from cuewave.store.backup import back_up, why_it_failed
from cuewave.store.database import Database, Transaction
from cuewave.store.studies import Study, StudyVersion
from cuewave.store.waiting import OUTAGES
from cuewave.study.filter_lists import lists_of_people
from cuewave.study.model import StudyFile
from cuewave.study.parsing import load_study

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lab:
    settings: Settings
    db: Database
    secret: str = field(repr=False)
    clock: Clock = system_clock
    actor: str = "command line"
    """Who the audit log says is acting."""
    granted: frozenset[str] | None = None
    """The names of the only studies that the actor may know of. None for all of them."""
    _versions: dict[tuple[int, int], StudyFile] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self.db.know_secret(self.secret)

    def version(self, source: Transaction | Connection, study_id: int, number: int) -> StudyFile:
        """What a session runs on never changes, so it is parsed once."""
        if (study_id, number) not in self._versions:
            self._versions[study_id, number] = _read_version(source, study_id, number)
        return self._versions[study_id, number]

    def file(self, source: Transaction | Connection, study: Study) -> StudyFile:
        file = self.version(source, study.id, study.version)
        if lists_of_people(file.prolific.filters):
            # Any process may since have erased someone from its lists.
            return _read_version(source, study.id, study.version)
        return file

    def keep_descriptions(self, study: Study) -> None:
        """Stores what its tasks declare now, against the day that one is uninstalled."""
        with self.db.read() as tx:
            file = _read_version(tx, study.id, study.version)
            lost = {} if study.part_descriptions else file.missing_parts
            found = {name: describe_from_data(tx, study, name, lost[name].type) for name in lost}
        if (described := file.part_descriptions(found)) != study.part_descriptions:
            with self.db.write() as tx:
                unchanged = update(Study).filter_by(id=study.id, version=study.version)
                tx.execute(unchanged.values(part_descriptions=described))

    def keyed_hash(self, *words: object) -> str:
        message = "\n".join(map(str, words))
        return hmac.new(self.secret.encode(), message.encode(), "sha256").hexdigest()


def _read_version(source: Transaction | Connection, study_id: int, number: int) -> StudyFile:
    query = select(StudyVersion.text, Study.part_descriptions).join_from(StudyVersion, Study)
    query = query.where(Study.id == study_id, StudyVersion.number == number)
    return load_study(*source.execute(query).one())


def load_ahead() -> None:
    """What each process that is forked afterwards would otherwise do for itself, on first use."""
    part_types()
    configure_mappers()


def open_lab(settings: Settings | None = None, clock: Clock = system_clock) -> Lab:
    lab = lab_as_it_is(settings, clock)
    bring_up_to_date(lab)
    return lab


def lab_as_it_is(settings: Settings | None = None, clock: Clock = system_clock) -> Lab:
    """Its database may be new, or that of an older release."""
    settings = settings or load_settings()
    return Lab(settings, Database(settings.database()), settings.secret(), clock)


def bring_up_to_date(lab: Lab) -> None:
    _migrate(lab)
    with lab.db.read() as tx:
        undescribed = tx.scalars(select(Study).filter_by(part_descriptions=None)).all()
    for study in undescribed:
        # One study's trouble, or a full disk, must not keep the others from being opened.
        with suppress(Refusal, ValueError, *OUTAGES):
            lab.keep_descriptions(study)


def _migrate(lab: Lab) -> None:
    now = lab.clock()
    path = lab.settings.backups / backup_folder.new_name(lab.db, backup_folder.BEFORE_UPGRADE, now)
    made: list[str] = []

    def back_up_first(revision: str) -> None:
        try:
            backup_folder.ready(lab.settings)
            back_up(lab.db, path)
        except (Refusal, OSError) as error:
            stopped = "The database was not upgraded, as it could not be backed up first."
            raise Refusal(f"{stopped} {why_it_failed(error)}") from error
        made.append(revision)
        _log.warning(
            "Upgrading the database. A backup of it as it was is in %s. That holds platform IDs, "
            "also any that the upgrade takes out of free text.",
            path,
        )

    try:
        lab.db.migrate(first=back_up_first)
    except Exception:
        # A service that is started again and again would otherwise fill the disk with copies.
        if made:
            with suppress(*OUTAGES), lab.db.reading() as connection:
                if schema.revision_of(connection) in made:
                    path.unlink()
        raise
    if made:
        with lab.db.write() as tx:
            backup_folder.add_to_list(tx, path, now, path.stat().st_size)
