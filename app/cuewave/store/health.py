"""Whether a save would be stored, found out with next to no writing."""

import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, ProgrammingError

from cuewave.store import waiting
from cuewave.store.waiting import Unavailable, cause_of

if TYPE_CHECKING:
    from cuewave.store.database import Database

LEAST_FREE_BYTES = 2 * 2**20
SPARE_BYTES = 10**9
"""Room for about 2,500 sessions of the robot task."""
WRITE_EVERY_S = 60
# They need the locks and the rights that a save needs, and change nothing.
_LIKE_A_SAVE = ("DELETE FROM responses WHERE 1 = 0", "UPDATE sessions SET tab = tab WHERE 1 = 0")


class Health:
    def __init__(self, db: "Database") -> None:
        self._db = db
        self._checking = threading.Lock()
        self._problem: str | None = None
        self._write_at = 0.0

    def check(self) -> None:
        """Raises `Unavailable`, with the cause, if a save would fail. Those who ask during a check
        share its answer, or at once get that of the last check if it failed."""
        if self._checking.acquire(blocking=False):
            try:
                with waiting.within(waiting.PARTICIPANT):
                    self._try()
                self._problem = None
            except DBAPIError as error:
                self._problem = cause_of(error)
                self.doubt()
            finally:
                self._checking.release()
        elif not self._problem:
            with self._checking:
                pass
        if problem := self._problem:
            raise Unavailable(problem)

    def doubt(self) -> None:
        """After any write fails, checks really write until one succeeds."""
        self._write_at = 0.0

    def is_short_of_room(self, home: Path) -> bool:
        """Whether what is left should be kept for participants. PostgreSQL does not tell, but
        usually shares the disk of `home`, as under Compose."""
        db = self._db
        disk = shutil.disk_usage(Path(str(db.engine.url.database)).parent if db.is_sqlite else home)
        return disk.free < min(SPARE_BYTES, disk.total // 10)

    def _try(self) -> None:
        db = self._db
        if db.is_sqlite:
            _check_room(Path(str(db.engine.url.database)).parent)
        with db.writing() as connection:
            for statement in _LIKE_A_SAVE:
                connection.exec_driver_sql(statement)
            if time.monotonic() >= self._write_at:
                self._write_at = time.monotonic() + WRITE_EVERY_S
                _write_a_page(db, connection)


def _check_room(folder: Path) -> None:
    try:
        free = shutil.disk_usage(folder).free
    except OSError as error:
        raise Unavailable(f"{folder}: {error.strerror}") from error
    if free < LEAST_FREE_BYTES:
        raise Unavailable("the database's disk is full")


def _write_a_page(db: "Database", connection: Connection) -> None:
    """Only this shows a quota, a failing drive, or a full disk on another machine."""
    if db.is_sqlite:
        connection.exec_driver_sql("PRAGMA user_version=0")
        return
    # A new table needs new room, where a row would fit in a page that is there, and locks nothing
    # that another replica needs. A role that may not make one goes without.
    with suppress(ProgrammingError), connection.begin_nested():
        connection.exec_driver_sql("CREATE TEMPORARY TABLE health ON COMMIT DROP AS SELECT 1")
