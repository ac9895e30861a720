"""Several of one person's calls in one transaction, for a simulation.

Each call runs the code that a browser's does. It is only spared the commit, and reading again what
the one before has just written. The transaction ends as soon as anyone else could be kept waiting.
"""

import time
from contextlib import ExitStack
from typing import Any, Self

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import locks, saving, steps
from cuewave.conduct.sessions.messages import Save, Step
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.store.batches import without_garbage_collection
from cuewave.store.database import Transaction

_LOOK_EVERY_S = 0.003


class Stretch:
    """For one person. Leaving it commits, or on an error takes back what was not committed."""

    def __init__(self, lab: Lab) -> None:
        self._lab, self._open = lab, ExitStack()
        self._tx: Transaction | None = None
        self._record: SessionRecord | None = None
        self._next_look = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._tx = self._record = None
        self._open.__exit__(*error)

    @property
    def tx(self) -> Transaction:
        if self._tx is None:
            self._lab.db.let_others_write()
            self._open.enter_context(without_garbage_collection())
            self._tx = self._open.enter_context(self._lab.db.write())
        return self._tx

    def next_step(self, token: str, tab: int) -> Step | None:
        """None in place of a last page, which nobody would read."""
        self.give_way()
        if self._record is None or self._record.session.token != token:
            session = locks.lock_session(self.tx, token)
            self._record = SessionRecord.of(self._lab, self.tx, session)
        found = steps.step_of(self._lab, self._record, tab)
        return found if isinstance(found, Step) else None

    def save(self, sent: Save) -> None:
        self.give_way()
        if not (self._record and self._record.waiting):
            self.commit()
            self._lab.db.let_others_write()
            saving.save(self._lab, sent)
        elif not saving.save_into(self._lab, self._record, sent):
            self.commit()

    def give_way(self) -> None:
        """Commits if others are held up."""
        if self._tx and (now := time.monotonic()) >= self._next_look:
            self._next_look = now + _LOOK_EVERY_S
            if self._lab.db.keeps_others_waiting(with_shared_rows=locks.holds_a_study(self._tx)):
                self.commit()

    def commit(self) -> None:
        self.__exit__(None, None, None)
