"""Where the studies on Prolific are out of step with ours."""

from collections.abc import Iterator

from sqlalchemy import select

from cuewave.overview.notice import Notice
from cuewave.overview.view import View
from cuewave.store.outreach import ProlificWave


def about_prolific(view: View) -> Iterator[Notice]:
    for remote in view.tx.scalars(select(ProlificWave).filter_by(study_id=view.study.id)):
        if remote.error:
            day = view.file.wave(remote.wave).day
            text = f"Day {day}'s allow-list on Prolific is out of date."
            yield Notice("failed", text, "recruitment")
