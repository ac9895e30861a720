"""Fixtures for a lab whose outside world is all on loopback."""

import httpx
import pytest

from tests.support.fieldwork import Fieldwork
from tests.support.mailbox import Mailbox
from tests.support.prolific import FakeProlific


@pytest.fixture
def prolific(clock, monkeypatch):
    """Only a call that is going to hang gets a short time-out, so a busy machine fails no other."""
    send = httpx.Client.send

    def impatient(client, request, **options):
        if not stand_in.will_hang(request.method, request.url.path):
            return send(client, request, **options)
        assert request.extensions["timeout"]["read"], "This call would wait for ever"
        request.extensions["timeout"]["read"] = 0.02
        try:
            return send(client, request, **options)
        finally:
            stand_in.hanging.acquire(timeout=30)

    with FakeProlific(clock) as stand_in:
        monkeypatch.setattr(httpx.Client, "send", impatient)
        yield stand_in


@pytest.fixture
def field(lab, prolific):
    return Fieldwork(lab, prolific)


@pytest.fixture
def mailbox(field):
    """The field's lab sends its mail here."""
    with Mailbox() as box:
        field.configure(smtp_host="127.0.0.1", smtp_port=box.port, smtp_security="none")
        yield box
