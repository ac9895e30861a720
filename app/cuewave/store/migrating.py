"""Running the Alembic migrations."""

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from cuewave.errors import Refusal
from cuewave.resources import MIGRATIONS


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(connection: Connection, revision: str) -> None:
    try:
        command.upgrade(alembic_config(connection), revision)
    except CommandError as error:
        raise Refusal(
            "This database was written by a newer cuewave. Upgrade cuewave to open it."
        ) from error
