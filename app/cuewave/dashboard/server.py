"""What spans the whole server: its studies, accounts, tokens and audit log."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, SQLColumnExpression, func, select, true

from cuewave.conduct.alerts.resolving import open_counts
from cuewave.conduct.lab import Lab
from cuewave.operations.grants import granted
from cuewave.store.access import AuditEntry, Token, TokenGrant, User, UserGrant
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.states import Cohort, Role
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

_AUDIT_PAGE = 100


def _seen(lab: Lab, name: SQLColumnExpression[str | None]) -> ColumnElement[bool]:
    return true() if lab.granted is None else name.in_(lab.granted)


def all_studies(lab: Lab) -> Sequence[Study]:
    """Those that the actor can see."""
    with lab.db.read() as tx:
        return tx.scalars(select(Study).where(_seen(lab, Study.name)).order_by(Study.name)).all()


def study_list(lab: Lab) -> list[tuple[Study, StudyFile, int, int]]:
    """Each study with its file, and how many real and rehearsed people it has."""
    real, studies = Participant.cohort == Cohort.REAL, all_studies(lab)
    counts = select(Participant.study_id, func.count().filter(real), func.count().filter(~real))
    with lab.db.read() as tx:
        people = {row[0]: row[1:] for row in tx.execute(counts.group_by(Participant.study_id))}
        return [(study, lab.file(tx, study), *people.get(study.id, (0, 0))) for study in studies]


def open_alerts_by_study(lab: Lab) -> dict[int, int]:
    with lab.db.read() as tx:
        return open_counts(tx)


def has_accounts(lab: Lab) -> bool:
    with lab.db.read() as tx:
        return tx.scalar(select(User.id).limit(1)) is not None


def all_users(lab: Lab) -> list[tuple[User, list[str]]]:
    """Each with the studies that it was granted."""
    with lab.db.read() as tx:
        users = tx.scalars(select(User).order_by(User.email)).all()
        return [(user, sorted(granted(tx, user) or ())) for user in users]


def working_tokens(lab: Lab) -> list[tuple[Token, list[str]]]:
    with lab.db.read() as tx:
        tokens = tx.scalars(select(Token).filter_by(revoked_at=None).order_by(Token.id)).all()
        return [(token, sorted(granted(tx, token) or ())) for token in tokens]


def who_can_see(tx: Transaction, study: Study) -> tuple[Sequence[User], Sequence[Token]]:
    """The accounts, administrators among them, and the working tokens."""
    granted = User.id.in_(select(UserGrant.holder_id).filter_by(study_id=study.id))
    users = select(User).where(granted | (User.role == Role.ADMINISTRATOR)).order_by(User.email)
    tokens = select(Token).filter_by(revoked_at=None).join(TokenGrant).filter_by(study_id=study.id)
    return tx.scalars(users).all(), tx.scalars(tokens.order_by(Token.id)).all()


def audit_page(lab: Lab, before: int | None) -> tuple[Sequence[AuditEntry], bool]:
    """The latest entries with an ID below `before`, and whether there are older ones. Entries
    about no study are for administrators."""
    query = select(AuditEntry).where(_seen(lab, AuditEntry.study))
    query = query.order_by(AuditEntry.id.desc()).limit(_AUDIT_PAGE + 1)
    with lab.db.read() as tx:
        entries = tx.scalars(query.where(AuditEntry.id < before) if before else query).all()
    return entries[:_AUDIT_PAGE], len(entries) > _AUDIT_PAGE
