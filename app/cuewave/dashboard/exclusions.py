"""Who was left out, by which rules."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import case, func, select

from cuewave.conduct.sessions.standing import BY_RESEARCHER, UNKNOWN_TO_PLATFORM
from cuewave.dashboard.view import View
from cuewave.store.people import Participant
from cuewave.store.sessions import Session, Verdict
from cuewave.store.states import Override
from cuewave.study.condition_words import in_words
from cuewave.study.rules import Effect, Outcome

_OTHER_RESULTS = (Outcome.PASSED, Outcome.NOT_EVALUATED, "overruled")
_OTHER_REASONS = {
    BY_RESEARCHER: "Excluded by you",
    UNKNOWN_TO_PLATFORM: "The platform has no submission from this ID",
    "": "Reason deleted on request",
}


@dataclass(frozen=True)
class RuleCount:
    name: str
    meaning: str
    """It ends with the condition in force, as the researcher's own sentence may be out of date."""
    effect: Effect
    failed: int
    """Excluded people for a rule that excludes, and sessions for any other."""
    alone: int | None
    """Of those people, how many no other rule excludes."""
    by_browser: bool = False
    """It rests on figures that the participant's browser reported."""
    passed: int = 0
    not_evaluated: int = 0
    overruled: int = 0
    """Sessions that failed it, and that the researcher took back."""


class Exclusions:
    def __init__(self, view: View) -> None:
        key = (Participant.reasons, Participant.excluded)
        query = select(*key, func.count()).where(view.people).group_by(*key)
        found = view.tx.execute(query.order_by(func.count().desc(), Participant.reasons)).all()
        combinations = [(why.split(";"), count) for why, excluded, count in found if excluded]
        self.people = sum(count for _, count in combinations)
        self.rules = _rule_counts(view, combinations)
        self.overlaps = [each for each in combinations if len(each[0]) > 1]
        """Each set of two or more rules, with how many failed just those."""
        self.overruled = sum(count for why, excluded, count in found if why and not excluded)
        """People who failed a rule that excludes, and whom the researcher included."""


def _rule_counts(view: View, combinations: list[tuple[list[str], int]]) -> list[RuleCount]:
    failed: Counter[str] = Counter()
    for reasons, count in combinations:
        failed.update(dict.fromkeys(reasons, count))
    alone = Counter({reasons[0]: count for reasons, count in combinations if len(reasons) == 1})

    by_person = Verdict.effect == Effect.EXCLUDE
    override = case((by_person, Participant.override), else_=Session.override)
    counts_against = (Verdict.outcome == Outcome.FAILED) & (Verdict.effect != Effect.FLAG)
    overruled = counts_against & (override == Override.INCLUDE)
    outcome = case((overruled, "overruled"), else_=Verdict.outcome).label("result")
    verdicts = select(Verdict.rule, Verdict.effect, outcome, func.count()).join(Session)
    verdicts = verdicts.join(Participant).where(view.sessions)
    verdicts = verdicts.group_by(Verdict.rule, Verdict.effect, "result")
    sessions = Counter({tuple(key): count for *key, count in view.tx.execute(verdicts)})
    parts, rules = view.file.parts_in_use, []
    for rule in view.file.rules_by_effect:
        name, excludes = rule.name, rule.effect == Effect.EXCLUDE
        count = failed[name] if excludes else sessions[name, rule.effect, Outcome.FAILED]
        only = alone[name] if excludes else None
        by_browser = any(parts[part].measured_by_browser for part in rule.sources(parts))
        others = (sessions[name, rule.effect, each] for each in _OTHER_RESULTS)
        meaning = ": ".join(
            filter(None, (rule.meaning.rstrip(" .:"), in_words(rule.condition, view.file)))
        )
        rules.append(RuleCount(name, meaning, rule.effect, count, only, by_browser, *others))
    for reason, meaning in _OTHER_REASONS.items():
        if failed[reason]:
            name = reason or "unknown"
            rules.append(RuleCount(name, meaning, Effect.EXCLUDE, failed[reason], alone[reason]))
    return sorted(rules, key=lambda rule: (rule.effect != Effect.EXCLUDE, -rule.failed))
