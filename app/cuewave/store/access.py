"""Researchers, their tokens and what they did."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from cuewave.store.base import Base, FreeText, Id


class User(Base):
    __tablename__ = "users"

    id: Mapped[Id]
    email: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    """owner or analyst."""
    password_hash: Mapped[str]
    login_key: Mapped[str] = mapped_column(unique=True)
    """What the sign-in cookie holds. A new one signs the user out everywhere."""
    created_at: Mapped[datetime]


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
    """A keyed hash of the address that was typed."""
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
