"""Researchers, their tokens and what they did."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, Id
from cuewave.store.states import FormState, Role


class User(Base):
    __tablename__ = "users"

    id: Mapped[Id]
    email: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str]
    login_key: Mapped[str] = mapped_column(unique=True)
    """Changes with the password, and so tells which browsers have signed in since."""
    created_at: Mapped[datetime]


class SignIn(Base):
    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    """A hash of the key in the browser's cookie."""
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    at: Mapped[datetime]


class SentForm(Base):
    __tablename__ = "sent_forms"

    digest: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    state: Mapped[FormState]
    sealed: Mapped[str | None]
    """What came of it, encrypted under a key that only the browser has."""


class Token(Base):
    __tablename__ = "tokens"

    id: Mapped[Id]
    label: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]


class SignInAttempt(Base):
    __tablename__ = "sign_in_attempts"

    id: Mapped[Id]
    account: Mapped[str] = mapped_column(index=True)
    """A keyed hash of the address that was typed and, if it is a known one, the browser."""
    at: Mapped[datetime] = mapped_column(index=True)


class AuditEntry(Base):
    """Names people by subject code only, so that it can outlive an unlinking."""

    __tablename__ = "audit"

    id: Mapped[Id]
    at: Mapped[datetime]
    actor: Mapped[str]
    action: Mapped[str]
    study: Mapped[str | None]
    subject: Mapped[str | None] = mapped_column(index=True)
    detail: Mapped[FreeText] = mapped_column(default="")


class SecretCheck(Base):
    """One row, from which a server can tell whether it has the same secret as the others."""

    __tablename__ = "secret_check"

    id: Mapped[Id]
    digest: Mapped[str]
