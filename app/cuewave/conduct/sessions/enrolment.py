"""What happens when someone presses Begin. Every way of arriving is spelt out in `_Entry`."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from random import Random
from string import ascii_lowercase, digits
from typing import Any

from sqlalchemy import select

from cuewave.conduct import identities
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import places
from cuewave.conduct.sessions.devices import is_suitable
from cuewave.conduct.sessions.endings import Ending, with_next_step
from cuewave.conduct.sessions.entrance import Link, open_link
from cuewave.conduct.sessions.locks import lock_participant
from cuewave.conduct.sessions.sittings import begin, resume
from cuewave.conduct.sessions.windows import GRACE, Window, follow_up_windows
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.identifiers import matching_form
from cuewave.parts.base import Json
from cuewave.platforms import prolific_signature
from cuewave.platforms.base import BadLink, Query
from cuewave.platforms.direct import Direct
from cuewave.platforms.links import PLATFORMS
from cuewave.platforms.prolific import Prolific
from cuewave.store.database import Transaction
from cuewave.store.people import PILOT, REAL, Extension, Identity, Participant
from cuewave.store.sessions import Event, Session


@dataclass(frozen=True)
class Admission:
    token: str
    tab: int


@dataclass(frozen=True)
class EntryRequest:
    """What the browser sends with the click."""

    study: str
    query: Query
    device: Json
    token: str | None = None
    host: str = ""
    """The name by which it reached us, which a signed link must match."""
    browser: str | None = None
    """A random key that it keeps. It proves a session's owner when the token never arrived, or
    the platform has since given them a new link."""


class _TurnedAway(Exception):
    def __init__(self, name: str, **details: Any) -> None:
        self.ending = Ending(name, **details)


def enter(lab: Lab, request: EntryRequest, *, seed: str | None = None) -> Admission | Ending:
    """`seed` makes a simulated person's schedules repeatable."""
    signature_problem = _check_signature(lab, request)
    with lab.db.write() as tx:
        link = open_link(lab, tx, request.study, request.query)
        entry = _Entry(lab, tx, link, request, lab.clock(), signature_problem, seed)
        try:
            return entry.admit()
        except _TurnedAway as refused:
            if link.cohort == REAL:
                name = refused.ending.name
                tx.add(Event(study_id=link.study.id, kind="turned-away", at=entry.now, detail=name))
            return with_next_step(refused.ending, link)


def _check_signature(lab: Lab, request: EntryRequest) -> BadLink | None:
    """Done before the transaction, as it may have to fetch Prolific's keys. The problem counts
    only against starting a session: a reload comes long after the token has expired."""
    if "prolific_token" not in request.query:
        return BadLink("This link was not signed by Prolific. Please open the study from there.")
    with lab.db.read() as tx:
        link = open_link(lab, tx, request.study, request.query)
    if link.file.prolific.signed_links:
        token, address = request.query["prolific_token"], lab.settings.prolific_url
        try:
            now_s = lab.clock().timestamp()
            prolific_signature.verify(token, link.arrival, request.host, address, now_s)
        except BadLink as problem:
            return problem
    return None


