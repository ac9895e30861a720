"""The help that a person is shown. Its words are the study's latest, even in a session that began
before they changed, as a help line's number may have been wrong."""

from collections import defaultdict

from sqlalchemy import select

from cuewave.conduct.alerts.raising import watches
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.messages import SentTrial
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.parts.base import Trial
from cuewave.parts.help import Help, HelpOnChoice
from cuewave.store.alerts import IS_OPEN, RaisedAlert
from cuewave.store.database import Transaction
from cuewave.store.sessions import IssuedTrial, Session
from cuewave.store.studies import Study


def _texts(lab: Lab, tx: Transaction, session: Session) -> dict[str, str]:
    """By alert. One that the study has lost since keeps the words that the session began with."""
    own = lab.version(tx, session.study_id, session.version)
    if not own.alerts:
        return {}
    latest = lab.file(tx, tx.get_one(Study, session.study_id))
    texts = {a.name: a.help(file.parts, file.help) for file in (own, latest) for a in file.alerts}
    return {name: latest.speech.sentence(text) for name, text in texts.items() if text}


def help_for(lab: Lab, tx: Transaction, session: Session) -> list[Help]:
    """That of the alerts which this session has raised."""
    if not (texts := _texts(lab, tx, session)):
        return []
    raised = set(tx.scalars(select(RaisedAlert.name).filter_by(session_id=session.id)))
    return [Help(alert=name, text=text) for name, text in texts.items() if name in raised]


def has_open_alert(tx: Transaction, participant_id: int) -> bool:
    theirs = select(RaisedAlert.id).join(Session).filter_by(participant_id=participant_id)
    return tx.scalar(theirs.where(IS_OPEN).limit(1)) is not None


def with_help_on_choices(
    lab: Lab, record: SessionRecord, trials: list[SentTrial]
) -> list[SentTrial]:
    """The browser is told which options call for help, so that it shows it without asking us."""
    return [_with_help(lab, record, each) for each in trials] if record.file.alerts else trials


def _with_help(lab: Lab, record: SessionRecord, sent: SentTrial) -> SentTrial:
    name, session = sent["part"], record.session
    if not (watches(record.file, name) and (part := record.file.parts[name]).askable()):
        return sent
    issued = record.tx.get_one(IssuedTrial, (session.id, sent["seq"]))
    shown = part.questions_on(Trial(issued.kind, issued.show, issued.key))
    texts, options = _texts(lab, record.tx, session), defaultdict(list)
    for alert in record.file.alerts:
        for question, index in alert.options_that_raise(name, part, record.facts):
            if question in shown and alert.name in texts:
                options[alert.name, shown.index(question)].append(index)
    offers = [
        HelpOnChoice(alert=alert, text=texts[alert], question=place, options=indexes).model_dump()
        for (alert, place), indexes in options.items()
    ]
    return sent | {"show": sent["show"] | {"help": offers}} if offers else sent
