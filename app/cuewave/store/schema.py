"""Every table, and the migrations that create them."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection

from cuewave.errors import Refusal
from cuewave.resources import MIGRATIONS
from cuewave.store import access, outreach, payments, people, sessions, studies
from cuewave.store.base import Base

TABLE_MODULES = (access, outreach, payments, people, sessions, studies)
metadata = Base.metadata


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


@cache
def latest_revision() -> str:
    return str(ScriptDirectory.from_config(alembic_config()).get_current_head())


def upgrade(connection: Connection, revision: str = "head") -> None:
    try:
        command.upgrade(alembic_config(connection), revision)
    except CommandError as error:
        raise Refusal(
            "This database was written by a newer cuewave. Upgrade cuewave to open it."
        ) from error
