"""Before an upgrade, the new version must serve a copy of the lab's data."""

import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from cuewave.store.backup import back_up
from tests.support.servers import environment_for

pytest_plugins = ["tests.support.outside"]

SCRIPT = Path(__file__).parents[2] / "deploy/rehearse.py"


def rehearse(backup, variables):
    return subprocess.run(
        [sys.executable, SCRIPT],
        input=str(backup),
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=200,
    )


@pytest.mark.long
def test_a_rehearsal_sends_no_invitation_that_is_due(field, mailbox, tmp_path):
    field.clock.now = datetime.now(UTC)
    field.launch().add_people("ann@example.org")
    back_up(field.lab.db, tmp_path / "backup.sqlite")
    variables = environment_for(
        field.lab.settings,
        CUEWAVE_SECRET_KEY=field.lab.secret,
        CUEWAVE_PUBLIC_URL=field.lab.settings.public_url,
        CUEWAVE_SMTP_HOST="127.0.0.1",
        CUEWAVE_SMTP_PORT=str(mailbox.port),
        CUEWAVE_SMTP_SECURITY="none",
    )
    result = rehearse(tmp_path / "backup.sqlite", variables)
    assert result.returncode == 0, result.stderr
    assert mailbox.received() == []
    field.tick()
    assert mailbox.received() == [("ann@example.org", "Invitation")]


@pytest.mark.long
def test_a_rehearsal_fails_on_data_that_this_version_cannot_open(tmp_path):
    (tmp_path / "backup.sqlite").write_text("no database")
    result = rehearse(tmp_path / "backup.sqlite", {})
    assert result.returncode == 1
    assert "could not be restored" in result.stderr