@dataclass(frozen=True)
class _Entry:
    """Every refusal comes before a person or session is added, so it leaves neither behind."""

    lab: Lab
    tx: Transaction
    link: Link
    request: EntryRequest
    now: datetime
    signature_problem: BadLink | None
    seed: str | None

    def admit(self) -> Admission:
        identity = identities.find_identity(self.tx, self.link.study, self.link.arrival)
        if identity is None or identity.participant_id is None:
            # Newcomers take turns, so that cells stay balanced and a double click is one person.
            find_study(self.tx, self.link.study.name, lock=True)
            identity = identities.find_identity(self.tx, self.link.study, self.link.arrival)
        if identity is None or identity.participant_id is None:
            return self._enrol(identity)

        person = lock_participant(self.tx, identity.participant_id)
        self.tx.refresh(identity)
        query = select(Session).filter_by(participant_id=person.id).order_by(Session.id)
        sessions = list(self.tx.scalars(query))
        windows = follow_up_windows(self.tx, self.link.file, person)
        wave = self._wave_wanted(person, sessions, windows)
        sittings = [session for session in sessions if session.wave == wave]
        if sittings and not sittings[-1].voided_at:
            self._check_ownership(identity, sittings[-1])
            if sittings[-1].status != "declined" or person.withdrawn_at:
                return self._resume(sittings[-1])
        # Prolific signs a link once, so someone who begins a wave again brings the old one.
        self._check_may_start(vouched_for=any(self._is_link_of(identity, s) for s in sittings))
        if wave == 1 and sittings and not sittings[-1].voided_at:
            self._check_room()
        deadline = self._deadline(person, wave, windows)
        return self._start(person, identity, wave, len(sittings) + 1, deadline)

    def _enrol(self, identity: Identity | None) -> Admission:
        link, arrival = self.link, self.link.arrival
        self._check_may_start()
        wave = link.wave or 1
        if arrival.platform == Direct.name:
            if not identity:
                raise _TurnedAway("unknown-link")
            wave = 1
        if wave > 1 and link.cohort != PILOT:
            raise _TurnedAway("not-invited")
        match = identity.match if identity else matching_form(arrival.platform_id)
        others = link.file.recruitment.not_after
        if link.cohort == REAL and (
            identities.has_tombstone(
                self.lab, self.tx, [link.study.name, *others], arrival.platform, match
            )
            or (others and identities.took_part_in(self.tx, others, arrival.platform, match))
        ):
            raise _TurnedAway("not-invited")
        self._check_room()

        seed = self.seed or secrets.token_hex(16)
        random = Random(f"{seed}/enrolment")
        subject = "".join(random.choices(ascii_lowercase + digits, k=11))
        person = Participant(
            study_id=link.study.id,
            cohort=link.cohort,
            # Beginning with a letter keeps a spreadsheet from reading it as a number.
            subject=f"{link.cohort[0] if link.cohort != REAL else 'c'}{subject}",
            seed=seed,
            cell=places.least_filled_cell(
                self.tx, link.study, link.file, link.cohort, self.now, random
            ),
            source=arrival.platform if link.cohort == REAL else link.cohort,
            enrolled_at=self.now,
        )
        self.tx.add(person)
        self.tx.flush()
        identity = identity or Identity(
            study_id=link.study.id,
            platform=arrival.platform,
            platform_id=arrival.platform_id,
            match=match,
            submissions={},
            created_at=self.now,
        )
        identity.participant_id = person.id
        return self._start(person, identity, wave, 1, self._a_window_from_now(wave))

    def _check_may_start(self, *, vouched_for: bool = False) -> None:
        link = self.link
        if link.cohort == REAL and link.study.state in ("draft", "closed"):
            raise _TurnedAway("not-running")
        must_be_signed = link.file.prolific.signed_links and link.arrival.platform == Prolific.name
        if must_be_signed and self.signature_problem and not vouched_for:
            raise self.signature_problem
        if not is_suitable(self.request.device, link.file.device):
            # A follow-up is theirs to keep, so it must not offer the code that gives it up.
            raise _TurnedAway("unsuitable" if link.wave in (1, None) else "wrong-device")

    def _check_room(self) -> None:
        """The place itself is taken with consent. This spares people reading the form in vain."""
        link = self.link
        if link.cohort == REAL and (
            reason := places.why_no_newcomers(self.tx, link.study, link.file, self.now)
        ):
            raise _TurnedAway(reason)

    def _check_ownership(self, identity: Identity, session: Session) -> None:
        """A platform ID is no secret, so it alone opens nobody's session."""
        has_token = hmac.compare_digest((self.request.token or "").encode(), session.token.encode())
        if self._is_link_of(identity, session):
            return
        browser = self._browser(session.participant)
        if not (has_token or (browser and browser == session.browser)):
            raise _TurnedAway(
                "other-link", needs_same_browser=not self._proof_in_link(identity, session)
            )
        if session.status == "active" and self.link.arrival.submission:
            # A worker who accepts a HIT again must submit the new assignment, not the dead one.
            identities.remember_arrival(identity, session, self.link.arrival)

    def _browser(self, person: Participant) -> str | None:
        key = self.request.browser
        return sha256(f"{person.seed}/{key}".encode()).hexdigest() if key else None

    def _proof_in_link(self, identity: Identity, session: Session) -> str | None:
        """What the link that began a session holds, and nobody else can know."""
        submission = identities.arrival_of(identity, session).submission
        return submission if PLATFORMS[identity.platform].submission_is_secret else None

    def _is_link_of(self, identity: Identity, session: Session) -> bool:
        original, offered = self._proof_in_link(identity, session), self.link.arrival.submission
        return bool(original and offered and matching_form(original) == matching_form(offered))

    def _wave_wanted(
        self, person: Participant, sessions: list[Session], windows: list[Window]
    ) -> int:
        """A platform's link is to one wave. People keep a personal link, whichever day it names."""
        named = self.link.wave
        if named and self.link.arrival.platform != Direct.name:
            return named
        standing = {session.wave: session for session in sessions if not session.voided_at}
        due = [
            session.wave
            for session in standing.values()
            if session.status == "active" and self.now <= session.deadline_at
        ]
        due += [1] * (1 not in standing)
        for window in windows if person.included and not person.withdrawn_at else ():
            begun = standing.get(window.wave)
            if window.is_open(self.now) and (not begun or begun.status == "declined"):
                due.append(window.wave)
        if due and named not in due:
            return due[0]
        return named or max(standing)

    def _deadline(self, person: Participant, wave: int, windows: list[Window]) -> datetime:
        if person.withdrawn_at:
            raise _TurnedAway("not-invited")
        if wave == 1 or person.cohort == PILOT:
            extension = self.tx.get(Extension, (person.id, wave))
            usual = self._a_window_from_now(wave)
            return max(usual, extension.closes_at) if extension else usual
        # An excluded person gets the same answer as a stranger, so it tells nobody anything.
        if not (person.included and windows):
            raise _TurnedAway("not-invited")
        window = windows[wave - 2]
        if not window.is_open(self.now):
            name = "too-early" if self.now < window.opens_at else "too-late"
            later = [each for each in windows[wave - 1 :] if each.closes_at > self.now]
            raise _TurnedAway(name, window=window, next_visit=next(iter(later), None))
        return window.closes_at + GRACE

    def _a_window_from_now(self, wave: int) -> datetime:
        return self.now + timedelta(hours=self.link.file.wave(wave).window_hours)

    def _start(
        self, person: Participant, identity: Identity, wave: int, sitting: int, deadline: datetime
    ) -> Admission:
        session = begin(
            self.tx,
            self.link,
            person,
            wave=wave,
            sitting=sitting,
            device=self.request.device,
            now=self.now,
            deadline=deadline,
        )
        session.browser = self._browser(person)
        identities.remember_arrival(identity, session, self.link.arrival)
        self.tx.add(identity)
        return Admission(session.token, session.tab)

    def _resume(self, session: Session) -> Admission:
        if session.status == "active" and self.now <= session.deadline_at:
            if not is_suitable(self.request.device, self.link.file.device):
                raise _TurnedAway("wrong-device")
            resume(self.tx, session, self.request.device, self.now)
        return Admission(session.token, session.tab)
