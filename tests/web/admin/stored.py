"""Everything that a database holds, for looking for what must not be in it."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from cuewave.store.base import Base


def rows_by_table(lab):
    with lab.db.reading() as connection:
        return {
            name: repr(list(map(tuple, connection.execute(select(table))))).encode()
            for name, table in Base.metadata.tables.items()
        }


def bytes_by_file(lab):
    """PostgreSQL's are those of tables, indexes, long values and statistics, but not its log."""
    paths = list(lab.settings.home.glob("cuewave.sqlite*"))
    if not lab.db.is_sqlite:
        with lab.db.reading() as connection:
            connection.exec_driver_sql("CHECKPOINT")
            folder = connection.exec_driver_sql(
                "SELECT current_setting('data_directory') || '/base/' || oid FROM pg_database"
                " WHERE datname = current_database()"
            )
            paths = list(Path(folder.scalar_one()).iterdir())
    contents = {}
    for path in paths:
        with suppress(FileNotFoundError):
            contents[f"file {path.name}"] = path.read_bytes()
    return contents


def holding(contents, *texts):
    """The names of those that hold any of `texts`, in any letter case."""
    wanted = [text.lower().encode() for text in texts]
    lowered = {name: held.lower() for name, held in contents.items()}
    return {name for name, held in lowered.items() if any(text in held for text in wanted)}


def tables_holding(lab, *texts):
    """Names the tables, and the files, which are read byte by byte."""
    return holding(rows_by_table(lab) | bytes_by_file(lab), *texts)
