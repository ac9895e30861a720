"""What happens when someone presses Begin. Every way of arriving is spelt out in `_Entry`."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from random import Random
from string import ascii_lowercase, digits
from typing import Any

from sqlalchemy import select

from cuewave.conduct import identities
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import arrivals
from cuewave.conduct.sessions.answers import last_entry_at
from cuewave.conduct.sessions.devices import carried_on, is_suitable
from cuewave.conduct.sessions.earlier_studies import admits
from cuewave.conduct.sessions.endings import Ending, with_next_step
from cuewave.conduct.sessions.entrance import Link, open_link
from cuewave.conduct.sessions.locks import lock_participant, lock_study
from cuewave.conduct.sessions.messages import Credentials
from cuewave.conduct.sessions.places import Places
from cuewave.conduct.sessions.quota import Quota
from cuewave.conduct.sessions.standing import sessions_of, standing_sessions
from cuewave.conduct.sessions.windows import Window, closing, deadline, follow_up_windows, in_time
from cuewave.core.identifiers import matching_form
from cuewave.core.language import ngettext
from cuewave.errors import Refusal
from cuewave.parts.conditions import Facts
from cuewave.platforms.base import BadLink, Query
from cuewave.platforms.links import PLATFORMS
from cuewave.store.database import Transaction
from cuewave.store.people import Extension, Identity, Participant, submission_id
from cuewave.store.sessions import (
    PartRun,
    Session,
    SessionDevice,
    StoredResponse,
)
from cuewave.store.states import Cohort, SessionStatus, StudyState
from cuewave.study.model import StudyFile

MAX_SITTINGS = 20
MAX_PAGE_LOADS = 500
Admission = Credentials
"""What an admitted browser is given."""


@dataclass(frozen=True)
class EntryRequest:
    """What the browser sends with the click."""

    study: str
    query: Query
    device: SessionDevice
    token: str | None = None
    host: str = ""
    """The name by which it reached us, which a signed link must match."""
    browser: str | None = None
    """A random key that it keeps. It proves a session's owner when the token never arrived, or
    the platform has since given them a new link."""


class _TurnedAway(Exception):
    def __init__(self, name: str, *, counted_as: str | None = None, **details: Any) -> None:
        self.ending, self.reason = Ending(name, **details), counted_as or name


def enter(lab: Lab, request: EntryRequest, *, seed: str | None = None) -> Admission | Ending:
    """`seed` makes a simulated person's schedules repeatable."""
    signed = any(each.signature_parameter in request.query for each in PLATFORMS.values())
    problem = None
    if signed:
        # Checked before we write, as that may have to fetch the platform's keys.
        with lab.db.read() as tx:
            link = open_link(lab, tx, request.study, request.query)
        problem = _signature_problem(lab, link, request)
    with lab.db.write() as tx:
        link = open_link(lab, tx, request.study, request.query)
        problem = problem if signed else _signature_problem(lab, link, request)
        return _Entry(lab, tx, link, request, lab.clock(), problem, seed).outcome()


def enter_within(lab: Lab, tx: Transaction, request: EntryRequest, seed: str) -> Admission | Ending:
    """As `enter`, in a transaction that goes on, by a link that no platform has signed."""
    link = open_link(lab, tx, request.study, request.query)
    problem = _signature_problem(lab, link, request)
    return _Entry(lab, tx, link, request, lab.clock(), problem, seed).outcome()


