"""The words of an invitation or reminder, and the two ways of delivering them."""

from collections.abc import Sequence

from sqlalchemy import func, select

from cuewave.conduct.invitations.due import Due
from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific import published
from cuewave.core.money import format_amount
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.platforms import mail
from cuewave.platforms.links import PLATFORMS, study_link
from cuewave.store.people import Identity, submission_id
from cuewave.store.sessions import Session
from cuewave.store.states import InvitationKind
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


def wording(file: StudyFile, people: Sequence[Due], kind: InvitationKind) -> str:
    """One message for people who are due for the same wave. It must be true for each of them."""
    wave = file.wave(people[0].wave)
    closings = sorted({due.window.closes_at for due in people if due.window})
    if closings:
        until = "at least " * (len(closings) > 1) + f"{closings[0]:%A %-d %B %Y, %H:%M} UTC"
        state = "closes soon" if kind == InvitationKind.REMIND else "is now open"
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


def by_email(lab: Lab, study: Study, file: StudyFile, due: Due, kind: InvitationKind) -> None:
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
        subject=f"{'Reminder' if kind == InvitationKind.REMIND else 'Invitation'}: {file.title}",
        text=text,
        opt_out_url=opt_out_url,
    )
    mail.send(lab.settings, message)


def by_platform(lab: Lab, study: Study, file: StudyFile, due: Due, kind: InvitationKind) -> None:
    platform = PLATFORMS[due.platform]
    where = f"You will find it among your studies on {platform.label}."
    if due.round:
        # A platform offers nobody the same study twice.
        with lab.db.read() as tx:
            identity = tx.get_one(Identity, due.identity_id)
            last = select(func.max(Session.id)).filter_by(participant_id=identity.participant_id)
            session_id = tx.scalar(last.where(Session.wave == due.wave))
            submission = submission_id(identity.submissions, session_id)
        parameters = platform.link_parameters(due.platform_id, submission)
        root = lab.settings.public_url or ""
        where = f"Open {study_link(root, study.name, file.wave(due.wave).day, parameters)}"
    text = f"{wording(file, [due], kind)} {where}"
    published.send_message(lab, study.id, due.wave, due.platform_id, text)
