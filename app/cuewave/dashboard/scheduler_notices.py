"""Background work that is failing."""

from collections.abc import Iterator

from sqlalchemy import select

from cuewave.dashboard.notice import Notice
from cuewave.dashboard.view import View
from cuewave.store.jobs import JobFailure


def about_scheduler(view: View) -> Iterator[Notice]:
    ours = (JobFailure.study_id == view.study.id) | JobFailure.study_id.is_(None)
    found = view.tx.scalars(select(JobFailure).where(ours).order_by(JobFailure.since.desc()))
    # Two replicas can each have recorded it.
    for each in {each.job: each for each in found}.values():
        when = f"{each.since:%-d %B, %H:%M} UTC"
        text = f"{each.job} has been failing since {when} ({each.error}). It is being retried."
        yield Notice("failed", f"{text} The server's log has the details.", "overview")
