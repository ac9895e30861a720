"""What the studies on Prolific cost, and where they are out of step with ours."""

from collections.abc import Iterator
from functools import partial

from cuewave.conduct.prolific import drafts
from cuewave.conduct.prolific import sync as prolific_sync
from cuewave.core.money import to_minor
from cuewave.core.words import count_of
from cuewave.dashboard.attention import Notice
from cuewave.dashboard.view import View
from cuewave.store.prolific import ProlificAccount, ProlificWave
from cuewave.store.states import HaltedBy, StudyState


class ProlificCard:
    """From what is stored, so that the tab opens while Prolific is down."""

    def __init__(self, view: View) -> None:
        self._file, self.account = view.file, view.tx.get(ProlificAccount, view.study.id)
        self._with_fees = 1 + ((self.account.fee_rate or 0) if self.account else 0)
        self.remotes = {each.wave: each for each in prolific_sync.waves_of(view.tx, view.study)}
        self.notice = partial(_notice_about, view)
        self.screening_reward = drafts.screening_reward(view.file)

    def publishing_cost(self, remote: ProlificWave) -> int:
        return round(drafts.rewards(self._file, remote) * self._with_fees)

    def place_cost(self, remote: ProlificWave) -> int:
        published = remote.reward if remote.published_at else None
        base_pay = to_minor(self._file.wave(remote.wave).base_pay, self._file.pay.currency)
        return round((published or base_pay) * self._with_fees)


def about_prolific(view: View) -> Iterator[Notice]:
    if view.tx.get(ProlificAccount, view.study.id):
        remotes = prolific_sync.waves_of(view.tx, view.study)
        for remote in remotes:
            if notice := _notice_about(view, remote):
                yield notice
        is_running = remotes and view.study.state != StudyState.CLOSED
        for wave in view.file.waves[remotes[-1].wave :] if is_running else ():
            text = f"Day {wave.day} has no draft on Prolific yet. Make the drafts, and publish it."
            yield Notice("late", text, "recruitment")


def _notice_about(view: View, remote: ProlificWave) -> Notice | None:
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
    ids_due = partial(prolific_sync.ids_due, *ours, remote.wave)
    if wanted and remote.wave > 1 and not remote.published_at:
        if due := ids_due():
            who = count_of(len(due), "person who is", "people who are")
            text = f"{day} is not published on Prolific, so {who} due can't take part."
            return Notice("failed", f"{text} Publish it, and cuewave invites them.", "recruitment")
        return None
    halted = wanted and remote.halted_by not in (None, HaltedBy.CUEWAVE)
    if halted and (remote.wave == 1 or ids_due()):
        return Notice("late", f"{day} {prolific_sync.why_halted(remote)}", "recruitment")
    return None
