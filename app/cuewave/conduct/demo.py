"""The demo's studies and its sign-in."""

from sqlalchemy import select

from cuewave.conduct import accounts
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies import create_study, launch_study
from cuewave.errors import NotFound
from cuewave.store.people import SIMULATED, Participant
from cuewave.store.studies import Study
from cuewave.study.starters import demo_names, demo_text


def set_up_demo_studies(lab: Lab) -> list[str]:
    """Gives the full-length ones that have no simulated cohort yet."""
    with lab.db.read() as tx:
        present = set(tx.scalars(select(Study.name)))
        rehearsed = set(
            tx.scalars(select(Study.name).join(Participant).filter_by(cohort=SIMULATED))
        )
    for name in sorted(set(demo_names()) - present):
        create_study(lab, name, demo_text(name))
        launch_study(lab, name)
    return [name for name in demo_names() if name not in rehearsed and not name.endswith("-short")]


def demo_sign_in(lab: Lab, email: str) -> str:
    """A new password at each start, as only its hash is kept."""
    password = accounts.new_password()
    try:
        accounts.set_password(lab, email, password)
    except NotFound:
        accounts.add_user(lab, email, password)
    return password
