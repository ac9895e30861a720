"""The contents of studies' files. They are written and deleted in pieces, a few a transaction, so
that no save waits long. Pieces count for nothing until a blob is published for them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, tuple_

from cuewave.errors import NotFound, Refusal
from cuewave.store.batches import filling, turn
from cuewave.store.database import Database
from cuewave.store.studies import Blob, BlobPiece, StudyAsset

PIECE_BYTES = 2**20
ABANDONED_AFTER = timedelta(hours=1)
_ROW_BYTES = 4096
_BLOB_LOCK = 0x63756562
_PIECE_KEY = tuple_(BlobPiece.sha256, BlobPiece.number)

Contents = Mapping[str, bytes]
"""By their digests."""
_WHOLE = select(Blob.content).filter_by(sha256=bindparam("digest"))
_PIECES = select(BlobPiece.content).filter_by(sha256=bindparam("digest")).order_by(BlobPiece.number)


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()


def read(connection: Connection, digest: str) -> bytes:
    whole = connection.scalar(_WHOLE, {"digest": digest})
    if whole is None:
        raise NotFound("This file is no longer stored.")
    return whole or b"".join(connection.scalars(_PIECES, {"digest": digest}))


def unstored(connection: Connection, contents: Contents) -> Contents:
    stored = set(connection.scalars(select(Blob.sha256).where(Blob.sha256.in_(contents))))
    return {digest: content for digest, content in contents.items() if digest not in stored}


def sizes_in_study(connection: Connection, study_id: int) -> dict[str, int]:
    """Of each content that any of its versions holds."""
    held = select(StudyAsset.sha256).filter_by(study_id=study_id)
    rest = select(func.coalesce(func.sum(func.length(BlobPiece.content)), 0))
    size = func.length(Blob.content) + rest.filter_by(sha256=Blob.sha256).scalar_subquery()
    return dict(connection.execute(select(Blob.sha256, size).where(Blob.sha256.in_(held))).all())


def stage(db: Database, contents: Contents, now: datetime) -> None:
    with db.reading() as connection:
        new = unstored(connection, contents)
    for pieces in _batches(new):
        with _short_turn(db) as connection:
            # Those of an interrupted push must not be cleared away for their age.
            earlier = _PIECE_KEY.in_([(each["sha256"], each["number"]) for each in pieces])
            named = BlobPiece.sha256.in_({each["sha256"] for each in pieces})
            connection.execute(delete(BlobPiece).where(named, earlier))
            connection.execute(insert(BlobPiece).values(stored_at=now), pieces)


def _batches(contents: Contents) -> Iterator[list[dict[str, Any]]]:
    pieces: Iterator[dict[str, Any]] = (
        {"sha256": digest, "number": number, "content": content[start : start + PIECE_BYTES]}
        for digest, content in contents.items()
        for number, start in enumerate(_starts(content))
    )
    return filling(pieces, lambda piece: max(len(piece["content"]), _ROW_BYTES), PIECE_BYTES)


def _starts(content: bytes) -> range:
    return range(0, len(content), PIECE_BYTES)


def publish(connection: Connection, contents: Contents) -> None:
    """After `stage`, in the transaction that stores what refers to them."""
    _keep_others_out(connection)
    if not (new := unstored(connection, contents)):
        return
    staged = select(func.count()).where(BlobPiece.sha256.in_(new))
    if connection.scalar(staged) != sum(len(_starts(content)) for content in new.values()):
        raise Refusal(
            "Some of the files were cleared away before all were stored. Send them again."
        )
    connection.execute(insert(Blob).values(content=b""), [{"sha256": digest} for digest in new])


def clear_unused(db: Database, now: datetime) -> None:
    """Blobs that no version holds, with their pieces, and the pieces of interrupted pushes."""
    unheld = ~exists().where(StudyAsset.sha256 == Blob.sha256)
    abandoned = ~exists().where(Blob.sha256 == BlobPiece.sha256)
    abandoned &= BlobPiece.stored_at < now - ABANDONED_AFTER
    for table, key, unused in (
        (Blob, [Blob.sha256], unheld),
        (BlobPiece, [BlobPiece.sha256, BlobPiece.number], abandoned),
    ):
        with db.reading() as connection:
            found = connection.execute(select(*key).where(unused)).all()
        for values in found:
            row = [column == value for column, value in zip(key, values, strict=True)]
            with _short_turn(db) as connection:
                connection.execute(delete(table).where(*row, unused))


@contextmanager
def _short_turn(db: Database) -> Iterator[Connection]:
    with turn(db) as tx:
        _keep_others_out(connection := tx.connection())
        yield connection


def _keep_others_out(connection: Connection) -> None:
    """Or a piece could be cleared away just as it is published. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_BLOB_LOCK)))
