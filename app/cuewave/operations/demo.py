"""The demo's home, its studies and its sign-in."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import create_study, launch_study
from cuewave.errors import NotFound, Refusal
from cuewave.operations import accounts
from cuewave.store.people import Participant
from cuewave.store.states import Cohort
from cuewave.store.studies import Study
from cuewave.study.starters import demo_names, demo_text

DEMO_EMAIL = "demo@example.org"
_DATABASE = "cuewave.sqlite"


def check_demo_home(home: Path) -> None:
    """Refuses a folder that holds anything but the demo, and changes nothing in it."""
    home = home.expanduser().absolute()
    if stranger := _not_the_demos(home):
        raise Refusal(
            f"CUEWAVE_HOME is {home}, which holds {stranger}. The demo would add live studies and "
            "an owner there. Unset CUEWAVE_HOME, or point it at an empty folder."
        )


def _not_the_demos(home: Path) -> str | None:
    names = sorted(path.name for path in home.iterdir()) if home.is_dir() else []
    # Without its database, a secret is that of a server on PostgreSQL.
    own = (".", "cuewave.", "secret", "backups", "cache", "before-upgrade-")
    ours = own if _DATABASE in names else (".",)
    if others := [name for name in names if not name.startswith(ours) and ".log" not in name]:
        return f'"{others[0]}"'
    try:
        return _not_the_demos_rows(home / _DATABASE) if _DATABASE in names else None
    except sqlite3.Error:
        return "a database that can't be read"


def _not_the_demos_rows(path: Path) -> str | None:
    """In plain SQL, as opening it in the usual way would upgrade it."""
    # Even a reader makes a write-ahead log, unless it is told that there can be none.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as database:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            return None
        if database.execute("SELECT 1 FROM users WHERE email != ?", [DEMO_EMAIL]).fetchone():
            return "someone's account"
        studies = database.execute(
            "SELECT name, text FROM studies JOIN study_versions ON study_id = id AND number = 1 "
            # A study that was made in the demo's own dashboard is the demo's.
            "WHERE NOT EXISTS "
            "(SELECT 1 FROM audit WHERE study = name AND actor = ? AND action = ?)",
            [DEMO_EMAIL, "created the study"],
        )
        strangers = (n for n, text in studies if n not in demo_names() or DEMO_EMAIL not in text)
        return next((f'the study "{name}"' for name in strangers), None)


def set_up_demo_studies(lab: Lab) -> list[str]:
    """Gives the full-length ones that have no simulated cohort yet."""
    with lab.db.read() as tx:
        present = set(tx.scalars(select(Study.name)))
        rehearsed = set(
            tx.scalars(select(Study.name).join(Participant).filter_by(cohort=Cohort.SIMULATED))
        )
    for name in sorted(set(demo_names()) - present):
        create_study(lab, name, demo_text(name))
        launch_study(lab, name)
    return [name for name in demo_names() if name not in rehearsed and not name.endswith("-short")]


def demo_sign_in(lab: Lab) -> str:
    """A new password at each start, as only its hash is kept."""
    password = accounts.new_password()
    try:
        accounts.set_password(lab, DEMO_EMAIL, password)
    except NotFound:
        accounts.add_user(lab, DEMO_EMAIL, password)
    return password
