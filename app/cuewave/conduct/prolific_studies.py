"""One Prolific study for each wave, and the allow-lists that give each person their window."""

from collections.abc import Mapping
from datetime import timedelta
from html import escape
from math import ceil, sqrt
from typing import Any

from sqlalchemy import func, select, update

from cuewave.conduct import audit, prolific_account
from cuewave.conduct.codes import CODED_OUTCOMES, shared_code
from cuewave.conduct.due import people_due
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.money import format_amount, to_minor
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.links import study_link
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import ProlificApi
from cuewave.store.outreach import Invitation, ProlificAccount, ProlificWave
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

_SYNC_EVERY = timedelta(seconds=55)
_ALLOW_LIST = "participant_group_allowlist"
_CODE_TYPES = {
    "finished": ("COMPLETED", None),
    "declined": ("NO_CONSENT", "Did not consent"),
    "ineligible": ("OTHER", "Is not eligible"),
    "unsuitable": ("INCOMPATIBLE_DEVICE", "The device can't run the study"),
}


def create_drafts(lab: Lab, name: str, places: int) -> None:
    """Spends nothing. Run again, it makes only the drafts that are missing."""
    if not 1 <= places <= 100_000:
        raise Refusal("Give a number of places from 1 to 100,000.")
    with lab.db.write() as tx:
        study = find_study(tx, name)
        file, account = lab.file(tx, study), tx.get(ProlificAccount, study.id)
        _check_ready(lab, study, file)
        row = {"study_id": study.id, "places": places, "next_sync_at": lab.clock()}
        rows = [row | {"wave": position} for position in range(1, len(file.waves) + 1)]
        tx.execute(lab.db.insert_new(ProlificWave), rows)
        missing = tx.scalars(
            select(ProlificWave).filter_by(study_id=study.id, remote_id=None)
        ).all()
        audit.record(lab, tx, "made drafts on Prolific", study, f"{places} places")
    with prolific_account.client(lab, study.id) as api:
        assert account
        prolific_account.check_currency(api.currency(account.workspace_id), file.pay.currency)
        for remote in sorted(missing, key=lambda remote: remote.wave):
            remote.places = places
            if remote.wave > 1 and not remote.group_id:
                label = f"{name} day {file.wave(remote.wave).day}"
                remote.group_id = api.create_group(label, account.workspace_id)
                _store(lab, remote, group_id=remote.group_id)
            draft = _draft(lab, study, file, remote)
            project = {"project": account.project_id} if account.project_id else {}
            _store(lab, remote, remote_id=api.create_study({**draft, **project}), places=places)


def _check_ready(lab: Lab, study: Study, file: StudyFile) -> None:
    if study.state != "live":
        raise Refusal("Launch the study first, so that what Prolific shows is what will run.")
    if Prolific.name not in file.recruitment.platforms:
        raise Refusal('Add "prolific" to `platforms` under [recruitment] first.')
    if not lab.settings.public_url:
        raise Refusal("Set CUEWAVE_PUBLIC_URL to the address that participants will use.")


def _store(lab: Lab, remote: ProlificWave, **values: Any) -> None:
    with lab.db.write() as tx:
        row = update(ProlificWave).filter_by(study_id=remote.study_id, wave=remote.wave)
        tx.execute(row.values(values))


def _draft(lab: Lab, study: Study, file: StudyFile, remote: ProlificWave) -> Mapping[str, Any]:
    wave = file.wave(remote.wave)
    minutes = max(1, ceil(file.minutes(wave)))
    allow_list = [{"filter_id": _ALLOW_LIST, "selected_values": [remote.group_id]}]
    codes = []
    for outcome in CODED_OUTCOMES:
        code_type, reason = _CODE_TYPES[outcome]
        action = {"action": "REQUEST_RETURN", "return_reason": reason}
        actions = [action if reason else {"action": "MANUALLY_REVIEW"}]
        code = shared_code(study, wave, outcome)
        codes.append({"code": code, "code_type": code_type, "actions": actions})
    root = lab.settings.public_url or ""
    return {
        "name": file.title if remote.wave == 1 else f"{file.title} (day {wave.day})",
        "internal_name": f"{study.name} day {wave.day}",
        "description": _description(file),
        "external_study_url": study_link(root, study.name, wave.day, Prolific.placeholders),
        "prolific_id_option": "url_parameters",
        "total_available_places": remote.places,
        "estimated_completion_time": minutes,
        "maximum_allowed_time": ceil(2 + 3 * minutes + 2 * sqrt(minutes)),
        "reward": to_minor(wave.base_pay, file.pay.currency),
        "completion_codes": codes,
        "device_compatibility": ["desktop"],
        "filters": file.prolific.model_dump(mode="json")["filters"]
        if wave.day == 0
        else allow_list,
        **({"is_external_study_url_secure": True} if file.prolific.signed_links else {}),
    }


