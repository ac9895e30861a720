"""Keeping each follow-up's allow-list on Prolific to exactly the people whose window is open."""

from collections.abc import Callable, Sequence

from cuewave.conduct.invitations.due import people_due
from cuewave.conduct.lab import Lab
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import ProlificApi
from cuewave.store.database import Transaction
from cuewave.store.studies import Study


def ids_due(lab: Lab, tx: Transaction, study_id: int, wave: int) -> set[str]:
    study = tx.get_one(Study, study_id)
    due = people_due(tx, study, lab.file(tx, study), lab.clock(), wave=wave)
    return {each.platform_id for each in due if each.platform == Prolific.name}


def update_members(api: ProlificApi, group_id: str, due: Callable[[], set[str]]) -> None:
    # Read first: someone whom another replica adds meanwhile is then never taken off by mistake.
    members = api.members(group_id)
    wanted = due()
    if members - wanted:
        api.remove_members(group_id, sorted(members - wanted))
    if wanted - members:
        _add(api, group_id, sorted(wanted - members))


def _add(api: ProlificApi, group_id: str, ids: Sequence[str]) -> None:
    """One made-up ID must not keep the others off the list. Its own invitation reports it."""
    try:
        api.add_members(group_id, ids)
    except ServiceFailure as failure:
        if failure.status != 400:
            raise
        if half := len(ids) // 2:
            _add(api, group_id, ids[:half])
            _add(api, group_id, ids[half:])
