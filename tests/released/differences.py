"""Every way in which today's exports are meant to differ from a release's.

Each function is given one of the release's rows, and changes it to what is expected now, or clears
it if the row is meant to be gone. Its docstring is the reason. New columns need no entry.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Export:
    study: str
    selection: str
    """A key of `selections` in facts.json, or psych-ds."""
    table: str
    restored: bool


def unpaid_amounts_are_held_after_a_restore(export, row):
    """A backup can't know what was paid after it was made."""
    doubt = "Restored from a backup: check that it was not paid since"
    if export.restored and export.table == "payments" and export.selection != "rehearsal":
        held_by_platform = row["note"].startswith(("Prolific does not know", "The submission is"))
        if row["state"] == "owed" or held_by_platform:
            row.update(state="held", note=doubt)
        elif row["state"] == "held":
            row["note"] += f". {doubt}"


def leaked_ids_are_removed(export, row):
    """The upgrade takes known IDs out of reasons and comments."""
    for name in row.keys() & {"override_reason", "text"}:
        row[name] = re.sub("5eed[0-9a-f]{20}", "[ID]", row[name])


def a_follow_up_counts_only_while_day_0_stands(export, row):
    """This person's day 0 was voided after their day 3. The release's pages disagreed on them."""
    if row["subject"] == "cmmi94fmj8i3":
        if export.selection == "included" and export.table != "payments":
            row.clear()
        elif "excluded" in row and export.table != "participants":
            row["excluded"] = "1"


INTENDED = {
    "0001": [
        unpaid_amounts_are_held_after_a_restore,
        leaked_ids_are_removed,
        a_follow_up_counts_only_while_day_0_stands,
    ],
}
