"""Asks every page, export and count how many people are included."""

import re

from sqlalchemy import func, select

from cuewave.store.studies import CellCount
from tests.support.studies import exported

STUDY = "/admin/studies/study"


def included_everywhere(lab, owner):
    def on_page(path, pattern):
        return int(re.search(pattern, owner.read(STUDY + path))[1])

    everyone, sessions = exported(lab, "participants"), exported(lab, "sessions")
    by_columns = sessions[(sessions["excluded"] == 0) & (sessions["complete"] == 1)]
    with lab.db.read() as tx:
        places = tx.scalar(select(func.sum(CellCount.kept)).filter_by(cohort="real"))
    return {
        "Overview": on_page("?data=real", r"Day 0 (\d+) included"),
        "People": on_page("/people?data=real&show=included", r"(\d+) pe\w+ \(included\)"),
        "Methods": on_page("/methods?data=real", r"Included (\d+) In all"),
        "participants, included only": len(exported(lab, "participants", included_only=True)),
        "sessions, included only": exported(lab, "sessions", included_only=True).subject.nunique(),
        "sessions, by their columns": by_columns["subject"].nunique(),
        "participants, by their column": int(everyone["included"].sum()),
        "places": places or 0,
    }
