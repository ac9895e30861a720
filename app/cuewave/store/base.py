"""Column types and conventions that all tables share."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar, TypeVar

from sqlalchemy import JSON, DateTime, Dialect, Enum, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, class_mapper, mapped_column


class UtcDateTime(TypeDecorator[datetime]):
    """Stored without a zone, so that no database or connection setting can shift it."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


@compiles(Enum)
def _enum_as_text(*_type_and_compiler: object, **_options: object) -> str:
    """Not a VARCHAR as long as the longest member, which a new member could outgrow."""
    return "TEXT"


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "pk": "pk_%(table_name)s",
            "ck": "ck_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        StrEnum: Enum(
            StrEnum,
            native_enum=False,
            create_constraint=True,
            values_callable=lambda members: [member.value for member in members],
        ),
        datetime: UtcDateTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[str]: JSON(none_as_null=True),
        list[dict[str, Any]]: JSON(none_as_null=True),
    }


Row = TypeVar("Row", bound=Base)


def unstored_copy(row: Row, **changes: object) -> Row:
    """It belongs to no transaction, so nothing that is done to it is written."""
    values = {name: getattr(row, name) for name in class_mapper(type(row)).columns.keys()}  # noqa: SIM118
    return type(row)(**values | changes)


Id = Annotated[int, mapped_column(primary_key=True)]
FreeText = Annotated[str, mapped_column(info={"free_text": True})]
"""Written by a person or a service, so it passes the gate on its way in, and erasure sweeps it."""
StudyId = Annotated[int, mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))]
ParticipantId = Annotated[int, mapped_column(ForeignKey("participants.id", ondelete="CASCADE"))]
IdentityId = Annotated[int, mapped_column(ForeignKey("identities.id", ondelete="CASCADE"))]
SessionId = Annotated[int, mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"))]