def _signature_problem(lab: Lab, link: Link, request: EntryRequest) -> BadLink | None:
    """It counts only against starting a session: a reload comes long after the token expired."""
    platform, now = link.platform, lab.clock()
    if platform.requires_signature(link.file):
        try:
            platform.check_signature(request.query, link.arrival, request.host, lab.settings, now)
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

    def outcome(self) -> Admission | Ending:
        try:
            return self._admit()
        except _TurnedAway as refused:
            if self.link.cohort == Cohort.REAL:
                arrivals.count_turned_away(self.lab.db, self.tx, self.link.study.id, refused.reason)
            return with_next_step(refused.ending, self.link)

    def _admit(self) -> Admission:
        identity = identities.find_identity(self.tx, self.link.study, self.link.arrival)
        if identity is None or identity.participant_id is None:
            # Newcomers take turns, so that cells stay balanced and a double click is one person.
            lock_study(self.tx, self.link.study.id)
            identity = identities.find_identity(self.tx, self.link.study, self.link.arrival)
        if identity is None or identity.participant_id is None:
            return self._enrol(identity)

        person = lock_participant(self.tx, identity.participant_id)
        self.tx.refresh(identity)
        sessions = sessions_of(self.tx, person)
        standing = standing_sessions(sessions)
        windows = follow_up_windows(self.tx, self.link.file, person)
        wave = self._wave_wanted(person, standing, windows)
        if current := standing.get(wave):
            self._check_ownership(identity, current)
            if current.status != SessionStatus.DECLINED or person.withdrawn_at:
                return self._resume(current)
        sittings = [session for session in sessions if session.wave == wave]
        # A platform signs a link once, so someone who begins a wave again brings the old one.
        vouched_for = any(self._is_link_of(identity, each) for each in sittings)
        self._check_may_start(wave, vouched_for=vouched_for)
        if wave == 1 and current:
            self._check_room()
        ends_at = self._deadline(person, wave, windows)
        return self._start(person, identity, wave, len(sittings) + 1, ends_at)

    def _enrol(self, identity: Identity | None) -> Admission:
        link, arrival = self.link, self.link.arrival
        wave = 1 if link.platform.is_personal else link.wave or 1
        self._check_may_start(wave)
        if link.platform.is_personal and not identity:
            raise _TurnedAway("unknown-link")
        if wave > 1 and link.cohort != Cohort.PILOT:
            raise _TurnedAway("not-invited")
        match = identity.match if identity else matching_form(arrival.platform_id)
        others = link.file.recruitment.not_after
        took_part = identities.took_part_in(others, arrival.platform)
        if link.cohort == Cohort.REAL and (
            identities.has_tombstone(
                self.lab, self.tx, [link.study.name, *others], arrival.platform, match
            )
            or (others and self.tx.scalar(took_part.where(Identity.match == match).limit(1)))
        ):
            raise _TurnedAway("not-invited")
        places = self._check_room()
        # Last, so that no other refusal differs between those who would be let in and the rest.
        if link.cohort == Cohort.REAL and not admits(self.tx, link.file, arrival.platform, match):
            raise _TurnedAway("not-invited")

        seed = self.seed or secrets.token_hex(16)
        random = Random(f"{seed}/enrolment")
        subject = "".join(random.choices(ascii_lowercase + digits, k=11))
        person = Participant(
            study_id=link.study.id,
            cohort=link.cohort,
            # Beginning with a letter keeps a spreadsheet from reading it as a number.
            subject=f"{link.cohort[0] if link.cohort != Cohort.REAL else 'c'}{subject}",
            seed=seed,
            cell=places.least_filled_cell(random, link.group),
            group=link.group,
            source=arrival.platform if link.cohort == Cohort.REAL else link.cohort,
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
        return self._start(person, identity, wave, 1, closing(link.file.wave(wave), self.now))

    def _check_may_start(self, wave: int, *, vouched_for: bool = False) -> None:
        link = self.link
        if link.cohort == Cohort.REAL and link.study.state in (StudyState.DRAFT, StudyState.CLOSED):
            raise _TurnedAway("not-running")
        if self.signature_problem and not vouched_for:
            raise self.signature_problem
        if not self._device_suits(link.file, wave):
            # A follow-up is theirs to keep, so it must not offer the code that gives it up.
            raise _TurnedAway("unsuitable" if wave == 1 else "wrong-device")

    def _device_suits(self, version: StudyFile, wave: int) -> bool:
        """`version` is the one whose parts they would get."""
        takes_phones = version.takes_phones(version.wave(wave))
        return is_suitable(self.request.device, self.link.file.device, takes_phones=takes_phones)

    def _check_room(self) -> Places:
        """The place itself is taken with consent. This spares people reading the form in vain."""
        link = self.link
        places = Places(self.tx, link.study, link.file, self.now, link.cohort)
        if link.cohort == Cohort.REAL and (reason := places.why_no_newcomers()):
            raise _TurnedAway(reason)
        verified = link.platform.is_personal or link.platform.requires_signature(link.file)
        may_be_made_up = link.cohort == Cohort.REAL and not verified
        if may_be_made_up and arrivals.is_flooded(self.tx, link.study.id, self.now):
            raise _TurnedAway("paused", counted_as="too-many-arrivals-without-consent")
        return places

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
        if session.is_active and self.link.arrival.submission:
            # A worker who accepts a HIT again must submit the new assignment, not the dead one.
            identities.remember_arrival(identity, session, self.link.arrival)

    def _browser(self, person: Participant) -> str | None:
        key = self.request.browser
        return sha256(f"{person.seed}/{key}".encode()).hexdigest() if key else None

    def _proof_in_link(self, identity: Identity, session: Session) -> str | None:
        """What the link that began a session holds, and nobody else can know."""
        submission = submission_id(identity.submissions, session.id)
        return submission if self.link.platform.submission_is_secret else None

    def _is_link_of(self, identity: Identity, session: Session) -> bool:
        original, offered = self._proof_in_link(identity, session), self.link.arrival.submission
        return bool(original and offered and matching_form(original) == matching_form(offered))

    def _wave_wanted(
        self, person: Participant, standing: dict[int, Session], windows: list[Window]
    ) -> int:
        """A platform's link is to one wave. People keep a personal link, whichever day it names."""
        named = self.link.wave
        if named and not self.link.platform.is_personal:
            return named
        oldest_first = sorted(standing.values(), key=lambda session: session.id)
        due = [session.wave for session in oldest_first if self._is_under_way(session)]
        due += [1] * (1 not in standing)
        for window in windows if person.included and not person.withdrawn_at else ():
            begun = standing.get(window.wave)
            if window.is_open(self.now) and (not begun or begun.status == SessionStatus.DECLINED):
                due.append(window.wave)
        if due and named not in due:
            return due[0]
        return named or max(standing)

    def _deadline(self, person: Participant, wave: int, windows: list[Window]) -> datetime:
        if person.withdrawn_at:
            raise _TurnedAway("not-invited")
        if wave == 1 or person.cohort == Cohort.PILOT:
            extended = select(Extension.closes_at).filter_by(participant_id=person.id, wave=wave)
            return closing(self.link.file.wave(wave), self.now, self.tx.scalar(extended))
        # An excluded person gets the same answer as a stranger, so it tells nobody anything.
        window = next((each for each in windows if each.wave == wave), None)
        if not (person.included and window):
            raise _TurnedAway("not-invited")
        if not window.is_open(self.now):
            name = "too-early" if self.now < window.opens_at else "too-late"
            later = [each for each in windows if each.wave > wave and each.closes_at > self.now]
            raise _TurnedAway(name, window=window, next_window=next(iter(later), None))
        return deadline(wave, window.closes_at)

    def _is_under_way(self, session: Session) -> bool:
        return session.is_active and in_time(session, self.now)

    def _start(
        self, person: Participant, identity: Identity, wave: int, sitting: int, ends_at: datetime
    ) -> Admission:
        if sitting > MAX_SITTINGS:
            raise Refusal(
                ngettext(
                    "A visit can be begun at most {count} time.",
                    "A visit can be begun at most {count} times.",
                    MAX_SITTINGS,
                )
            )
        session = Session(
            participant_id=person.id,
            study_id=person.study_id,
            cohort=person.cohort,
            wave=wave,
            day=self.link.file.wave(wave).day,
            sitting=sitting,
            version=self.link.study.version,
            status=SessionStatus.ACTIVE,
            plan=(plan := self._plan(person, wave, sitting)),
            undecided=self._undecided(person, wave, plan),
            token=secrets.token_urlsafe(24),
            browser=self._browser(person),
            device=self.request.device,
            started_at=self.now,
            deadline_at=ends_at,
            last_seen_at=self.now,
        )
        self.tx.add(session)
        self.tx.flush()
        identities.remember_arrival(identity, session, self.link.arrival)
        self.tx.add(identity)
        return Admission(token=session.token, tab=session.tab)

    def _plan(self, person: Participant, wave: int, sitting: int) -> list[str]:
        link, file = self.link, self.link.file
        if link.only_part:
            return file.with_prerequisites(link.only_part)
        random = Random(f"{person.seed}/{wave}/{sitting}/order of parts")
        own = file.parts_of(file.wave(wave), person.cell)
        shuffled = (random.sample(group, len(group)) for group in file.wave(wave).groups)
        plan = [name for group in shuffled for name in group if name in own]
        needed = dict.fromkeys(each for name in plan for each in file.with_prerequisites(name))
        if list(needed) == plan or person.cohort != Cohort.PILOT:
            return plan
        # A pilot who skipped day 0 still needs, say, the titration that this wave builds on.
        finished = select(PartRun.name).where(PartRun.measures.is_not(None)).join(Session)
        done = set(self.tx.scalars(finished.filter_by(participant_id=person.id, voided_at=None)))
        return [name for name in needed if name in plan or name not in done]

    def _undecided(self, person: Participant, wave: int, plan: list[str]) -> list[str] | None:
        """A pilot of one part gets it whatever its condition, and so what it builds on."""
        file = self.link.file
        listed = () if self.link.only_part else file.wave(wave).part_names
        facts = Facts(levels=file.levels(person.cell))
        whens = ((name, file.parts[name].who_gets_it) for name in plan if name in listed)
        return [name for name, when in whens if when and not when.holds(facts)] or None

    def _resume(self, session: Session) -> Admission:
        """Makes this page load the live one, if the session can still be played."""
        if self._is_under_way(session):
            version = self.lab.version(self.tx, session.study_id, session.version)
            if not self._device_suits(version, session.wave):
                raise _TurnedAway("wrong-device")
            if session.tab >= MAX_PAGE_LOADS:
                raise Refusal(
                    ngettext(
                        "A visit can be reopened at most {count} time.",
                        "A visit can be reopened at most {count} times.",
                        MAX_PAGE_LOADS,
                    )
                )
            session.tab += 1
            session.last_seen_at = self.now
            if session.device:
                session.device = carried_on(session.device, self.request.device)
            self._record_gap(session, version)
        return Admission(token=session.token, tab=session.tab)

    def _record_gap(self, session: Session, file: StudyFile) -> None:
        tx, device, now = self.tx, self.request.device, self.now
        answers = select(StoredResponse.seq, StoredResponse.answered_at)
        answers = answers.filter_by(session_id=session.id).order_by(StoredResponse.seq.desc())
        seq, answered_at = tx.execute(answers.limit(1)).first() or (None, None)
        last_row_at = last_entry_at(tx, session.id)
        left_at = max(filter(None, (session.started_at, answered_at, last_row_at)))
        event = {
            "study_id": session.study_id,
            "session_id": session.id,
            "key": None,
            "kind": "resumed",
            "at": now,
            "tab": session.tab,
            "seq": seq,
            "seconds_away": round((now - left_at).total_seconds()),
            "detail": f"{device['browser']} on {device['system']}",
        }
        Quota(self.lab.db, tx.connection(), session, file, now).add_events([event], our_own=True)
