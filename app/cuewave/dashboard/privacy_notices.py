"""Deletions that are not yet complete."""

from collections.abc import Iterator

from cuewave.dashboard.notice import Notice
from cuewave.dashboard.view import View
from cuewave.store import purge


def about_deletions(view: View) -> Iterator[Notice]:
    if purge.is_pending(view.tx, view.study.id):
        text = (
            "Something that was erased or deleted is still in the database's files. The server "
            "clears it once no export is running and, in a large database, nobody is playing."
        )
        yield Notice("late", text, "overview")
