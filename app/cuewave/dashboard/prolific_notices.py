"""Where the studies on Prolific are out of step with ours."""

from collections.abc import Iterator

from cuewave.conduct.prolific import groups as prolific_groups
from cuewave.conduct.prolific import sync as prolific_sync
from cuewave.core.words import count_of
from cuewave.dashboard.notice import Notice
from cuewave.dashboard.view import View
from cuewave.store.prolific import ProlificAccount, ProlificWave


def about_prolific(view: View) -> Iterator[Notice]:
    if view.tx.get(ProlificAccount, view.study.id):
        for remote in prolific_sync.waves_of(view.tx, view.study):
            if notice := notice_about(view, remote):
                yield notice


def notice_about(view: View, remote: ProlificWave) -> Notice | None:
    """Analysts see these too, so Prolific's own words stay on the Recruitment tab."""
    ours = (view.lab, view.tx, view.study)
    day = f"Day {view.file.wave(remote.wave).day}"
    wanted = prolific_sync.should_recruit(*ours, remote.wave)
    if prolific_sync.is_behind(*ours, remote):
        lag = "is still paused on Prolific"
        if not wanted:
            lag = "is still recruiting on Prolific, though people would be turned away here"
        text = f"{day} {lag}. The server keeps trying to change that."
        return Notice("failed" if remote.error else "late", text, "recruitment")
    if remote.error:
        return Notice("failed", f"{day} could not be kept up to date on Prolific.", "recruitment")
    if wanted and remote.status == prolific_sync.DELETED:
        return Notice("late", f"{day}'s draft has been deleted on Prolific.", "recruitment")
    if wanted and remote.wave > 1 and not remote.published_at:
        if due := prolific_groups.ids_due(view.lab, view.tx, view.study.id, remote.wave):
            who = count_of(len(due), "person who is", "people who are")
            text = f"{day} is not published on Prolific, so {who} due can't take part."
            return Notice("failed", f"{text} Publish it, and cuewave invites them.", "recruitment")
        return None
    halted = wanted and remote.halted_by not in (None, "cuewave")
    if halted and (
        remote.wave == 1 or prolific_groups.ids_due(view.lab, view.tx, view.study.id, remote.wave)
    ):
        return Notice("late", f"{day} {prolific_sync.why_halted(remote)}", "recruitment")
    return None
