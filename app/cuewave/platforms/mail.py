"""Sending one e-mail over SMTP."""

import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from cuewave.platforms.failure import Fate, ServiceFailure
from cuewave.settings import Settings

_TIMEOUT_S = 30


def compose(
    settings: Settings, *, to: str, reply_to: str, subject: str, text: str, opt_out_url: str
) -> EmailMessage:
    message = EmailMessage(policy=EmailMessage().policy.clone(max_line_length=998))
    message["From"] = settings.smtp_from or reply_to
    message["To"] = to
    message["Reply-To"] = reply_to
    message["Subject"] = " ".join(subject.split())
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=reply_to.rpartition("@")[2])
    message["List-Unsubscribe"] = f"<{opt_out_url}>"
    message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    message.set_content(text, cte="quoted-printable")
    return message


def send(settings: Settings, message: EmailMessage) -> None:
    try:
        with closing(_connect(settings)) as server:
            if settings.smtp_security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if settings.smtp_user and settings.smtp_password:
                server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
            server.send_message(message)
            # The message is delivered, so a rude goodbye must not make it be sent again.
            with suppress(OSError):
                server.quit()
    except smtplib.SMTPRecipientsRefused as error:
        code = next(iter(error.recipients.values()))[0]
        fate: Fate = "refused" if code >= 500 else "try-later"
        raise ServiceFailure(fate, f"The mail server refused the address ({code})") from error
    except OSError as error:
        raise ServiceFailure("try-later", "The mail could not be sent", str(error)) from error


def _connect(settings: Settings) -> smtplib.SMTP:
    host, port = settings.smtp_host or "", settings.smtp_port
    if settings.smtp_security == "tls":
        return smtplib.SMTP_SSL(
            host, port, timeout=_TIMEOUT_S, context=ssl.create_default_context()
        )
    return smtplib.SMTP(host, port, timeout=_TIMEOUT_S)
