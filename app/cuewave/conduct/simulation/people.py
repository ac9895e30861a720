"""Simulated people, who go through the real session code on a moved clock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from random import Random
from typing import cast

from sqlalchemy import select, update

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.enrolment import Admission, EntryRequest, enter
from cuewave.conduct.sessions.messages import MAX_ITEMS, QueuedResponse, Save, SentTrial, Step
from cuewave.conduct.sessions.saving import save
from cuewave.conduct.sessions.steps import next_step
from cuewave.conduct.sessions.windows import time_to_closing, window_of
from cuewave.conduct.simulation.rehearsals import Claim, claim, remove_people
from cuewave.conduct.studies.codes import rehearsal_pass
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.clock import MovableClock
from cuewave.core.language import speaking
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.parts.base import Json, Persona, Player
from cuewave.store.people import Participant
from cuewave.store.sessions import DeviceReport, Session, SessionDevice
from cuewave.store.states import Cohort
from cuewave.study.model import StudyFile

MAX_SIMULATED = 10_000
# With these, about 30% are excluded and 11% of follow-ups are missed, as in the robot paper.
CARELESS_SHARE = 0.27
MISSED_SHARE = 0.11
_MS = timedelta(milliseconds=1)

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
        name = trial["part"]
        if name not in self._players:
            random = Random(f"{self.persona.seed}/{self.day}/{name}")
            self._players[name] = self.file.parts[name].player(self.persona, random)
        with speaking(self.file.speech):
            return self._players[name](trial["kind"], trial["show"])


def play(lab: Lab, clock: MovableClock, admission: Admission, actor: Actor) -> Ending:
    """Plays to the end, moving `clock`, which is the lab's, by the time that each trial takes."""
    token, tab = admission.token, admission.tab
    answered: set[int] = set()
    while isinstance(step := next_step(lab, token, tab), Step):
        if (first := step.trials[0])["seq"] in answered:
            raise Refusal(f"The part {first['part']} refused its own simulated player's answer.")
        answered.update(trial["seq"] for trial in step.trials)
        for start in range(0, len(step.trials), MAX_ITEMS):
            given = []
            for trial in step.trials[start : start + MAX_ITEMS]:
                data = actor.answer(trial)
                clock.advance(milliseconds=data["duration_ms"])
                given.append((trial["seq"], clock.now, data))
            responses = [
                QueuedResponse(seq=seq, tab=tab, age_ms=(clock.now - at) / _MS, data=data)
                for seq, at, data in given
            ]
            save(lab, Save(token=token, tab=tab, responses=responses))
    return step


@contextmanager
def rehearsal(lab: Lab, name: str, participants: int, seed: int) -> Iterator[Claim]:
    """Makes way for new simulated people, and keeps other rehearsals out meanwhile."""
    if not 1 <= participants <= MAX_SIMULATED:
        raise Refusal(f"Simulate between 1 and {MAX_SIMULATED:,} people.")
    with lab.db.read() as tx:
        # Before the claim, or a refusal would mark the last rehearsal's data as incomplete.
        lab.file(tx, find_study(tx, name)).check_playable()
    detail = f"{count_of(participants, 'person', 'people')}, seed {seed}"
    with claim(lab, name, "ran a rehearsal", detail) as ours:
        remove_people(ours)
        yield ours


def simulate(
    lab: Lab, name: str, participants: int, seed: int, on_person: Callable[[], None] = lambda: None
) -> None:
    """Replaces the study's simulated people. Their last window closes before the present."""
    with rehearsal(lab, name, participants, seed) as ours:
        span = time_to_closing(ours.file.waves[-1]) + timedelta(hours=26)
        for number in range(participants):
            arrival = lab.clock() - span + timedelta(hours=20 * number / participants)
            _take_part(ours, number, draw_persona(f"{seed}/{number}"), MovableClock(arrival))
            on_person()


def _take_part(ours: Claim, number: int, persona: Persona, clock: MovableClock) -> None:
    moved, token = replace(ours.lab, clock=clock), None
    who = {"rehearsal": rehearsal_pass(ours.study, Cohort.SIMULATED), "who": str(number)}
    for day in _days_attended(ours.file, persona, clock):
        ours.check()
        entry = EntryRequest(ours.study.name, who | {"day": str(day)}, SIMULATED_DEVICE)
        admission = enter(moved, entry, seed=persona.seed)
        if isinstance(admission, Ending):
            if not day:
                break
            continue
        play(moved, clock, admission, Actor(persona, ours.file, day))
        token = admission.token
    if token:
        store_traits(ours.lab, token, persona)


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


def store_traits(lab: Lab, token: str, persona: Persona) -> None:
    owner = select(Session.participant_id).filter_by(token=token).scalar_subquery()
    traits = persona.traits | {"careless": int(persona.careless)}
    with lab.db.write() as tx:
        tx.execute(update(Participant).filter_by(id=owner).values(traits=traits))


def unplayed_parts(file: StudyFile) -> list[str]:
    """The parts that a simulation passes over, because only their own script can play them."""
    return [name for name, part in file.parts_in_use.items() if part.measured_by_browser]
