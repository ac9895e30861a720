"""The gate for text that a person or a service wrote. No known ID or address passes it.

A text gives a few marks, and an index gives the people who have those, so the cost does not grow
with the number of people.
"""

import hmac
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, TypeVar, cast, get_args

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Insert,
    Table,
    Update,
    bindparam,
    delete,
    event,
    insert,
    orm,
    select,
)

from cuewave.core.identifiers import matching_form
from cuewave.parts.base import Part
from cuewave.store.access import AuditEntry, User
from cuewave.store.people import Identity, IdentityMark, Tombstone, submission_id
from cuewave.store.redaction import (
    Name,
    Names,
    all_marks,
    distinctive_marks,
    out_of_answer,
    possible_names,
    strings_in,
)
from cuewave.store.sessions import Event
from cuewave.store.studies import Study
from cuewave.study.model import PlatformName

T = TypeVar("T")

IMPORTED = "import"
"""Stands for the platform in the tombstone of an imported person."""
_REHEARSAL = "rehearsal"
_NEVER_TEXT = frozenset({int, float, bool, type(None)})
_MOST_MARKS = 20_000
_LONGEST_TYPED = 10_000
IDENTITIES = select(
    *(Identity.id, Identity.study_id, Identity.participant_id, Identity.platform),
    *(Identity.platform_id, Identity.link_key, Identity.email, Identity.submissions),
)
_MARKED = IDENTITIES.join(IdentityMark).where(
    IdentityMark.mark.in_(bindparam("marks", expanding=True))
)
IS_UNMARKED = (Identity.platform != _REHEARSAL) & ~(
    select(IdentityMark.mark).filter_by(identity_id=Identity.id).exists()
)
_ANY_TOMBSTONE = select(Tombstone.study_id).limit(1)
_MARKS_OF = select(IdentityMark.mark).filter_by(identity_id=bindparam("identity"))
_OWN = IDENTITIES.where(Identity.participant_id == bindparam("person"))


def names_of(identities: Iterable[Any]) -> Iterator[Name]:
    """Of `Identity` objects, or rows of `IDENTITIES`. A rehearsal's people are nobody."""
    for each in identities:
        ids = (submission_id(each.submissions, session) for session in each.submissions or ())
        texts = {each.platform_id, each.link_key, each.email, *ids}
        for text in filter(None, texts if each.platform != _REHEARSAL else ()):
            yield Name(text, each.study_id, each.participant_id, each.link_key is not None)


def clean(tx: orm.Session, study_id: int, text: str) -> str:
    """As the next, knowing also the people whom the transaction has yet to write."""
    tx.flush()
    return clean_prose(tx.connection(), study_id, text)


def clean_prose(
    connection: Connection, study_id: int | None, text: str, *, lookalikes: bool = True
) -> str:
    """For what a researcher or a service wrote. Researchers' own addresses are no secret."""
    text = text.replace("\0", "").encode(errors="replace").decode()
    if not (marks := list(all_marks(text))):
        return text
    names = Names()
    for start in range(0, len(marks), _MOST_MARKS):
        found = connection.execute(_MARKED, {"marks": marks[start : start + _MOST_MARKS]})
        names.add(names_of(found))
    names.add(erased_names(connection, text))
    staff = set(connection.scalars(select(User.email))) if "@" in text else set()
    return names.out_of_prose(text, study_id, staff, lookalikes=lookalikes)


def erased_names(
    connection: Connection, text: str, study_id: int | None = None, *, plain: bool = True
) -> list[Name]:
    if not connection.scalar(_ANY_TOMBSTONE):
        return []
    found = erased_among(connection, possible_names(text, plain=plain))
    return [name for name in found if study_id in (None, name.study_id)]


def erased_among(connection: Connection, words: Iterable[str]) -> list[Name]:
    """Those who were erased or unlinked are known only by a hash, made with the server's secret."""
    if not (secret := connection.get_execution_options().get("secret")):
        return []
    by_digest = {
        tombstone_digest(secret, platform, form): word
        for word, form in ((word, matching_form(word)) for word in words)
        for platform in (*get_args(PlatformName), "direct", IMPORTED)
    }
    digests, names = list(by_digest), []
    query = select(Tombstone.study_id, Tombstone.digest)
    query = query.where(Tombstone.study_id.in_(select(Study.id)))
    for start in range(0, len(digests), _MOST_MARKS):
        some = query.where(Tombstone.digest.in_(digests[start : start + _MOST_MARKS]))
        names += [Name(by_digest[digest], study) for study, digest in connection.execute(some)]
    return names


def tombstone_digest(secret: str, platform: str, match: str) -> str:
    return hmac.digest(secret.encode(), f"tombstone\n{platform}\n{match}".encode(), "sha256").hex()


