"""Keeping each follow-up's allow-list on Prolific to exactly the people whose window is open."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import func, select, update

from cuewave.conduct import prolific_account
from cuewave.conduct.due import people_due
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import ProlificApi
from cuewave.store.invitations import Invitation
from cuewave.store.outreach import ProlificAccount, ProlificWave
from cuewave.store.people import Identity
from cuewave.store.studies import Study

_SYNC_EVERY = timedelta(seconds=55)
_ONCE_CLOSED_EVERY = timedelta(hours=1)


def sync_groups(lab: Lab, study: Study) -> None:
    now = lab.clock()
    with lab.db.read() as tx:
        query = select(ProlificWave).filter_by(study_id=study.id)
        query = query.where(ProlificWave.next_sync_at <= now, ProlificWave.wave > 1)
        remotes = tx.scalars(query).all() if tx.get(ProlificAccount, study.id) else []
    pause = _ONCE_CLOSED_EVERY if study.state == "closed" else _SYNC_EVERY
    for remote in remotes:
        if not (remote.group_id and _store(lab, remote, claim=True, next_sync_at=now + pause)):
            continue
        try:
            with prolific_account.client(lab, study.id) as api:
                _sync(lab, api, study.name, remote, remote.group_id)
            error = ""
        except Refusal as failure:
            error = failure.summary if isinstance(failure, ServiceFailure) else str(failure)
        if error != remote.error:
            _store(lab, remote, error=error)


def _store(lab: Lab, remote: ProlificWave, *, claim: bool = False, **values: Any) -> bool:
    change = update(ProlificWave).filter_by(study_id=remote.study_id, wave=remote.wave)
    if claim:
        change = change.filter_by(next_sync_at=remote.next_sync_at)
    with lab.db.writing() as connection:
        return connection.execute(change.values(values)).rowcount == 1


def _sync(lab: Lab, api: ProlificApi, name: str, remote: ProlificWave, group_id: str) -> None:
    # Read first: someone whom another replica adds meanwhile is then never taken off by mistake.
    members = api.members(group_id)
    with lab.db.read() as tx:
        study = find_study(tx, name)
        due = people_due(tx, study, lab.file(tx, study), lab.clock(), wave=remote.wave)
        invited = select(func.count(Invitation.identity_id.distinct()))
        invited = invited.filter_by(study_id=study.id, wave=remote.wave).join(Identity)
        places = tx.scalars(invited.where(Identity.platform == Prolific.name)).one()
    wanted = {each.platform_id for each in due if each.platform == Prolific.name}
    if members - wanted:
        api.remove_members(group_id, sorted(members - wanted))
    if wanted - members:
        _add(api, group_id, sorted(wanted - members))
    if remote.remote_id and remote.published_at and places > remote.places:
        # The researcher may have raised them there, and Prolific refuses to lower them.
        theirs = api.study(remote.remote_id).total_available_places
        if places > theirs:
            api.change_study(remote.remote_id, {"total_available_places": places})
        _store(lab, remote, places=max(places, theirs))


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
