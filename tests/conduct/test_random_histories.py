"""Random histories of a small study, set against a plain model of it and against the money that
the stand-in for Prolific has really moved."""

from collections import Counter
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from random import Random

import pytest

from cuewave.conduct.payments import batches
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.conduct.prolific import reconciliation
from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.errors import Refusal
from cuewave.operations.restoring import restore
from cuewave.operations.scheduler import tick
from cuewave.store.backup import back_up
from cuewave.store.payments import Batch
from cuewave.store.sessions import Session
from tests.support.consent import answer_consent
from tests.support.fieldwork import APPROVALS, BONUSES
from tests.support.inclusion import included_everywhere
from tests.web.admin.researcher import Researcher, stay_signed_in

pytest_plugins = ["tests.support.outside"]

STEPS = 40
DAYS = (0, 3)
BASE_PAY, RETENTION = 400, {0: 0, 3: 100}
# How many of four robots each gets right, and their bonus: that share of $1.50, rounded up.
RIGHT = {"sure": 4, "fair": 3, "poor": 1, "made-up": 4}
BONUS = {"sure": 150, "fair": 113, "poor": 38, "made-up": 150}


@dataclass
class Sitting:
    day: int
    finished: bool
    voided: bool = False
    override: str | None = None


@dataclass
class Person:
    sittings: list = field(default_factory=list)
    override: str | None = None
    deleted: bool = False

    def standing(self, day):
        return next((s for s in self.sittings if s.day == day and not s.voided), None)

    def finishes(self, day):
        return sum(each.finished for each in self.sittings if each.day == day)


