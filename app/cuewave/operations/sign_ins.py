"""Sign-ins. The browser has a key, and the server decides how long that works."""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from hashlib import sha256

from sqlalchemy import ColumnElement, delete, select

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.core.user_agents import read_user_agent
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.store.access import SignIn, User
from cuewave.store.database import Transaction

LIFETIME = timedelta(hours=12)


def digest(key: str) -> str:
    return sha256(key.encode()).hexdigest()


def _browser(user_agent: str) -> str | None:
    browser, _, system = read_user_agent(user_agent)
    return f"{browser} on {system}" if browser and system else browser


def begin(lab: Lab, user: User, user_agent: str = "") -> str:
    """For someone whose password, and code if they need one, were right. Gives the cookie's key."""
    key, now = secrets.token_urlsafe(24), lab.clock()
    as_checked = ("id", "login_key", "code_secret", "code_required")
    unchanged = select(User.id).filter_by(**{name: getattr(user, name) for name in as_checked})
    with lab.db.write() as tx:
        if tx.scalar(unchanged.with_for_update()) is None:
            raise Refusal("The account was changed just now. Please sign in again.")
        tx.execute(delete(SignIn).where(SignIn.at <= now - LIFETIME))
        tx.add(SignIn(digest=digest(key), user_id=user.id, at=now, browser=_browser(user_agent)))
    return key


def _is_current(lab: Lab) -> ColumnElement[bool]:
    return SignIn.at > lab.clock() - LIFETIME


def user_of(lab: Lab, tx: Transaction, key: str) -> User | None:
    query = select(User).join(SignIn).where(SignIn.digest == digest(key), _is_current(lab))
    return tx.scalar(query)


def listed(lab: Lab, user: User) -> Sequence[SignIn]:
    query = select(SignIn).filter_by(user_id=user.id).where(_is_current(lab))
    with lab.db.read() as tx:
        return tx.scalars(query.order_by(SignIn.at.desc())).all()


def sign_out(lab: Lab, key: str) -> None:
    with lab.db.write() as tx:
        tx.execute(delete(SignIn).filter_by(digest=digest(key)))


def end(lab: Lab, tx: Transaction, user: User, only: str | None = None, but: str = "") -> int:
    """Ends all of this user's, and gives how many. `only` and `but` are digests."""
    theirs = delete(SignIn).filter_by(user_id=user.id).where(SignIn.digest != but)
    theirs = theirs if only is None else theirs.filter_by(digest=only)
    began = tx.scalars(theirs.returning(SignIn.at)).all()
    if count := sum(at > lab.clock() - LIFETIME for at in began):
        audit.record(lab, tx, f"ended {count_of(count, 'sign-in', 'sign-ins')}", detail=user.email)
    return count
