"""What the rules make of a session."""

from collections.abc import Mapping

from cuewave.conduct.sessions.record import SessionRecord
from cuewave.parts.base import Json
from cuewave.store.sessions import Verdict
from cuewave.store.states import Cohort
from cuewave.study.rules import Judgement, judge


def verdicts_of(
    record: SessionRecord, measures: Mapping[str, Json] | None = None
) -> tuple[list[Judgement], list[Verdict]]:
    """By its stored measures, unless others are given."""
    session, file = record.session, record.file
    judgements = judge(
        file.rules_in_force,
        {name: file.parts[name] for name in session.plan},
        record.measures if measures is None else measures,
        day=session.day,
        rehearsal=session.cohort != Cohort.REAL,
        facts=record.facts,
    )
    return judgements, [
        Verdict(
            session_id=session.id,
            rule=each.rule.name,
            outcome=each.outcome,
            effect=each.rule.effect,
            measure=each.rule.subjects,
            value=each.value,
            comparison=each.rule.comparison,
            threshold=each.rule.threshold,
        )
        for each in judgements
    ]
