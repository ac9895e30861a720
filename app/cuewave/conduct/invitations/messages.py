"""The words of an invitation or reminder, and the two ways of delivering them."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from sqlalchemy import func, select

from cuewave.conduct.invitations.due import Due
from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific import published
from cuewave.core.formats import moment, money
from cuewave.core.language import _, ngettext, speaking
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
    # Pay for a repeat is the researcher's decision, so none is promised.
    repeats = [due.round > 0 for due in people]
    pay = None if any(repeats) else wave.base_pay + wave.retention_bonus
    with speaking(file.speech):
        reset = _("The researcher has reset your visit, so that you can do it again.")
        sentences = [reset] * all(repeats) + _opening(_(file.title), closings, kind)
        length = _on_any_device if file.takes_phones(wave) else _at_a_computer
        return " ".join([*sentences, length(file.whole_minutes(wave), pay, file.pay.currency)])


def _opening(title: str, closings: Sequence[datetime], kind: InvitationKind) -> list[str]:
    if not closings:
        return [_('You are invited to take part in "{title}".', title=title)]
    time = moment(closings[0], weekday=True)
    return [
        _('Your next visit to "{title}" closes soon.', title=title)
        if kind == InvitationKind.REMIND
        else _('Your next visit to "{title}" is now open.', title=title),
        _("You can start until at least {time}.", time=time)
        if len(closings) > 1
        else _("You can start until {time}.", time=time),
    ]


def _on_any_device(minutes: int, pay: Decimal | None, currency: str) -> str:
    length = ngettext("It takes about {count} minute.", "It takes about {count} minutes.", minutes)
    if pay:
        length = ngettext(
            "It takes about {count} minute and pays {amount}.",
            "It takes about {count} minutes and pays {amount}.",
            minutes,
            amount=money(pay, currency),
        )
    return " ".join([length, _("You can use a phone, a tablet or a computer.")])


def _at_a_computer(minutes: int, pay: Decimal | None, currency: str) -> str:
    if not pay:
        return ngettext(
            "It takes about {count} minute at a computer with a keyboard.",
            "It takes about {count} minutes at a computer with a keyboard.",
            minutes,
        )
    return ngettext(
        "It takes about {count} minute at a computer with a keyboard and pays {amount}.",
        "It takes about {count} minutes at a computer with a keyboard and pays {amount}.",
        minutes,
        amount=money(pay, currency),
    )


def can_mail(lab: Lab) -> bool:
    return mail.is_set_up(lab.settings)


def by_email(lab: Lab, study: Study, file: StudyFile, due: Due, kind: InvitationKind) -> None:
    if not can_mail(lab):
        raise Refusal("The server is no longer set up to send e-mail.")
    root = (lab.settings.public_url or "").rstrip("/")
    link = study_link(root, study.name, None, f"key={due.link_key}")
    opt_out_url = f"{root}/s/{study.name}/stop?key={due.link_key}"
    with speaking(file.speech):
        paragraphs = (
            wording(file, [due], kind),
            _("This link is yours alone, for every visit:") + f"\n{link}",
            _("Questions? Write to {contact}.", contact=file.contact),
            _("To get no more of these messages:") + f"\n{opt_out_url}",
        )
        subject = _("Invitation: {title}", title=_(file.title))
        if kind == InvitationKind.REMIND:
            subject = _("Reminder: {title}", title=_(file.title))
    message = mail.compose(
        lab.settings,
        to=due.email or "",
        reply_to=file.contact.email,
        subject=subject,
        text="\n\n".join(paragraphs) + "\n",
        opt_out_url=opt_out_url,
    )
    mail.send(lab.settings, message)


def by_platform(lab: Lab, study: Study, file: StudyFile, due: Due, kind: InvitationKind) -> None:
    platform, link = PLATFORMS[due.platform], None
    if due.round:
        # A platform offers nobody the same study twice.
        with lab.db.read() as tx:
            identity = tx.get_one(Identity, due.identity_id)
            last = select(func.max(Session.id)).filter_by(participant_id=identity.participant_id)
            session_id = tx.scalar(last.where(Session.wave == due.wave))
            submission = submission_id(identity.submissions, session_id)
        parameters = platform.link_parameters(due.platform_id, submission)
        root = lab.settings.public_url or ""
        link = study_link(root, study.name, file.wave(due.wave).day, parameters)
    with speaking(file.speech):
        where = _("You will find it among your studies on {platform}.", platform=platform.label)
        if link:
            where = _("Open {link}", link=link)
    text = f"{wording(file, [due], kind)} {where}"
    published.send_message(lab, study.id, due.wave, due.platform_id, text)
