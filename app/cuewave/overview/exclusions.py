"""Who was left out, by which rules."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from cuewave.overview.view import View
from cuewave.store.people import Participant
from cuewave.store.sessions import Session, Verdict


@dataclass(frozen=True)
class RuleCount:
    name: str
    meaning: str
    effect: str
    failed: int
    """Excluded people for a rule that excludes, and sessions for any other."""
    alone: int | None
    """Of those people, how many no other rule excludes."""
    by_browser: bool = False
    """It rests on figures that the participant's browser reported."""


@dataclass(frozen=True)
class Exclusions:
    people: int
    rules: Sequence[RuleCount]
    overlaps: Sequence[tuple[list[str], int]]
    """Each set of two or more rules, with how many failed just those."""
    overruled: int
    """People who failed a rule that excludes, and whom the researcher included."""


def exclusions(view: View) -> Exclusions:
    key = (Participant.reasons, Participant.excluded)
    query = select(*key, func.count()).where(view.people).group_by(*key)
    found = view.tx.execute(query.order_by(func.count().desc(), Participant.reasons)).all()
    combinations = [(reasons.split(";"), count) for reasons, excluded, count in found if excluded]
    failed: Counter[str] = Counter()
    for reasons, count in combinations:
        failed.update(dict.fromkeys(reasons, count))
    alone = Counter({reasons[0]: count for reasons, count in combinations if len(reasons) == 1})

    lesser = (
        select(Verdict.rule, func.count())
        .join(Session)
        .where(view.sessions, Verdict.outcome == "failed", Verdict.effect != "exclude")
        .group_by(Verdict.rule)
    )
    sessions = Counter(dict(view.tx.execute(lesser).all()))
    parts, rules = view.file.parts_in_use, []
    for rule in view.file.rules_in_force:
        name, excludes = rule.name, rule.effect == "exclude"
        count, only = (failed[name], alone[name]) if excludes else (sessions[name], None)
        by_browser = any(parts[part].measured_by_browser for part in rule.sources(parts))
        rules.append(RuleCount(name, rule.meaning, rule.effect, count, only, by_browser))
    for reason, meaning in (("researcher", "Excluded by you"), ("", "Reason deleted on request")):
        if failed[reason]:
            name = reason or "unknown"
            rules.append(RuleCount(name, meaning, "exclude", failed[reason], alone[reason]))
    return Exclusions(
        sum(count for _, count in combinations),
        sorted(rules, key=lambda rule: (rule.effect != "exclude", -rule.failed)),
        [each for each in combinations if len(each[0]) > 1],
        sum(count for reasons, excluded, count in found if reasons and not excluded),
    )
