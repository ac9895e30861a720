"""Any order of enrolling, saving, repeating, resuming, finishing, withdrawing and waiting keeps
the design's promises. The expected state is kept here, apart from the server's."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import select

from cuewave.store.payments import LedgerRow
from cuewave.store.sessions import Session, StoredResponse
from tests.support.studies import live_study, prolific_link, short_robot
from tests.support.visitor import Visitor

# Consent, the instructions, the starting screen and four robots.
SCREENS = 7
people = st.sampled_from(["A", "B"])
any_tab = st.integers(0, 50)
_runs = count()


@dataclass
class Visit:
    pid: str
    day: int
    deadline: datetime
    token: str
    latest_tab: int = 0
    issued: dict = field(default_factory=dict)
    first_answers: dict = field(default_factory=dict)
    sent: list = field(default_factory=list)
    late: bool = False
    status: str = "active"
    code: str | None = None


class Promises(RuleBasedStateMachine):
    def __init__(self, lab, client):
        super().__init__()
        self.lab, self.client, self.clock, self.run = lab, client, lab.clock, next(_runs)
        self.visits, self.tabs, self.anchors, self.withdrawn, self.deleted = (
            {},
            [],
            {},
            set(),
            set(),
        )

    @initialize()
    def first_arrival(self):
        self.open_link("A", 0)

    @rule(pid=people, day=st.sampled_from([0, 3]))
    def open_link(self, pid, day):
        now, visit = self.clock.now, self.visits.get((pid, day))
        opens = self.anchors[pid] + timedelta(days=3) if pid in self.anchors else None
        in_window = opens is not None and opens <= now < opens + timedelta(hours=48)
        may_start = day == 0 or (in_window and pid not in self.withdrawn)
        tab = Visitor(self.client, prolific_link(f"{pid}{self.run}", day)).enter()
        assert (tab.token is not None) == bool(visit or may_start)
        if tab.token:
            deadline = opens + timedelta(hours=50) if day else now + timedelta(hours=48)
            visit = self.visits.setdefault((pid, day), Visit(pid, day, deadline, tab.token))
            assert tab.token == visit.token
            visit.latest_tab = tab.tab
            self.tabs.append((tab, visit))

    @rule(which=any_tab, how_many=st.integers(1, 5), backwards=st.booleans())
    def play(self, which, how_many, backwards):
        tab, visit = self.tabs[-1 - which % len(self.tabs)]
        trials = self.ask(tab, visit)[:how_many]
        if trials:
            self.send(tab, visit, [tab.answer(t) for t in trials[:: -1 if backwards else 1]])

    @rule(which=any_tab)
    def play_to_the_end(self, which):
        tab, visit = self.tabs[-1 - which % len(self.tabs)]
        while trials := self.ask(tab, visit):
            self.send(tab, visit, [tab.answer(trial) for trial in trials])

    @rule(which=any_tab)
    def repeat_everything(self, which):
        tab, visit = self.tabs[which % len(self.tabs)]
        self.send(tab, visit, visit.sent[-50:])

    @rule(which=any_tab, trial=any_tab)
    def answer_any_issued_trial_anew(self, which, trial):
        tab, visit = self.tabs[which % len(self.tabs)]
        if issued := list(visit.issued.values()):
            self.send(tab, visit, [tab.answer(issued[trial % len(issued)])])

    @rule(which=any_tab, delete=st.booleans(), really=st.sampled_from([False, False, True]))
    def withdraw(self, which, delete, really):
        tab, visit = self.tabs[which % len(self.tabs)]
        if really:
            tab.withdraw(delete_data=delete)
            self.withdrawn.add(visit.pid)
            self.deleted |= {visit.pid} if delete else set()
            for each in self.visits.values():
                if each.pid == visit.pid and each.status == "active":
                    each.status = "withdrawn"

    @rule(hours=st.sampled_from([1, 47, 73]))
    def wait(self, hours):
        self.clock.advance(hours=hours)

    def send(self, tab, visit, responses):
        tab.save(responses)
        visit.sent += responses
        for response in responses:
            if response["seq"] not in visit.first_answers:
                visit.first_answers[response["seq"]] = response["data"]
                visit.late |= self.clock.now > visit.deadline

    def ask(self, tab, visit):
        live, in_time = tab.tab == visit.latest_tab, self.clock.now <= visit.deadline
        whole = len(visit.first_answers) == SCREENS
        if visit.status == "active" and live and whole and not visit.late:
            visit.status = "finished"
            if visit.day == 0:
                self.anchors[visit.pid] = self.clock.now
        trials = tab.next()
        assert bool(trials) == (visit.status == "active" and live and in_time and not whole)
        for trial in trials:
            assert visit.issued.setdefault(trial["seq"], trial) == trial
        if trials:
            assert [t["seq"] for t in trials] == sorted(visit.issued.keys() - visit.first_answers)
        else:
            assert (tab.code is not None) == (visit.status == "finished")
            visit.code = visit.code or tab.code
            assert tab.code == visit.code
        return trials

    @invariant()
    def what_is_stored_is_what_was_acknowledged_and_is_paid_once(self):
        with self.lab.db.read() as tx:
            for visit in self.visits.values():
                session = tx.scalars(select(Session).filter_by(token=visit.token)).one()
                assert session.status == visit.status
                rows = select(StoredResponse.seq, StoredResponse.data).filter_by(
                    session_id=session.id
                )
                expected = {} if visit.pid in self.deleted else visit.first_answers
                assert dict(tx.execute(rows).all()) == expected
                kinds = tx.scalars(select(LedgerRow.kind).filter_by(session_id=session.id)).all()
                assert len(set(kinds)) == len(kinds)
                assert ("base" in kinds) == (visit.status == "finished")


@pytest.mark.long
def test_the_promises_hold_in_any_order_of_events(lab, client):
    live_study(lab, short_robot(days=(0, 3), rounds=1))
    run_state_machine_as_test(
        lambda: Promises(lab, client), settings=settings(max_examples=40, stateful_step_count=25)
    )
