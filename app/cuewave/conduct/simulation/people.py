"""Simulated people, who go through the real session code on a moved clock."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from random import Random
from typing import cast

from sqlalchemy import bindparam, select, update

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.enrolment import Admission, EntryRequest, enter_within
from cuewave.conduct.sessions.messages import MAX_ITEMS, Save, SentTrial
from cuewave.conduct.sessions.stretches import Stretch
from cuewave.conduct.sessions.windows import time_to_closing, window_of
from cuewave.conduct.simulation.claims import Claim, take_claim
from cuewave.conduct.simulation.rehearsals import replacing_people
from cuewave.conduct.studies.codes import rehearsal_pass
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.clock import MovableClock
from cuewave.core.language import speaking
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.parts.base import Json, Persona, Player
from cuewave.store.batches import batched
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import DeviceReport, Session, SessionDevice
from cuewave.store.states import Cohort
from cuewave.study.model import StudyFile

MAX_SIMULATED = 10_000
# With these, about 30% are excluded and 11% of follow-ups are missed, as in the robot paper.
CARELESS_SHARE = 0.27
MISSED_SHARE = 0.11
_MS = timedelta(milliseconds=1)
_AT_ONCE_S = 0.02
_OWNER = select(Session.participant_id).filter_by(token=bindparam("token")).scalar_subquery()
_STORE_TRAITS = update(Participant).filter_by(id=_OWNER).values(traits=bindparam("true_values"))

DESKTOP: DeviceReport = {
    "screen_width": 1920,
    "screen_height": 1080,
    "window_width": 1600,
    "window_height": 900,
    "pixel_ratio": 1,
    "touch_only": False,
    "time_zone": "UTC",
    "framed": False,
    "storage": True,
}
SIMULATED_DEVICE = cast(SessionDevice, {**DESKTOP, "browser": "simulated", "system": "simulated"})


def draw_persona(seed: str) -> Persona:
    return Persona(seed, careless=Random(f"{seed}/care").random() < CARELESS_SHARE)


@dataclass
class Actor:
    """One simulated person in one session."""

    persona: Persona
    file: StudyFile
    day: int
    _players: dict[str, Player] = field(default_factory=dict)

    def answer(self, trial: SentTrial) -> Json:
        with speaking(self.file.speech):
            return self.player(trial["part"])(trial["kind"], trial["show"])

    def player(self, name: str) -> Player:
        if name not in self._players:
            random = Random(f"{self.persona.seed}/{self.day}/{name}")
            self._players[name] = self.file.parts[name].player(self.persona, random)
        return self._players[name]


@dataclass(frozen=True)
class _Visit:
    """`clock` is the lab's, and is moved by the time that each trial takes."""

    calls: Stretch
    clock: MovableClock
    admission: Admission
    actor: Actor
    quick_parts: set[str]
    """Those whose players answered at once the last time, in any of the rehearsal's visits. The
    others play between transactions, as a task's own player may take any time."""

    def play(self) -> None:
        token, tab, last_answered = self.admission.token, self.admission.tab, 0
        while step := self.calls.next_step(token, tab):
            part = step.trials[0]["part"]
            if step.trials[0]["seq"] <= last_answered:
                raise Refusal(f"The part {part} refused its own simulated player's answer.")
            last_answered = step.trials[-1]["seq"]
            for trials in batched(step.trials, MAX_ITEMS):
                sent = {"token": token, "tab": tab, "responses": self._responses(part, trials)}
                self.calls.save(Save.model_validate(sent))

    def _responses(self, part: str, trials: list[SentTrial]) -> list[Json]:
        clock, given = self.clock, []
        if part in self.quick_parts:
            self.calls.give_way()
        else:
            self.calls.commit()
        began, player = time.monotonic(), self.actor.player(part)
        with speaking(self.actor.file.speech):
            for trial in trials:
                data = player(trial["kind"], trial["show"])
                clock.now += timedelta(milliseconds=data["duration_ms"])
                given.append((trial["seq"], clock.now, data))
        if time.monotonic() - began < _AT_ONCE_S:
            self.quick_parts.add(part)
        else:
            self.quick_parts.discard(part)
        tab = self.admission.tab
        return [
            {"seq": seq, "tab": tab, "age_ms": (clock.now - at) / _MS, "data": data}
            for seq, at, data in given
        ]


