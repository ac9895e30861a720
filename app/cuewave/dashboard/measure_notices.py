"""Rules and bonuses that may rest on only some of an experiment's rows."""

from collections.abc import Iterator

from cuewave.conduct.studies.measure_checks import silent_on_missing
from cuewave.dashboard.notice import Notice
from cuewave.dashboard.view import View


def about_measures(view: View) -> Iterator[Notice]:
    for each in silent_on_missing(view.file) if view.study.launched_at else ():
        yield Notice(
            "late",
            f"The study does not say how missing values count in {each.name}.{each.measure_name}, "
            f"so {each.users} may rest on only some rows.",
            "setup",
        )
