"""Everything that can be exported by name. Each export leaves a line in the audit log."""

from dataclasses import replace
from typing import IO

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.exports.catalogue import tables_of
from cuewave.exports.export import codebook, contents, snapshot, write_csv
from cuewave.exports.psych_ds import write_psych_ds
from cuewave.exports.saves import write_saved_files
from cuewave.exports.scope import Selection
from cuewave.store.waiting import long_work

CODEBOOK, PSYCH_DS, CUSTOM_FILES = "codebook", "psych-ds", "custom-files"


def download(lab: Lab, name: str, what: str, output: IO[bytes], selection: Selection) -> int:
    """Gives the number of rows."""
    with long_work(), snapshot(lab, name, selection) as scope:
        if what == PSYCH_DS:
            rows = write_psych_ds(scope, output)
        elif what == CUSTOM_FILES:
            rows = write_saved_files(scope, output)
        elif what == CODEBOOK:
            tables = (
                replace(table, columns=tuple(contents(scope, table.name).columns))
                for table in tables_of(scope.tx, scope.study, scope.file)
            )
            rows = write_csv(codebook(tables), output)
        else:
            rows = write_csv(contents(scope, what), output)
    audit.record_if_possible(lab, f"exported {what}", scope.study, f"{rows} rows{selection}")
    return rows