class History:
    def __init__(self, field, seed, folder):
        self.field, self.lab, self.prolific = field, field.lab, field.prolific
        self.random, self.folder, self.owner = Random(seed), folder, Researcher(field.app)
        self.people, self.backup, self.written_off = {}, None, set()
        self.was_restored = False

    def step(self):
        """Tries until something is allowed, as most things are refused most of the time."""
        arriving = {self.finish: 6, self.withdraw: 3}
        correcting = {self.override: 2, self.drop: 2, self.void: 2, self.reinstate: 5}
        paying = {self.compare: 5, self.pay: 8, self.review_amount: 6}
        meanwhile = {self.move_submission: 4, self.wait: 3, self.back_up_or_restore: 1.5}
        weights = arriving | correcting | paying | meanwhile
        while True:
            (act,) = self.random.choices(list(weights), list(weights.values()))
            come = [(who, s.day) for who, person in self.people.items() for s in person.sittings]
            if act in arriving:
                self.who, self.day = self.random.choice(list(RIGHT)), self.random.choice(DAYS)
            elif come:
                self.who, self.day = self.random.choice(come)
            else:
                continue
            with suppress(Refusal):
                act()
                return print(act.__name__, self.who, self.day)

    @property
    def person(self):
        return self.people[self.who]

    @property
    def submission(self):
        return self.prolific.submissions.get(f"sub-{self.who}-{self.day}")

    def begin(self):
        known = self.people.get(self.who)
        if known and known.standing(self.day):
            raise Refusal("They have been.")
        admission = self.field.enter(self.who, self.day)
        if isinstance(admission, Ending):
            raise Refusal(admission.name)
        if self.who != "made-up" and not self.submission:
            self.prolific.submit(self.who, self.day, "ACTIVE")
        self.people.setdefault(self.who, Person())
        return admission

    def finish(self):
        assert self.field.play(self.begin(), RIGHT[self.who]).name == "finished"
        self.person.sittings.append(Sitting(self.day, finished=True))
        if self.random.random() < 0.5:
            self.move_submission()

    def withdraw(self):
        admission = self.begin()
        if self.day == 0:
            answer_consent(self.field, admission)()
        delete = self.day == 0 and self.random.random() < 0.2
        withdraw(self.lab, admission.token, delete_data=delete)
        self.person.sittings.append(Sitting(self.day, finished=False))
        self.person.deleted = delete
        self.move_submission()

    def move_submission(self):
        if self.submission and self.submission.status == "ACTIVE":
            submits = ["AWAITING REVIEW"] * 4 * bool(self.person.finishes(self.day))
            self.submission.status = self.random.choice(
                [*submits, "ACTIVE", "TIMED-OUT", "RETURNED"]
            )

    def wait(self):
        self.field.clock.advance(hours=self.random.choice((2, 36, 72)))
        tick(self.lab)

    def override(self):
        person, decision = self.person, self.random.choice(("include", "exclude", None))
        with self.field.correct(self.who) as correction:
            correction.override(decision)
        first = person.standing(0) or person.standing(3)
        if first and decision == "include" and first.override == "exclude":
            first.override = "include"
        elif first and decision is None and first.override == person.override:
            first.override = None
        person.override = decision

    def drop(self):
        person, decision = self.person, self.random.choice(("include", "exclude", None))
        with self.field.correct(self.who) as correction:
            correction.override_session(self.field.wave(self.day), decision)
        person.standing(self.day).override = decision

    def void(self):
        person, wave = self.person, self.field.wave(self.day)
        sittings = [each for each in person.sittings if each.day == self.day]
        undo = bool(sittings) and sittings[-1].voided
        with self.field.correct(self.who) as correction:
            (correction.undo_void if undo else correction.void)(wave)
        sittings[-1].voided = not undo

    def reinstate(self):
        for who, person in self.people.items():
            cut_short = [each for each in person.sittings if not (each.finished or each.voided)]
            if cut_short and not person.deleted:
                self.who = who
                with self.field.correct(self.who) as correction:
                    correction.reinstate()
                    correction.void(self.field.wave(cut_short[0].day))
                cut_short[0].voided, self.day = True, cut_short[0].day
                return self.finish()
        raise Refusal("Nobody has withdrawn.")

    def compare(self):
        wave = self.field.wave(self.day)
        if self.random.random() < 0.5:
            reconciliation.reconcile_by_api(self.lab, "study", wave)
        else:
            export = self.prolific.export(self.day).encode()
            reconciliation.reconcile_file(self.lab, "study", wave, export, "export.csv")

    def pay(self):
        """Through the API or by hand, and at times long after the batch was confirmed."""
        with suppress(Refusal):
            self.field.confirm(self.random.choice((APPROVALS, BONUSES)), self.day)
        if not (confirmed := self.field.rows(Batch, state="confirmed")):
            raise Refusal("Nothing is waiting.")
        for batch in confirmed:
            way = self.random.choice((self.pay_by_hand, self.pay_by_api, self.pay_by_api, None))
            try:
                way and way(batch)
            except Refusal:
                batches.mark_unpaid(self.lab, "study", batch.id)

    def pay_by_api(self, batch):
        prolific_payments.pay(self.lab, "study", batch.id)

    def pay_by_hand(self, batch):
        listed, day = batches.take_list(self.lab, "study", batch.id), DAYS[batch.wave - 1]
        for line in listed.split("," if batch.route == APPROVALS else "\n"):
            who, _, amount = line.partition(",")
            # Prolific passes over an ID without a submission, and a submission that has ended.
            theirs = self.prolific.submissions.get(f"sub-{who}-{day}")
            if theirs and amount:
                theirs.bonuses.append(round(100 * float(amount)))
            elif theirs and theirs.status == "AWAITING REVIEW":
                theirs.status = "APPROVED"
        batches.mark_paid(self.lab, "study", batch.id)

    def review_amount(self):
        """The researcher lets through whatever the page allows, but for what it has asked them
        to look up themselves: a true repeat, and what may have been paid before a restore."""
        held = [(who, row) for who in self.people for row in self.field.ledger(who)]
        held = [
            (who, row)
            for who, row in held
            if row.state == "held" and not row.may_be_paid and not self.is_repeat(who, row)
        ]
        if not held:
            raise Refusal("Nothing is held.")
        for who, row in self.random.sample(held, min(2, len(held))):
            with suppress(Refusal), self.field.correct(who) as correction:
                if self.random.random() < 0.1:
                    correction.write_off(row.id)
                    self.written_off.add(row.id)
                else:
                    as_bonus = row.route == APPROVALS and self.random.random() < 0.8
                    correction.release(row.id, as_bonus=as_bonus)

    def is_repeat(self, who, row):
        sessions = self.field.rows(Session, participant_id=row.participant_id, wave=row.wave)
        return any(each.status == "finished" and each.id < row.session_id for each in sessions)

    def back_up_or_restore(self):
        if self.backup:
            path, self.people = self.backup
            restore(self.lab, path, replace=True)
            self.backup, self.was_restored = None, True
            self.owner.sign_in(self.owner.email)
            stay_signed_in(self.lab)
        else:
            self.backup = self.folder / f"{self.random.random()}.sqlite", deepcopy(self.people)
            back_up(self.lab.db, self.backup[0])

    def check(self):
        counts = included_everywhere(self.lab, self.owner)
        assert set(counts.values()) == {sum(map(self.is_included, self.people))}, counts
        self.prolific.paid()
        for who in RIGHT:
            for day in DAYS:
                self.check_money(who, day)

    def is_included(self, who):
        person = self.people[who]
        first = person.standing(0)
        if not (first and first.finished) or first.override == "exclude" or person.deleted:
            return False
        day_0 = self.field.rows(Session, participant_id=self.field.person(who).id, wave=1)
        unknown = any(session.unknown_to_platform for session in day_0)
        assert not unknown or who == "made-up"
        return person.override == "include" or not (person.override or unknown or RIGHT[who] < 2)

    def check_money(self, who, day):
        theirs = self.prolific.submissions.get(f"sub-{who}-{day}")
        # A finisher may yet submit, and Prolific approves a submission by itself in the end.
        finished = who in self.people and self.people[who].finishes(day)
        paying = ("APPROVED", "AWAITING REVIEW", *["ACTIVE"] * bool(finished))
        approved = theirs and theirs.status in paying
        received = sum(theirs.bonuses) + BASE_PAY * approved if theirs else 0
        assert received <= BASE_PAY + RETENTION[day] + BONUS[who], (who, day, theirs)
        if not finished:
            return
        rows = [row for row in self.field.ledger(who) if row.wave == self.field.wave(day)]
        booked = Counter()
        for row in rows:
            assert row.state in ("owed", "held", "batched", "paid", "written-off")
            if row.state != "written-off" or row.id in self.written_off:
                booked[row.kind if row.kind in ("bonus", "retention") else "base"] += row.amount
        finishes = self.people[who].finishes(day)
        assert booked["base"] >= BASE_PAY * finishes, (who, day)
        assert booked["bonus"] == BONUS[who] * finishes
        assert booked["retention"] == RETENTION[day] * finishes
        if theirs and not self.was_restored:
            as_bonuses = (row.amount for row in rows if (row.route, row.state) == (BONUSES, "paid"))
            assert sum(as_bonuses) <= sum(theirs.bonuses), (who, day)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(5))
def test_counts_agree_nothing_is_paid_twice_and_nothing_earned_is_lost(field, tmp_path, seed):
    history = History(field.launch(DAYS).publish(), seed, tmp_path)
    for _ in range(STEPS):
        history.step()
        history.check()
    assert history.people
