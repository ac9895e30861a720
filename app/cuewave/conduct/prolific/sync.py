"""Keeping the studies on Prolific in step with ours. What is wanted is worked out afresh from the
database each time, so a call that failed is simply made again.

We only ever pause: a stopped study comes back only by gaining a place, which costs money."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select

from cuewave.conduct import audit
from cuewave.conduct.invitations.due import people_due
from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific import drafts
from cuewave.conduct.prolific.account import Busy, remember, sole_client
from cuewave.conduct.sessions.earlier_studies import allow_list
from cuewave.conduct.sessions.places import Places
from cuewave.conduct.studies.codes import shared_code
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.identifiers import matching_form
from cuewave.core.money import format_minor
from cuewave.errors import Refusal
from cuewave.platforms import prolific_replies as replies
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import Draft, ProlificApi
from cuewave.platforms.submissions import ENDED_UNSUBMITTED, SUBMITTED
from cuewave.store.database import Transaction
from cuewave.store.prolific import ProlificAccount, ProlificWave
from cuewave.store.states import HaltedBy, StudyState
from cuewave.store.states import SubmissionStatus as Status
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile, Wave

DRAFT = ("UNPUBLISHED", "SCHEDULED")
ENDED = ("AWAITING REVIEW", "COMPLETED")
DELETED = "DELETED"

_EVERY = timedelta(seconds=55)
_ONCE_CLOSED_EVERY = timedelta(hours=1)


def should_recruit(lab: Lab, tx: Transaction, study: Study, wave: int) -> bool:
    if (file := lab.file(tx, study)).why_unplayable:
        return False
    if wave > 1:
        return study.state in (StudyState.LIVE, StudyState.PAUSED)
    return Places(tx, study, file, lab.clock()).why_no_newcomers() is None


def ids_due(lab: Lab, tx: Transaction, study: Study, wave: int) -> set[str]:
    file = lab.file(tx, study)
    due = people_due(tx, study, file, lab.clock(), wave=wave)
    ids = {each.platform_id for each in due if each.platform == Prolific.name}
    return ids | allow_list(tx, file, Prolific.name) if wave == 1 else ids


def is_behind(lab: Lab, tx: Transaction, study: Study, remote: ProlificWave) -> bool:
    """Whether Prolific, as we last saw it, has yet to be told to pause or to resume."""
    if remote.status == "ACTIVE" or (remote.published_at and remote.status is None):
        return not should_recruit(lab, tx, study, remote.wave)
    return remote.halted_by == HaltedBy.CUEWAVE and should_recruit(lab, tx, study, remote.wave)


def waves_of(tx: Transaction, study: Study) -> list[ProlificWave]:
    query = select(ProlificWave).filter_by(study_id=study.id).order_by(ProlificWave.wave)
    return [remote for remote in tx.scalars(query) if remote.remote_id]


def keep_in_step(lab: Lab, study: Study) -> None:
    def is_due(tx: Transaction, study: Study, remote: ProlificWave) -> bool:
        if not remote.error and is_behind(lab, tx, study, remote):
            return True
        at_rest = study.state == StudyState.CLOSED and not remote.error
        return remote.next_sync_at + at_rest * _ONCE_CLOSED_EVERY <= lab.clock()

    with lab.db.read() as tx:
        study = tx.get_one(Study, study.id)
        remotes = waves_of(tx, study) if tx.get(ProlificAccount, study.id) else []
        remotes = [remote for remote in remotes if is_due(tx, study, remote)]
    # If another replica is at it, all the rest is left to that one, or both could skip a wave.
    with suppress(Busy):
        for remote in remotes:
            _try_to_sync(lab, study, remote, wait=False)


def follow_state(lab: Lab, name: str) -> str:
    """Tells Prolific at once of a pause, close or reopening. Gives what to add to the message."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        connected, file = tx.get(ProlificAccount, study.id), lab.file(tx, study)
        remotes = [
            remote
            for remote in waves_of(tx, study)
            if remote.published_at and (remote.wave == 1 or is_behind(lab, tx, study, remote))
        ]
    if remotes and not connected:
        return " The Prolific token was deleted, so make the same change on Prolific yourself."
    for remote in remotes:
        try:
            problem = _try_to_sync(lab, study, remote, wait=True)
        except Busy:
            problem = "An earlier call is still waiting for its answer."
        with lab.db.read() as tx:
            stored = tx.get_one(ProlificWave, (study.id, remote.wave))
            if problem and is_behind(lab, tx, study, stored):
                return f" Prolific has not followed yet, and the server keeps trying. {problem}"
    with lab.db.read() as tx:
        held_up = [
            f" Day {file.wave(remote.wave).day} {why_halted(remote)}"
            for remote in waves_of(tx, study)
            if remote.halted_by not in (None, HaltedBy.CUEWAVE)
            and should_recruit(lab, tx, study, remote.wave)
        ]
    return "".join(held_up) or " Prolific has followed." * bool(remotes)