class AnswerGate:
    """For what one participant's browser sends in one request."""

    def __init__(self, connection: Connection, participant_id: int | None) -> None:
        self._connection, self._writer = connection, participant_id
        self._names: Names | None = None
        self._asked: set[int] = set()
        self._is_unlinked = False

    def clean(self, value: T, part: Part | None = None) -> T:
        """Timed trials hold no text, and so are spared every look-up."""
        if not _holds_text(value):
            return value
        if self._names is None:
            own = self._connection.execute(_OWN, {"person": self._writer}).all()
            self._names, self._is_unlinked = Names(names_of(own)), bool(self._writer) and not own
        text = "\n|".join(strings_in(value))
        marks = set(islice(distinctive_marks(text), _MOST_MARKS))
        if (new := marks - self._asked) and len(self._asked) < _MOST_MARKS:
            self._asked |= new
            self._names.add(names_of(self._connection.execute(_MARKED, {"marks": list(new)})))
        found = self._names.in_answer(text, self._writer, marks)
        if (marks or self._is_unlinked) and len(text) <= _LONGEST_TYPED:
            found += erased_names(self._connection, text, plain=self._is_unlinked)
        if found:
            return cast(T, out_of_answer(value, found, part and part.model_dump()))
        return value


def _holds_text(value: Any) -> bool:
    if isinstance(value, dict):
        # The names of our own fields are words. Any other key may have been typed.
        if value and not "".join(value).replace("_", "").isalpha():
            return True
        value = value.values()
    elif not isinstance(value, list):
        return isinstance(value, str) and bool(value)
    for each in value:  # noqa: SIM110, as every response passes here and a generator is slower
        if type(each) not in _NEVER_TEXT and _holds_text(each):
            return True
    return False


@cache
def free_text_columns(table: Table) -> list[str]:
    return [column.name for column in table.c if getattr(column, "info", {}).get("free_text")]


def guard(connection: Connection) -> None:
    """From now on, whatever it writes into a `FreeText` column is cleaned, so no caller can forget.
    An UPDATE does not say its study, so there a short ID needs `clean` first."""
    event.listen(connection, "before_execute", _clean_statement, retval=True)


def _clean_statement(
    connection: Connection, statement: Any, many: list[Any], one: Any, options: Any
) -> tuple[Any, list[Any], Any]:
    if not isinstance(statement, Insert | Update) or options.get("cleaned"):
        return statement, many, one
    table = cast(Table, statement.table)
    if not (columns := free_text_columns(table)):
        return statement, many, one

    def cleaned(row: dict[str, Any]) -> dict[str, str]:
        texts = {name: row[name] for name in columns if isinstance(row.get(name), str)}
        return {name: _clean_cell(connection, table, row, text) for name, text in texts.items()}

    given: dict[Any, Any] = {
        getattr(key, "key", key): value.value
        for key, value in (statement._values or {}).items()
        if isinstance(value, BindParameter)
    }
    if changed := {name: text for name, text in cleaned(given).items() if text != given[name]}:
        statement = statement.values(changed)
    return statement, [{**row, **cleaned(row)} for row in many], {**one, **cleaned(one)}


def _clean_cell(connection: Connection, table: Table, row: dict[str, Any], text: str) -> str:
    if table.name == Event.__tablename__:
        return AnswerGate(connection, None).clean(text.replace("\0", ""))
    about_a_study = table.name != AuditEntry.__tablename__ or bool(row.get("study"))
    return clean_prose(connection, row.get("study_id"), text, lookalikes=about_a_study)


def mark_the_unmarked(connection: Connection, *among: ColumnElement[bool]) -> None:
    found = connection.execute(IDENTITIES.where(IS_UNMARKED, *among))
    _insert_marks(connection, {(name.mark, each.id) for each in found for name in names_of([each])})


def _insert_marks(connection: Connection, marks: Iterable[tuple[int, int]]) -> None:
    if rows := [{"mark": mark, "identity_id": identity_id} for mark, identity_id in marks]:
        connection.execute(insert(IdentityMark), rows)


@event.listens_for(Identity, "after_insert")
@event.listens_for(Identity, "after_update")
def _keep_marks(_mapper: object, connection: Connection, identity: Identity) -> None:
    had = set(connection.scalars(_MARKS_OF, {"identity": identity.id}))
    has = {name.mark for name in names_of([identity])}
    if had - has:
        stale = delete(IdentityMark).filter_by(identity_id=identity.id)
        connection.execute(stale.where(IdentityMark.mark.in_(had - has)))
    _insert_marks(connection, ((mark, identity.id) for mark in has - had))
