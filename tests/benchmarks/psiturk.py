"""psiTurk 3.3.1 in a throwaway environment, as a baseline. Only its experiment app is run, on
loopback, in lab mode and with dummy keys."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import free_port, running

_ENVIRONMENT = Path(tempfile.gettempdir()) / f"cuewave-bench-psiturk-{os.getuid()}"
_SETTINGS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "PSITURK_LAUNCH_IN_MODE": "lab",
    "PSITURK_DO_SCHEDULER": "false",
}
_FILL = """
import sys
from psiturk.db import db_session, init_db
from psiturk.models import Participant
init_db()
# Loading the app makes its remaining tables, which two workers would race to do.
import psiturk.experiment
datastring = sys.stdin.read() or None
for n in range(int(sys.argv[1])):
    person = Participant(workerid=f"W{n}", assignmentid="A", hitid="H", mode="lab")
    person.datastring = datastring
    db_session.add(person)
    db_session.flush()
db_session.commit()
"""
# The trial part of its `download_datafiles`, without the shell around it, which calls MTurk.
_EXPORT = """
from psiturk.models import Participant
open("trialdata.csv", "w").write("".join([p.get_trial_data() for p in Participant.query.all()]))
"""


def _installed():
    if not (_ENVIRONMENT / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
        packages = ["psiturk==3.3.1", "cryptography<38", "setuptools<80"]
        subprocess.run([_ENVIRONMENT / "bin/pip", "install", "-q", *packages], check=True)
        (_ENVIRONMENT / "ready").touch()
    return _ENVIRONMENT


def session_data(trials, record):
    """What psiTurk's browser code uploads at each save: every trial so far."""
    rows = [
        {"uniqueid": "W0:A", "current_trial": n, "dateTime": 1_700_000_000_000, "trialdata": record}
        for n in range(trials)
    ]
    return json.dumps({"currenttrial": trials, "data": rows, "questiondata": {}, "eventdata": []})


class Project:
    """Its example project, with participants `W0:A`, `W1:A` and so on."""

    def __init__(self, folder, participants, datastring=""):
        self.folder = Path(folder) / "psiturk"
        self._bin = _installed() / "bin"
        shutil.copytree(next(_ENVIRONMENT.glob("lib/*/site-packages/psiturk/example")), self.folder)
        shutil.move(self.folder / "config.txt.sample", self.folder / "config.txt")
        (self.folder / "custom.py").unlink(missing_ok=True)
        self.options = {"cwd": self.folder, "env": os.environ | _SETTINGS | {"HOME": str(folder)}}
        fill = [self._bin / "python", "-c", _FILL, str(participants)]
        subprocess.run(fill, input=datastring, text=True, check=True, **self.options)

    @property
    def export_command(self):
        """To be run with `options`."""
        return [self._bin / "python", "-c", _EXPORT]

    @contextmanager
    def serving(self):
        port = free_port()
        command = [self._bin / "gunicorn", "-b", f"127.0.0.1:{port}", "-w", "2", "-k", "gevent"]
        with running([*command, "psiturk.experiment:app"], port, **self.options):
            yield port