def why_halted(remote: ProlificWave) -> str:
    """The rest of a sentence that begins with the wave."""
    if remote.halted_by == HaltedBy.SLOTS:
        return (
            "has used all its paid screen-outs, so Prolific has paused it. Raise paid_stops "
            "in the study file to go on."
        )
    if remote.halted_by == HaltedBy.PLACES:
        return "has filled all its places on Prolific."
    if remote.status in ENDED:
        return "was stopped on Prolific, and stays so until you add a place there."
    return "was paused on Prolific, and stays so until you resume it there."


def _try_to_sync(lab: Lab, study: Study, remote: ProlificWave, *, wait: bool) -> str:
    """Gives what went wrong, if anything."""
    try:
        with sole_client(lab, study.id, wait=wait) as api:
            return RemoteStudy.load(lab, api, study.id, remote.wave).sync()
    except Busy:
        raise
    except Refusal as refusal:
        remember(lab, remote, error=str(refusal), next_sync_at=lab.clock() + _EVERY)
        return str(refusal)


@dataclass
class RemoteStudy:
    """One wave's study on Prolific, for whoever holds the sole client."""

    lab: Lab
    api: ProlificApi
    study: Study
    file: StudyFile
    row: ProlificWave

    @classmethod
    def load(cls, lab: Lab, api: ProlificApi, study_id: int, wave: int) -> "RemoteStudy":
        with lab.db.read() as tx:
            study, row = tx.get_one(Study, study_id), tx.get(ProlificWave, (study_id, wave))
            if row is None:
                raise Refusal("Make the drafts on Prolific first.")
            return cls(lab, api, study, lab.file(tx, study), row)

    @property
    def id(self) -> str:
        if self.row.remote_id is None:
            raise Refusal("Make the drafts on Prolific first.")
        return self.row.remote_id

    @property
    def planned(self) -> Wave:
        return self.file.wave(self.row.wave)

    def draft(self, *, screen_outs: bool = False) -> Draft:
        return drafts.draft_of(self.lab, self.study, self.file, self.row, screen_outs=screen_outs)

    def screen_out(self, theirs: replies.Study) -> replies.Action | None:
        return theirs.screen_out(shared_code(self.study, self.planned, "screened-out"))

    def record(self, action: str, detail: str = "") -> None:
        with self.lab.db.write() as tx:
            audit.record(self.lab, tx, action, self.study, f"day {self.planned.day}{detail}")

    def look(self) -> replies.Study | None:
        """None for a draft that has been deleted there."""
        try:
            return self.note(self.api.study(self.id))
        except ServiceFailure as failure:
            # Prolific's description gives 400 for every error, and is silent on this one.
            if failure.status not in (400, 404) or self.row.published_at:
                raise
        remember(self.lab, self.row, status=DELETED)
        return None

    def note(self, theirs: replies.Study) -> replies.Study:
        screen_out = self.screen_out(theirs)
        seen = {
            "remote_id": theirs.id,
            "status": theirs.status,
            "halted_by": self._halted_by(theirs),
            "reward": theirs.reward,
            "screen_out_reward": screen_out.fixed_screen_out_reward if screen_out else None,
        }
        if theirs.status not in DRAFT:
            seen["places"] = theirs.total_available_places
        remember(self.lab, self.row, **seen)
        return theirs

    def _halted_by(self, theirs: replies.Study) -> HaltedBy | None:
        """Prolific does not say why, so the first sight of a halt decides."""
        known = self.row.halted_by
        if theirs.status == "PAUSED":
            if known in (HaltedBy.CUEWAVE, HaltedBy.RESEARCHER, HaltedBy.SLOTS):
                return known
            return HaltedBy.SLOTS if self._is_out_of_slots(theirs) else HaltedBy.RESEARCHER
        if theirs.status in ENDED:
            if known in (HaltedBy.RESEARCHER, HaltedBy.PLACES):
                return known
            submitted = sum(each.status in SUBMITTED for each in self.api.submissions(theirs.id))
            is_full = submitted >= theirs.total_available_places
            return HaltedBy.PLACES if is_full else HaltedBy.RESEARCHER
        # Other statuses are passing ones, and must not make us forget whose pause it is.
        return None if theirs.status in ("ACTIVE", *DRAFT) else known

    def _is_out_of_slots(self, theirs: replies.Study) -> bool:
        screen_out = self.screen_out(theirs)
        if not (screen_out and screen_out.slots):
            return False
        used = sum(each.status == Status.SCREENED_OUT for each in self.api.submissions(theirs.id))
        return used >= screen_out.slots

    def adopt(self, theirs: replies.Study) -> None:
        """Takes note that it is published, whether here or on Prolific's own site."""
        ours = self.draft()
        if theirs.reward > ours["reward"]:
            paid = format_minor(theirs.reward, self.file.pay.currency)
            raise Refusal(f"It was published with a reward of {paid}. Raise `base_pay` to match.")
        if self.row.wave > 1:
            drafts.check_filters(theirs, ours, "Anyone can see it, so stop it there.")
        if not self.row.published_at:
            remember(self.lab, self.row, published_at=self.lab.clock())
            self.record("published on Prolific")

    def sync(self) -> str:
        """Gives what went wrong, if anything. The allow-list is kept up whatever else fails."""
        problem = ""
        for step in (self._sync_study, self._sync_group):
            try:
                step()
            except Refusal as refusal:
                problem = problem or str(refusal)
        remember(self.lab, self.row, error=problem, next_sync_at=self.lab.clock() + _EVERY)
        return problem

    def _sync_group(self) -> None:
        """Keeps an allow-list to exactly the people who may begin that wave."""
        if group_id := self.row.group_id:
            # Read first, so that someone whom another replica adds meanwhile is never taken off.
            members = self.api.members(group_id)
            wanted = self._ids_due()
            if members - wanted:
                self.api.remove_members(group_id, sorted(members - wanted))
            if wanted - members:
                self._add_members(group_id, sorted(wanted - members))
            if self.row.published_at and not drafts.needs_allow_list(self.file, self.row.wave):
                raise Refusal(
                    "It was published with an allow-list, which is empty without `only_after`. "
                    "Put that back into the study file."
                )

    def _add_members(self, group_id: str, ids: Sequence[str]) -> None:
        """One made-up ID must not keep the others off the list. Its own invitation reports it."""
        try:
            self.api.add_members(group_id, ids)
        except ServiceFailure as failure:
            if failure.status != 400:
                raise
            if half := len(ids) // 2:
                self._add_members(group_id, ids[:half])
                self._add_members(group_id, ids[half:])

    def _ids_due(self) -> set[str]:
        with self.lab.db.read() as tx:
            return ids_due(self.lab, tx, tx.get_one(Study, self.study.id), self.row.wave)

    def _sync_study(self) -> None:
        theirs = self.look() if self.row.remote_id else None
        if theirs is None or theirs.status in DRAFT:
            return
        with self.lab.db.read() as tx:
            self.study = tx.get_one(Study, self.study.id)
            self.file = self.lab.file(tx, self.study)
            wanted = should_recruit(self.lab, tx, self.study, self.row.wave)
        if not wanted and theirs.status == "ACTIVE":
            self._pause()
        if not self.row.published_at:
            self.adopt(theirs)
        if wanted and self.row.halted_by != HaltedBy.RESEARCHER:
            self._recruit(theirs)

    def _pause(self) -> None:
        # Stored first: if the reply is lost, the pause must not be taken for the researcher's.
        remember(self.lab, self.row, halted_by=HaltedBy.CUEWAVE)
        try:
            self.note(self.api.transition(self.id, "PAUSE"))
        except ServiceFailure as failure:
            if failure.fate != "unknown":
                remember(self.lab, self.row, halted_by=None)
            raise
        self.record("paused on Prolific")

    def _resume(self, theirs: replies.Study) -> replies.Study:
        if theirs.status != "PAUSED":
            return theirs
        if self._is_out_of_slots(theirs):
            remember(self.lab, self.row, halted_by=HaltedBy.SLOTS)
            return theirs
        theirs = self.note(self.api.transition(self.id, "START"))
        self.record("resumed on Prolific")
        return theirs

    def _recruit(self, theirs: replies.Study) -> None:
        # First, so that a want of funds for more slots does not hold up the slots that it has.
        theirs = self._resume(theirs)
        screen_out, slots = self.screen_out(theirs), self.file.most_paid_stops
        if screen_out and (screen_out.slots or 0) < slots and theirs.status not in ENDED:
            screen_out.slots = slots
            codes = theirs.completion_codes
            theirs = self.note(self.api.change_study(self.id, {"completion_codes": codes}))
            self.record("added screen-outs on Prolific", f", to {slots}")
            theirs = self._resume(theirs)
        may_grow = theirs.status == "ACTIVE" or self.row.halted_by == HaltedBy.PLACES
        if self.row.wave > 1 and may_grow:
            self._make_room(theirs)

    def _make_room(self, theirs: replies.Study) -> None:
        """The place of someone who never came goes to the next who falls due."""
        if not (due := self._ids_due()):
            return
        submissions = self.api.submissions(self.id)
        holders = {s.participant_id for s in submissions if s.status not in ENDED_UNSUBMITTED}
        needed = len(set(map(matching_form, due | holders))) + drafts.SPARE_PLACES
        if needed > theirs.total_available_places:
            self.note(self.api.change_study(self.id, {"total_available_places": needed}))
