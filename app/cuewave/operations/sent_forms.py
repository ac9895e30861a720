"""Which dashboard forms have been sent, and what came of each, so that none acts twice.

An outcome can hold a platform ID or a new password. It is encrypted under the form's key, which
only the browser has: the database and the server's secret together can't open it."""

import json
import secrets
import time
from base64 import urlsafe_b64encode
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import delete, select, update

from cuewave.conduct.lab import Lab
from cuewave.store.access import SentForm
from cuewave.store.states import FormState

OUTCOME_LASTS = timedelta(hours=1)
RECORD_LASTS = timedelta(days=7)
PATIENCE_S = 30.0
_POLL_S = 0.05


def _cipher(lab: Lab, key: str) -> Fernet:
    return Fernet(urlsafe_b64encode(bytes.fromhex(lab.keyed_hash("form cipher", key))))


def seal(lab: Lab, key: str, content: Any) -> str:
    return _cipher(lab, key).encrypt(json.dumps(content).encode()).decode()


def unseal(lab: Lab, key: str, sealed: str) -> Any:
    """None if it was not sealed under this key."""
    try:
        return json.loads(_cipher(lab, key).decrypt(sealed.encode()))
    except InvalidToken:
        return None


def _digest(lab: Lab, key: str) -> str:
    return lab.keyed_hash("form", key)


def claim(lab: Lab, key: str) -> bool:
    """True for exactly one of the requests that bring this key. A refusal frees it again."""
    digest = _digest(lab, key)
    new = lab.db.insert_new(SentForm).values(digest=digest, at=lab.clock(), state=FormState.RUNNING)
    with lab.db.write() as tx:
        tx.execute(delete(SentForm).filter_by(digest=digest, state=FormState.REFUSED))
        return tx.scalar(new.returning(SentForm.digest)) is not None


def release(lab: Lab, key: str) -> None:
    with lab.db.write() as tx:
        tx.execute(delete(SentForm).filter_by(digest=_digest(lab, key)))


def finish(lab: Lab, key: str, outcome: Any, *, refused: bool = False) -> None:
    ended = {
        "state": FormState.REFUSED if refused else FormState.DONE,
        "sealed": seal(lab, key, outcome),
    }
    with lab.db.write() as tx:
        tx.execute(update(SentForm).filter_by(digest=_digest(lab, key)).values(ended))


def find(lab: Lab, key: str) -> SentForm | None:
    with lab.db.read() as tx:
        return tx.get(SentForm, _digest(lab, key))


def wait_for(lab: Lab, key: str) -> SentForm | None:
    """The request that claimed it may be in another process, or on another machine."""
    deadline = time.monotonic() + PATIENCE_S
    while (
        (sent := find(lab, key)) and sent.state == FormState.RUNNING and time.monotonic() < deadline
    ):
        time.sleep(_POLL_S)
    return sent


def outcome(lab: Lab, key: str, sent: SentForm | None) -> Any:
    if sent is None or sent.sealed is None or sent.at <= lab.clock() - OUTCOME_LASTS:
        return None
    return unseal(lab, key, sent.sealed)


def keep(lab: Lab, content: Any) -> str:
    """For what is too long for a cookie. Gives the key that `kept` takes."""
    key = secrets.token_urlsafe(16)
    sealed = seal(lab, key, content)
    with lab.db.write() as tx:
        tx.add(
            SentForm(
                digest=_digest(lab, key), at=lab.clock(), state=FormState.REFUSED, sealed=sealed
            )
        )
    return key


def kept(lab: Lab, key: str) -> Any:
    return outcome(lab, key, find(lab, key))


def forget_old(lab: Lab) -> None:
    now = lab.clock()
    old = SentForm.at <= now - RECORD_LASTS
    stale = (SentForm.at <= now - OUTCOME_LASTS) & SentForm.sealed.is_not(None)
    with lab.db.read() as tx:
        if tx.scalar(select(SentForm.digest).where(old | stale).limit(1)) is None:
            return
    with lab.db.write() as tx:
        tx.execute(delete(SentForm).where(old))
        tx.execute(update(SentForm).where(stale).values(sealed=None))
