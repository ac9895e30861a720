"""Encrypted mail with a password, and the scheduler inside the real server."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import SecretStr

from cuewave.core.settings import Settings
from cuewave.platforms import mail
from cuewave.platforms.failure import ServiceFailure
from cuewave.store.invitations import Invitation
from tests.support.fieldwork import ROOT
from tests.support.mailbox import Mailbox
from tests.support.servers import Gunicorn, wait_until

pytest_plugins = ["tests.support.outside"]


@pytest.fixture
def certificate(tmp_path):
    """A file with a key, and a certificate for loopback that nobody trusts."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    signed = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    path = tmp_path / "server.pem"
    path.write_bytes(
        key.private_bytes(pem, form, serialization.NoEncryption()) + signed.public_bytes(pem)
    )
    return path


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_password_goes_only_to_a_server_that_is_trusted(security, certificate, monkeypatch):
    context, passwords = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    context.load_cert_chain(certificate)

    def check(server, session, envelope, mechanism, offered):
        passwords.append(offered.password)
        return AuthResult(success=True)

    tls = {"tls_context" if security == "starttls" else "ssl_context": context}
    with Mailbox(authenticator=check, auth_require_tls=False, **tls) as box:
        account = {"smtp_user": "lab", "smtp_password": "secret", "smtp_security": security}
        settings = Settings(smtp_host="127.0.0.1", smtp_port=box.port, **account)
        words = {"subject": "Étude\nBcc: x@example.org", "text": "€5", "opt_out_url": ROOT}
        message = mail.compose(settings, to="a@example.org", reply_to="lab@example.org", **words)
        with pytest.raises(ServiceFailure, match="certificate verify failed"):
            mail.send(settings, message)
        assert passwords == []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        mail.send(settings, message)
    (received,) = box.messages
    assert (received["Subject"], received["Bcc"]) == ("Étude Bcc: x@example.org", None)
    assert (received.get_content().strip(), passwords) == ("€5", [b"secret"])


def guarded_mailbox(field, password, offered, **options):
    def check(server, session, envelope, mechanism, given):
        offered.append(given.password)
        return AuthResult(success=given.password == "Straße".encode(), handled=False)

    box = Mailbox(authenticator=check, auth_require_tls=False, **options)
    account = {"smtp_user": "lab", "smtp_password": SecretStr(password)}
    field.configure(smtp_host="127.0.0.1", smtp_port=box.port, smtp_security="none", **account)
    return box


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("lacking", ["PLAIN", "LOGIN"])
def test_a_password_beyond_ascii_works(field, lacking):
    with guarded_mailbox(field, "Straße", [], auth_exclude_mechanism=[lacking]) as box:
        field.launch().add_people("ann@example.org")
        field.tick()
    assert box.received() == [("ann@example.org", "Invitation")]


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("password", ["wrong", "wröng"])
def test_a_wrong_password_is_tried_once_and_everyone_goes_to_due_now(field, password):
    offered = []
    with guarded_mailbox(field, password, offered, auth_exclude_mechanism=["LOGIN"]):
        field.launch().add_people("\n".join(f"p{n}@example.org" for n in range(5)))
        field.tick()
        field.tick(hours=1)
    assert (len(field.by_hand()), offered) == (5, [password.encode()])
    (error,) = {row.error for row in field.rows(Invitation)}
    assert "refused the sign-in, so check CUEWAVE_SMTP_USER and CUEWAVE_SMTP_PASSWORD: 535" in error


def test_cuewave_serve_sends_invitations_by_itself(field, prolific, mailbox):
    field.launch().add_people("ann@example.org")
    variables = {"SMTP_HOST": "127.0.0.1", "SMTP_PORT": str(mailbox.port), "SMTP_SECURITY": "none"}
    variables |= {"PUBLIC_URL": ROOT, "PROLIFIC_URL": prolific.url}
    with Gunicorn(field.lab.settings, **{f"CUEWAVE_{k}": v for k, v in variables.items()}):
        wait_until(lambda: mailbox.messages)
    assert mailbox.received() == [("ann@example.org", "Invitation")]
