"""CSV exports. The command, the dashboard and the API all write these same bytes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO

from cuewave.conduct.amendments import rejudging
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.errors import NotFound, Refusal
from cuewave.exports.catalogue import CUSTOM_SAVES, all_tables, part_tables
from cuewave.exports.cells import cells, csv_bytes
from cuewave.exports.entry_rows import entry_rows
from cuewave.exports.part_rows import part_rows
from cuewave.exports.records import BUILDERS
from cuewave.exports.saves import saves_table
from cuewave.exports.scope import Contents, Scope, Selection
from cuewave.parts.columns import Column, Table


@contextmanager
def snapshot(lab: Lab, name: str, selection: Selection) -> Iterator[Scope]:
    if not selection.rehearsal:
        # After an interrupted amendment, part of the sample would still have the old verdicts.
        with lab.db.read() as tx:
            study = find_study(tx, name)
        rejudging.catch_up(lab, study)
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file = lab.file(tx, study)
        if selection.day is not None and file.position_of(selection.day) is None:
            days = ", ".join(str(wave.day) for wave in file.waves)
            raise Refusal(f'"{name}" has no wave on day {selection.day}. Its days are {days}.')
        yield Scope(tx, study, file, selection, lab.clock())


def contents(scope: Scope, table: str) -> Contents:
    if table in BUILDERS:
        return BUILDERS[table](scope)
    if table == CUSTOM_SAVES.name:
        return saves_table(scope)
    if (declared := part_tables(scope.file).get(table)) is None:
        known = ", ".join(all_tables(scope.file))
        raise NotFound(f'There is no table "{table}". Choose from {known}.')
    return (entry_rows if declared.from_entries else part_rows)(scope, declared)


def codebook(tables: Iterable[Table]) -> Contents:
    """What each exported column means."""
    header = [Column(name, "", holds="label") for name in ("table", "column", "meaning", "unit")]
    columns = ((table.name, column) for table in tables for column in table.columns)
    return Contents(header, [[cells((name, c.name, c.meaning, c.unit)) for name, c in columns]])


def write_csv(found: Contents, output: IO[bytes]) -> int:
    """Gives the number of rows."""
    output.write(csv_bytes([cells(column.name for column in found.columns)]))
    count = 0
    for chunk in found.chunks:
        output.write(csv_bytes(chunk))
        count += len(chunk)
    return count


def tables_as_csv(
    lab: Lab, name: str, tables: Iterable[str], selection: Selection
) -> dict[str, bytes]:
    """For analyses: those of `tables` that have rows, all from one snapshot."""
    written = {}
    with snapshot(lab, name, selection) as scope:
        for table in tables:
            output = BytesIO()
            if write_csv(contents(scope, table), output):
                written[table] = output.getvalue()
    return written
