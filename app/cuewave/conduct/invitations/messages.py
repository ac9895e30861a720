"""The words of an invitation or reminder, and the two ways of delivering them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from html import unescape
from urllib.parse import urlencode

from sqlalchemy import select

from cuewave.conduct.identities import arrival_of
from cuewave.conduct.invitations.due import Due
from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific import account as prolific_account
from cuewave.core.identifiers import matching_form
from cuewave.core.money import format_amount
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.platforms import mail
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.links import study_link
from cuewave.store.database import Transaction
from cuewave.store.people import Identity
from cuewave.store.sessions import Session
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

_CLOCKS_DIFFER_BY = timedelta(minutes=5)


def wording(file: StudyFile, people: Sequence[Due], kind: str) -> str:
    """One message for people who are due for the same wave. It must be true for each of them."""
    wave = file.wave(people[0].wave)
    closings = sorted({due.window.closes_at for due in people if due.window})
    if closings:
        until = "at least " * (len(closings) > 1) + f"{closings[0]:%A %-d %B %Y, %H:%M} UTC"
        state = "closes soon" if kind == "remind" else "is now open"
        opening = f'Your next visit to "{file.title}" {state}. You can start until {until}.'
    else:
        opening = f'You are invited to take part in "{file.title}".'
    # Pay for a repeat is the researcher's decision, so none is promised.
    repeats = [due.round > 0 for due in people]
    pay = None if any(repeats) else wave.base_pay + wave.retention_bonus
    paid = f" and pays {format_amount(pay, file.pay.currency)}" if pay else ""
    reset = "The researcher has reset your visit, so that you can do it again. " * all(repeats)
    length = count_of(file.whole_minutes(wave), "minute", "minutes")
    return f"{reset}{opening} It takes about {length} at a computer with a keyboard{paid}."


def can_mail(lab: Lab) -> bool:
    return bool(lab.settings.smtp_host and lab.settings.public_url)


def by_email(lab: Lab, study: Study, file: StudyFile, due: Due, kind: str) -> None:
    if not can_mail(lab):
        raise Refusal("The server is no longer set up to send e-mail.")
    root = (lab.settings.public_url or "").rstrip("/")
    link = study_link(root, study.name, None, f"key={due.link_key}")
    opt_out_url = f"{root}/s/{study.name}/stop?key={due.link_key}"
    text = (
        f"{wording(file, [due], kind)}\n\nThis link is yours alone, for every visit:\n{link}\n\n"
        f"Questions? Write to {file.contact}.\n\nTo get no more of these messages:\n{opt_out_url}\n"
    )
    message = mail.compose(
        lab.settings,
        to=due.email or "",
        reply_to=file.contact.email,
        subject=f"{'Reminder' if kind == 'remind' else 'Invitation'}: {file.title}",
        text=text,
        opt_out_url=opt_out_url,
    )
    mail.send(lab.settings, message)


def by_prolific(lab: Lab, study: Study, file: StudyFile, due: Due, kind: str) -> None:
    with lab.db.read() as tx:
        published = prolific_account.published_waves(tx, study.id)
        where = "You will find it among your studies on Prolific."
        if due.round:
            # Prolific offers nobody the same study twice.
            root, parameters = lab.settings.public_url or "", _earlier_parameters(tx, due)
            where = f"Open {study_link(root, study.name, file.wave(due.wave).day, parameters)}"
    if due.wave not in published:
        raise Refusal("The study is no longer connected to Prolific.")
    remote = published[due.wave]
    # Messages hang on a study that the person has taken part in, where there is one.
    thread = published.get(1, remote).study_id
    with prolific_account.client(lab, study.id) as api:
        if remote.group_id:
            try:
                api.add_members(remote.group_id, [due.platform_id])
            except ServiceFailure as failure:
                # Whatever became of that call, the message has not gone.
                failure.fate = "refused" if failure.fate == "refused" else "try-later"
                raise
        api.message(thread, due.platform_id, f"{wording(file, [due], kind)} {where}")


def is_in_thread(lab: Lab, study: Study, due: Due, text: str, since: datetime) -> bool:
    """Prolific gives a message no ID and sanitises its text, so only the letters are compared."""
    with prolific_account.client(lab, study.id) as api:
        thread = api.thread(due.platform_id)
    return any(
        matching_form(each.sender_id) != matching_form(due.platform_id)
        and each.sent_at >= since - _CLOCKS_DIFFER_BY
        and _letters(text) in _letters(each.body)
        for each in thread
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unescape(text)))


def _earlier_parameters(tx: Transaction, due: Due) -> str:
    identity = tx.get_one(Identity, due.identity_id)
    sittings = select(Session).filter_by(participant_id=identity.participant_id, wave=due.wave)
    voided = tx.scalars(sittings.order_by(Session.id)).all()[-1]
    submission = arrival_of(identity, voided).submission
    return urlencode({"PROLIFIC_PID": due.platform_id, "SESSION_ID": submission or ""})
