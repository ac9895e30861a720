"""The words of an invitation or reminder, and the two ways of delivering them."""

from math import ceil

from cuewave.conduct import prolific_account
from cuewave.conduct.due import Due
from cuewave.conduct.lab import Lab
from cuewave.errors import Refusal
from cuewave.money import format_amount
from cuewave.platforms import mail
from cuewave.platforms.links import study_link
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


def wording(file: StudyFile, due: Due, kind: str) -> str:
    wave = file.wave(due.wave)
    if due.window is None:
        opening = f'You are invited to take part in "{file.title}".'
    else:
        closes = due.window.closes_at.strftime("%A %-d %B %Y, %H:%M UTC")
        state = "closes soon" if kind == "remind" else "is now open"
        opening = f'Your next visit to "{file.title}" {state}. You can start until {closes}.'
    pay = wave.base_pay + wave.retention_bonus
    paid = f" and pays {format_amount(pay, file.pay.currency)}" if pay else ""
    minutes = ceil(file.minutes(wave))
    return f"{opening} It takes about {minutes} minutes at a computer with a keyboard{paid}."


def by_email(lab: Lab, study: Study, file: StudyFile, due: Due, kind: str) -> None:
    root = (lab.settings.public_url or "").rstrip("/")
    link = study_link(root, study.name, file.wave(due.wave).day, f"key={due.link_key}")
    opt_out_url = f"{root}/s/{study.name}/stop?key={due.link_key}"
    text = (
        f"{wording(file, due, kind)}\n\nThis link is for you alone:\n{link}\n\n"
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
        remote = prolific_account.remote_wave(tx, study.id, due.wave)
        first = prolific_account.remote_wave(tx, study.id, 1)
    if not (remote and remote.group_id and remote.remote_id):
        raise Refusal("The study is no longer connected to Prolific.")
    # Messages hang on a study that the person has taken part in, where there is one.
    thread = first.remote_id if first and first.published_at else None
    text = f"{wording(file, due, kind)} You will find it among your studies on Prolific."
    with prolific_account.client(lab, study.id) as api:
        api.add_members(remote.group_id, [due.platform_id])
        api.message(thread or remote.remote_id, due.platform_id, text)
