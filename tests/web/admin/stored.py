"""Everything that a database holds, for looking for what must not be in it."""

from sqlalchemy import select

from cuewave.store.base import Base


def tables_holding(lab, text):
    """Names the tables with `text` in any letter case, and for SQLite the files, byte by byte."""
    with lab.db.reading() as connection:
        contents = {
            name: repr(connection.execute(select(table)).all()).encode()
            for name, table in Base.metadata.tables.items()
        }
    contents |= {path.name: path.read_bytes() for path in lab.settings.home.glob("*.sqlite*")}
    return {name for name, held in contents.items() if text.lower().encode() in held.lower()}
