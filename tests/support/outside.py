"""Fixtures for a lab whose outside world is all on loopback."""

import pytest

from tests.support.fieldwork import Fieldwork
from tests.support.mailbox import Mailbox
from tests.support.prolific import FakeProlific


@pytest.fixture
def prolific(clock):
    with FakeProlific(clock) as stand_in:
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