def book(lab: Lab, name: str, participants: int, seed: int) -> Claim:
    """Keeps other rehearsals out. Nothing else has changed until it is played."""
    if not 1 <= participants <= MAX_SIMULATED:
        raise Refusal(f"Simulate between 1 and {MAX_SIMULATED:,} people.")
    with lab.db.read() as tx:
        # Before the claim, or a refusal would mark the last rehearsal's data as incomplete.
        lab.file(tx, find_study(tx, name)).check_playable()
    detail = f"{count_of(participants, 'person', 'people')}, seed {seed}"
    return take_claim(lab, name, "ran a rehearsal", detail, participants)


def simulate(
    lab: Lab, name: str, participants: int, seed: int, on_person: Callable[[], None] = lambda: None
) -> None:
    """Replaces the study's simulated people. Their last window closes before the present."""
    play_booked(book(lab, name, participants, seed), participants, seed, on_person)


def play_booked(
    ours: Claim, participants: int, seed: int, on_person: Callable[[], None] = lambda: None
) -> None:
    with replacing_people(ours):
        span = time_to_closing(ours.file.waves[-1]) + timedelta(hours=26)
        quick_parts: set[str] = set()
        for number in range(participants):
            arrival = ours.lab.clock() - span + timedelta(hours=20 * number / participants)
            clock, persona = MovableClock(arrival), draw_persona(f"{seed}/{number}")
            _take_part(ours, number, persona, clock, quick_parts)
            on_person()


def _take_part(
    ours: Claim, number: int, persona: Persona, clock: MovableClock, quick_parts: set[str]
) -> None:
    moved, token = replace(ours.lab, clock=clock), None
    who = {"rehearsal": rehearsal_pass(ours.study, Cohort.SIMULATED), "who": str(number)}
    with Stretch(moved) as calls:
        for day in _days_attended(ours.file, persona, clock):
            calls.give_way()
            study = ours.check(calls.tx, between_people=not day)
            entry = EntryRequest(study.name, who | {"day": str(day)}, SIMULATED_DEVICE)
            admission = enter_within(moved, calls.tx, entry, persona.seed)
            if not isinstance(admission, Ending):
                _Visit(calls, clock, admission, Actor(persona, ours.file, day), quick_parts).play()
                token = admission.token
            elif not day:
                break
        if token:
            store_traits(calls.tx, token, persona)
        ours.count(calls.tx, number + 1)


def _days_attended(file: StudyFile, persona: Persona, clock: MovableClock) -> Iterator[int]:
    """Gives the days on which the person comes, with the clock set to their arrival."""
    yield 0
    finished_day_0 = clock.now
    random = Random(f"{persona.seed}/visits")
    for position, wave in enumerate(file.waves[1:], 2):
        window = window_of(position, wave, finished_day_0)
        delay = (window.closes_at - window.opens_at) * random.betavariate(1, 4)
        if random.random() >= MISSED_SHARE:
            clock.now = max(clock.now, window.opens_at + delay)
            yield wave.day


def store_traits(tx: Transaction, token: str, persona: Persona) -> None:
    traits = persona.traits | {"careless": int(persona.careless)}
    tx.connection().execute(_STORE_TRAITS, {"token": token, "true_values": traits})


def unplayed_parts(file: StudyFile) -> list[str]:
    """The parts that a simulation passes over, because only their own script can play them."""
    return [name for name, part in file.parts_in_use.items() if part.measured_by_browser]
