"""How many people have come how far, and why some were left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select

from cuewave.overview.view import View, is_included
from cuewave.store.people import Participant
from cuewave.store.sessions import Event, Session, Verdict


@dataclass(frozen=True)
class WaveCount:
    day: int
    started: int
    consented: int
    finished: int
    included: int
    invited: int | None
    """For a follow-up, the included people whose window has opened, or who have come."""
    returned: int
    """Those of them who finished it."""
    opening_this_week: int


def wave_counts(view: View) -> list[WaveCount]:
    people = func.count(Session.participant_id.distinct())
    finished = Session.status == "finished"
    eligible = ~Participant.excluded & Participant.anchor_at.is_not(None)
    query = (
        select(Session.wave, people, people.filter(Session.consented_at.is_not(None) | finished))
        .add_columns(func.count().filter(finished), func.count().filter(is_included()))
        .add_columns(func.count().filter(finished & eligible))
        .join(Participant)
        .where(view.sessions)
        .group_by(Session.wave)
    )
    reached = {wave: counts for wave, *counts in view.tx.execute(query)}
    anchors = view.tx.execute(
        select(
            Participant.anchor_at, Participant.imported, Participant.withdrawn_at.is_(None)
        ).where(view.people, eligible)
    ).all()

    counts = []
    for position, wave in enumerate(view.file.waves, 1):
        started, consented, done, included, returned = reached.get(position, (0, 0, 0, 0, 0))
        opened_by = view.now - timedelta(days=wave.day)
        week_on = opened_by + timedelta(days=7)
        # Imported people have no dates, so a wave counts as held for them once it has data.
        opened = sum(bool(done) if imported else at <= opened_by for at, imported, _ in anchors)
        soon = sum(
            stays and not imported and opened_by < at <= week_on for at, imported, stays in anchors
        )
        invited = max(opened, returned) if position > 1 else None
        counts.append(
            WaveCount(wave.day, started, consented, done, included, invited, returned, soon)
        )
    return counts


@dataclass(frozen=True)
class RuleCount:
    name: str
    meaning: str
    effect: str
    failed: int
    """People for a rule that excludes, and sessions for any other."""
    alone: int | None
    """Of those, how many no other rule excludes."""


@dataclass(frozen=True)
class Exclusions:
    people: int
    rules: Sequence[RuleCount]
    combinations: Sequence[tuple[list[str], int]]


def exclusions(view: View) -> Exclusions:
    by_reasons = select(Participant.reasons, func.count()).group_by(Participant.reasons)
    found = view.tx.execute(by_reasons.where(view.people, Participant.excluded))
    combinations = sorted(((text.split(";"), n) for text, n in found), key=lambda row: -row[1])
    failed: Counter[str] = Counter()
    for reasons, count in combinations:
        failed.update(dict.fromkeys(reasons, count))
    alone = {reasons[0]: count for reasons, count in combinations if len(reasons) == 1}
    others = (
        select(Verdict.rule, func.count())
        .join(Session)
        .where(view.sessions, Verdict.outcome == "failed", Verdict.effect != "exclude")
        .group_by(Verdict.rule)
    )
    sessions = dict(view.tx.execute(others).all())
    rules = [
        RuleCount(rule.name, rule.meaning, rule.effect, failed[rule.name], alone.get(rule.name, 0))
        if rule.effect == "exclude"
        else RuleCount(rule.name, rule.meaning, rule.effect, sessions.get(rule.name, 0), None)
        for rule in view.file.rules_in_force
    ]
    if by_hand := failed["researcher"]:
        only = alone.get("researcher", 0)
        rules.append(RuleCount("researcher", "Excluded by you", "exclude", by_hand, only))
    return Exclusions(sum(count for _, count in combinations), rules, combinations)


def turned_away(view: View) -> dict[str, int]:
    """Clicks, not people: nothing identifies someone who was not let in."""
    query = select(Event.detail, func.count()).filter_by(study_id=view.study.id, kind="turned-away")
    return dict(view.tx.execute(query.group_by(Event.detail)).all()) if view.is_real else {}
