"""Making one draft on Prolific for each wave, and publishing it."""

from collections.abc import Mapping
from html import escape
from math import ceil, sqrt
from typing import Any

from sqlalchemy import select, update

from cuewave.conduct import audit, prolific_account
from cuewave.conduct.codes import CODED_OUTCOMES, shared_code
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.money import format_amount, to_minor
from cuewave.platforms.links import study_link
from cuewave.platforms.prolific import Prolific
from cuewave.store.outreach import ProlificAccount, ProlificWave
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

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
        if account is None:
            raise Refusal("Connect the study to Prolific first.")
        row = {"study_id": study.id, "places": places, "next_sync_at": lab.clock()}
        rows = [row | {"wave": position} for position in range(1, len(file.waves) + 1)]
        tx.execute(lab.db.insert_new(ProlificWave), rows)
        missing = tx.scalars(
            select(ProlificWave).filter_by(study_id=study.id, remote_id=None)
        ).all()
        audit.record(lab, tx, "made drafts on Prolific", study, f"{places} places")
    with prolific_account.client(lab, study.id) as api:
        prolific_account.check_currency(
            api.balance(account.workspace_id).currency_code, file.pay.currency
        )
        project = {"project": account.project_id} if account.project_id else {}
        for remote in sorted(missing, key=lambda remote: remote.wave):
            if remote.wave > 1 and not remote.group_id:
                label = f"{name} day {file.wave(remote.wave).day}"
                remote = _fill(
                    lab, remote, "group_id", api.create_group(label, account.workspace_id)
                )
            if not remote.remote_id:
                remote.places = places
                draft = {**_draft(lab, study, file, remote), **project}
                _fill(lab, remote, "remote_id", api.create_study(draft).id)


def _check_ready(lab: Lab, study: Study, file: StudyFile) -> None:
    if study.state != "live":
        raise Refusal("Launch the study first, so that what Prolific shows is what will run.")
    if Prolific.name not in file.recruitment.platforms:
        raise Refusal('Add "prolific" to `platforms` under [recruitment] first.')
    if not lab.settings.public_url:
        raise Refusal("Set CUEWAVE_PUBLIC_URL to the address that participants will use.")


def _fill(lab: Lab, remote: ProlificWave, column: str, value: str) -> ProlificWave:
    """After a double click the first ID stands, so a draft and its allow-list stay a pair."""
    key = {"study_id": remote.study_id, "wave": remote.wave}
    with lab.db.write() as tx:
        unset = update(ProlificWave).filter_by(**key, **{column: None})
        tx.execute(unset.values({column: value, "places": remote.places}))
        return tx.get_one(ProlificWave, key)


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
    filters = allow_list if remote.wave > 1 else file.prolific.model_dump(mode="json")["filters"]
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
        "filters": filters,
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
        file, remote = lab.file(tx, study), tx.get(ProlificWave, (study.id, wave))
    _check_ready(lab, study, file)
    if remote is None or remote.remote_id is None:
        raise Refusal("Make the drafts on Prolific first.")
    with prolific_account.client(lab, study.id) as api:
        theirs, ours = api.study(remote.remote_id).model_dump(), _draft(lab, study, file, remote)
        # One that was published on Prolific's own site is only taken note of.
        is_draft = theirs["status"] == "UNPUBLISHED"
        _check_same(theirs, ours, "reward", *["total_available_places"] * is_draft)
        if is_draft or wave > 1:
            _check_filters(theirs, ours)
        if is_draft:
            if stale := _stale_settings(theirs, ours):
                api.change_study(remote.remote_id, stale)
            api.transition(remote.remote_id, "PUBLISH")
    with lab.db.write() as tx:
        stored = tx.get_one(ProlificWave, (study.id, wave))
        stored.published_at, stored.places = lab.clock(), theirs["total_available_places"]
        audit.record(lab, tx, "published on Prolific", study, f"day {file.wave(wave).day}")


def _check_same(theirs: Mapping[str, Any], ours: Mapping[str, Any], *settings: str) -> None:
    """The draft can be edited on Prolific, but must cost what was confirmed here."""
    for setting in settings:
        if theirs[setting] != ours[setting]:
            raise Refusal(
                f"The draft's {setting} is {theirs[setting]} on Prolific and {ours[setting]} "
                "here. Change it back there."
            )


def _check_filters(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> None:
    """Filters may be added on Prolific. Without one of ours, the wrong people would get in."""
    for wanted in ours["filters"]:
        if not any(wanted.items() <= each.items() for each in theirs.get("filters") or ()):
            name = wanted.get("filter_id")
            what = "its allow-list" if name == _ALLOW_LIST else f"the study file's filter {name}"
            raise Refusal(f"The draft on Prolific lacks {what}. Set that there first.")


def _stale_settings(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """The link and the codes can change here after the draft is made, and publishing fixes them."""
    linking = ("external_study_url", "is_external_study_url_secure")
    stale = {key: ours[key] for key in linking if key in ours and theirs.get(key) != ours[key]}
    known = {each["code"] for each in theirs.get("completion_codes") or ()}
    if any(each["code"] not in known for each in ours["completion_codes"]):
        stale["completion_codes"] = ours["completion_codes"]
    return stale
