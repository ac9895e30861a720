"""Sending one e-mail over SMTP."""

import smtplib
import socket
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from typing import Any

from cuewave.core.settings import Settings
from cuewave.platforms.failure import SenderRefused, ServiceFailure
from cuewave.platforms.time_limit import TimeLimit

_TIMEOUT_S, _WHOLE_S = 30, 60
_SIGNED_IN, _TAKEN, _GO_ON = 235, 250, 334
_REFUSED: dict[type[OSError], tuple[str, str]] = {
    smtplib.SMTPAuthenticationError: ("the sign-in", "CUEWAVE_SMTP_USER and CUEWAVE_SMTP_PASSWORD"),
    smtplib.SMTPSenderRefused: ("the sender", "CUEWAVE_SMTP_FROM and the account"),
}


def is_set_up(settings: Settings) -> bool:
    """Every message holds a link, so it takes the server's address too."""
    return bool(settings.smtp_host and settings.public_url)


def compose(
    settings: Settings, *, to: str, reply_to: str, subject: str, text: str, opt_out_url: str = ""
) -> EmailMessage:
    message = EmailMessage(policy=EmailMessage().policy.clone(max_line_length=998))
    message["From"] = settings.smtp_from or reply_to
    message["To"] = to
    message["Reply-To"] = reply_to
    message["Subject"] = " ".join(subject.split())
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=reply_to.rpartition("@")[2])
    if opt_out_url:
        message["List-Unsubscribe"] = f"<{opt_out_url}>"
        message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    message.set_content(text, cte="quoted-printable")
    return message


class _Connection(smtplib.SMTP):
    handed_over = False
    """From then on, silence does not show that the message was not taken."""

    def __init__(self, limit: TimeLimit, host: str, port: int, **options: Any) -> None:
        self._limit = limit
        super().__init__(host, port, timeout=_TIMEOUT_S, **options)

    def _get_socket(self, *where: Any) -> socket.socket:
        connected: socket.socket = super()._get_socket(*where)  # type: ignore[misc]
        self._limit.watch(connected)
        return connected

    def data(self, msg: Any) -> tuple[int, bytes]:
        self.handed_over = True
        return super().data(msg)

    def sign_in(self, user: str, password: str) -> None:
        """smtplib sends only ASCII, where the standard (RFC 4616) has UTF-8."""
        if (user + password).isascii():
            self.login(user, password)
            return
        self.ehlo_or_helo_if_needed()
        offered = self.esmtp_features.get("auth", "").upper().split()
        if "PLAIN" in offered:
            mechanism, answers = "PLAIN", [f"\0{user}\0{password}"]
        elif "LOGIN" in offered:
            mechanism, answers = "LOGIN", [user, password]
        else:
            raise smtplib.SMTPNotSupportedError("It offers neither AUTH PLAIN nor AUTH LOGIN.")
        code, reply = self.docmd("AUTH", mechanism)
        for answer in answers:
            if code == _GO_ON:
                encoded = b64encode(answer.encode(errors="surrogateescape"))
                code, reply = self.docmd(encoded.decode())
        if code != _SIGNED_IN:
            raise smtplib.SMTPAuthenticationError(code, reply)


class _TlsConnection(_Connection, smtplib.SMTP_SSL):
    pass


def send(settings: Settings, message: EmailMessage) -> None:
    with _signed_in(settings) as server:
        server.send_message(message)


def try_out(settings: Settings) -> None:
    """Fails as sending would, as far as that can be known without a recipient."""
    with _signed_in(settings) as server:
        server.ehlo_or_helo_if_needed()
        if sender := settings.smtp_from:
            code, reply = server.mail(sender)
            if code != _TAKEN:
                raise smtplib.SMTPSenderRefused(code, reply, sender)


@contextmanager
def _signed_in(settings: Settings) -> Iterator[_Connection]:
    server, limit = None, TimeLimit(_WHOLE_S)
    try:
        with closing(limit), limit.running(), closing(server := _connect(settings, limit)):
            if settings.smtp_security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if settings.smtp_user and settings.smtp_password:
                server.sign_in(settings.smtp_user, settings.smtp_password.get_secret_value())
            yield server
            # Any message is delivered, so a rude goodbye is no failure.
            with suppress(OSError):
                server.quit()
    except OSError as error:
        raise _in_words(error, handed_over=bool(server and server.handed_over)) from error


def _connect(settings: Settings, limit: TimeLimit) -> _Connection:
    host, port = settings.smtp_host or "", settings.smtp_port
    if settings.smtp_security == "tls":
        return _TlsConnection(limit, host, port, context=ssl.create_default_context())
    return _Connection(limit, host, port)


def _reply_in(error: OSError) -> tuple[int, str]:
    """The server's code and words. The code is 0 if it gave none."""
    said: bytes | str
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, said = next(iter(error.recipients.values()))
    elif isinstance(error, smtplib.SMTPResponseException):
        code, said = error.smtp_code, error.smtp_error
    else:
        return 0, str(error)
    return code, f"{code} {said if isinstance(said, str) else said.decode(errors='replace')}"


def _in_words(error: OSError, *, handed_over: bool) -> ServiceFailure:
    code, said = _reply_in(error)
    if 400 <= code < 500:
        return ServiceFailure("try-later", "The mail server could not take it just now", said)
    if code >= 500:
        if isinstance(error, smtplib.SMTPRecipientsRefused):
            return ServiceFailure("refused", "The mail server refused the address", said)
        if isinstance(error, smtplib.SMTPDataError):
            return ServiceFailure("refused", "The mail server refused the message", said)
        what, setting = _REFUSED.get(type(error), ("the connection", "CUEWAVE_SMTP_HOST"))
        return SenderRefused(f"The mail server refused {what}, so check {setting}", said)
    if handed_over:
        return ServiceFailure("unknown", "The mail server did not say whether it took it", said)
    if isinstance(error, ssl.SSLCertVerificationError):
        return SenderRefused("The mail server's certificate is not trusted", said)
    if type(error) in (smtplib.SMTPNotSupportedError, smtplib.SMTPException):
        return SenderRefused("The mail server does not suit the CUEWAVE_SMTP settings", said)
    return ServiceFailure("try-later", "The mail server could not be reached", said)