def _description(file: StudyFile) -> str:
    """Prolific asks that every wave and its pay be described up front."""
    visits = "".join(
        f"<li>Day {wave.day}: about {ceil(file.minutes(wave))} minutes, "
        f"{format_amount(wave.base_pay + wave.retention_bonus, file.pay.currency)}</li>"
        for wave in file.waves
    )
    later = "<p>Not everyone is invited to the later visits.</p>" * (len(file.waves) > 1)
    return f"<p>{escape(file.description or file.title)}</p><ul>{visits}</ul>{later}"


def publish(lab: Lab, name: str, wave: int) -> None:
    """This spends money. The caller has had the cost confirmed."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file, remote = lab.file(tx, study), prolific_account.remote_wave(tx, study.id, wave)
    _check_ready(lab, study, file)
    if remote is None or remote.remote_id is None:
        raise Refusal("Make the drafts on Prolific first.")
    with prolific_account.client(lab, study.id) as api:
        theirs = api.study(remote.remote_id)
        _check_unchanged(theirs, _draft(lab, study, file, remote), wave)
        if theirs["status"] == "UNPUBLISHED":
            api.publish(remote.remote_id)
    with lab.db.write() as tx:
        tx.get_one(ProlificWave, (study.id, wave)).published_at = lab.clock()
        audit.record(lab, tx, "published on Prolific", study, f"day {file.wave(wave).day}")


def _check_unchanged(theirs: Mapping[str, Any], ours: Mapping[str, Any], wave: int) -> None:
    """The draft can be edited on Prolific, but not so as to cost more or to open to everyone."""
    for setting in ("reward", "total_available_places"):
        if theirs[setting] != ours[setting]:
            raise Refusal(
                f"The draft's {setting} is {theirs[setting]} on Prolific and {ours[setting]} "
                "here. Change it back there."
            )
    lists = [each for each in theirs.get("filters") or () if each["filter_id"] == _ALLOW_LIST]
    wanted = [each["selected_values"] for each in ours["filters"]] if wave > 1 else None
    if wanted and [each["selected_values"] for each in lists] != wanted:
        raise Refusal("The draft on Prolific has lost its allow-list. Put it back there first.")


def sync_groups(lab: Lab, study: Study) -> None:
    """Makes each follow-up's allow-list hold exactly the people whose window is open."""
    now = lab.clock()
    with lab.db.read() as tx:
        query = select(ProlificWave).filter_by(study_id=study.id)
        query = query.where(ProlificWave.group_id.is_not(None), ProlificWave.next_sync_at <= now)
        remotes = tx.scalars(query).all() if tx.get(ProlificAccount, study.id) else []
    for remote in remotes:
        # A closed study's lists only need emptying, and then looking at now and again.
        pause = timedelta(days=1) if study.state == "closed" else _SYNC_EVERY
        if not _claim(lab, remote, pause):
            continue
        try:
            with prolific_account.client(lab, study.id) as api:
                _sync(lab, api, study.name, remote)
            error = ""
        except Refusal as failure:
            error = failure.summary if isinstance(failure, ServiceFailure) else str(failure)
            _store(lab, remote, next_sync_at=now + _SYNC_EVERY)
        if error != remote.error:
            _store(lab, remote, error=error)


def _claim(lab: Lab, remote: ProlificWave, pause: timedelta) -> bool:
    claim = update(ProlificWave).filter_by(study_id=remote.study_id, wave=remote.wave)
    claim = claim.where(ProlificWave.next_sync_at == remote.next_sync_at)
    with lab.db.writing() as connection:
        return connection.execute(claim.values(next_sync_at=lab.clock() + pause)).rowcount == 1


def _sync(lab: Lab, api: ProlificApi, name: str, remote: ProlificWave) -> None:
    assert remote.group_id
    # Read first: someone whom another replica adds meanwhile is then never taken off by mistake.
    members = api.members(remote.group_id)
    with lab.db.read() as tx:
        study = find_study(tx, name)
        due = people_due(tx, study, lab.file(tx, study), lab.clock())
        invited = select(func.count(Invitation.identity_id.distinct()))
        invited = invited.filter_by(study_id=study.id, wave=remote.wave, route=Prolific.name)
        places_needed = tx.scalar(invited) or 0
    wanted = {d.platform_id for d in due if d.wave == remote.wave and d.platform == Prolific.name}
    if members - wanted:
        api.remove_members(remote.group_id, sorted(members - wanted))
    if wanted - members:
        api.add_members(remote.group_id, sorted(wanted - members))
    if remote.remote_id and places_needed > remote.places:
        api.change_study(remote.remote_id, {"total_available_places": places_needed})
        _store(lab, remote, places=places_needed)
