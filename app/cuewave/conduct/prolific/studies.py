"""What the researcher does to the studies on Prolific: making drafts, publishing and stopping."""

import re
from contextlib import suppress

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific import drafts, sync
from cuewave.conduct.prolific.account import check_currency, client, remember, sole_client
from cuewave.conduct.prolific.sync import DRAFT, ENDED, RemoteStudy, should_recruit, why_halted
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.money import format_minor
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.platforms import prolific_replies as replies
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import Draft, ProlificApi
from cuewave.store.prolific import ProlificAccount, ProlificWave
from cuewave.store.states import HaltedBy, StudyState
from cuewave.store.studies import Study
from cuewave.study.filter_lists import lists_in
from cuewave.study.model import StudyFile

MOST_PLACES = 100_000
_PUT_RIGHT = "Press Update the drafts to put it right."
# Prolific is asked once what this many places of this reward would cost, to learn its fees.
_QUOTE = (1000, 100)


def create_drafts(lab: Lab, name: str, places: int) -> None:
    """Spends nothing. Makes the drafts that are missing, and brings the others up to date."""
    _check_places(places)
    study, file = _ready(lab, name)
    with sole_client(lab, study.id) as api:
        account = _check_workspace(lab, api, study)
        with lab.db.write() as tx:
            row = {"study_id": study.id, "places": places, "next_sync_at": lab.clock()}
            rows = [row | {"wave": position} for position in range(1, len(file.waves) + 1)]
            tx.execute(lab.db.insert_new(ProlificWave), rows)
            detail = count_of(places, "place", "places")
            audit.record(lab, tx, "made drafts on Prolific", study, detail)
        projects = _projects(lab, api, study, account)
        made = {each.internal_name: each.id for each in api.studies(projects[0])}
        for wave in range(1, len(file.waves) + 1):
            remote = RemoteStudy.load(lab, api, study.id, wave)
            if remote.row.published_at:
                continue
            theirs = remote.look() if remote.row.remote_id else None
            if not theirs and (found := made.get(drafts.label(study, remote.planned.day))):
                theirs = remote.note(api.study(found))
            if theirs and theirs.status not in DRAFT:
                continue
            if drafts.needs_allow_list(file, wave):
                _find_or_make_group(remote, account.workspace_id)
            remember(lab, remote.row, places=places if wave == 1 else drafts.SPARE_PLACES)
            _write_draft(remote, theirs, projects)
            remember(lab, remote.row, error="")


def _check_places(places: int) -> None:
    if not 1 <= places <= MOST_PLACES:
        raise Refusal(f"Give a number of places from 1 to {MOST_PLACES:,}.")


def _ready(lab: Lab, name: str) -> tuple[Study, StudyFile]:
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file = lab.file(tx, study)
    if study.state == StudyState.DRAFT:
        raise Refusal("Launch the study first, so that what Prolific shows is what will run.")
    if study.state == StudyState.CLOSED:
        raise Refusal("The study is closed. Reopen it on the Setup tab first.")
    if Prolific.name not in file.recruitment.platforms:
        raise Refusal('Add "prolific" to `platforms` under [recruitment] first.')
    if not lab.settings.public_url:
        raise Refusal("Set CUEWAVE_PUBLIC_URL to the address that participants will use.")
    return study, file


def _check_workspace(lab: Lab, api: ProlificApi, study: Study) -> ProlificAccount:
    """Also notes its balance and fees, so that the tab can show them without asking Prolific."""
    with lab.db.read() as tx:
        account, file = tx.get_one(ProlificAccount, study.id), lab.file(tx, study)
    balance = api.balance(account.workspace_id)
    check_currency(balance.currency_code, file.pay.currency)
    available = None if balance.available_balance is None else round(balance.available_balance)
    fee_rate = api.cost(*_QUOTE) / (_QUOTE[0] * _QUOTE[1]) - 1
    remember(lab, account, balance=available, fee_rate=fee_rate, checked_at=lab.clock())
    return account


def check_balance(lab: Lab, name: str) -> None:
    with lab.db.read() as tx:
        study = find_study(tx, name)
    with client(lab, study.id) as api:
        _check_workspace(lab, api, study)


def _projects(lab: Lab, api: ProlificApi, study: Study, account: ProlificAccount) -> list[str]:
    """The workspace's projects, with ours first. Without one, Prolific would put a draft into the
    account's first project, which can be in a workspace with another currency."""
    titles = {each.id: each.title for each in api.projects(account.workspace_id)}
    ours, title = account.project_id, drafts.label(study)
    if ours is None or ours not in titles:
        found = next((key for key in titles if titles[key] == title), None)
        ours = found or api.create_project(title, account.workspace_id)
        remember(lab, account, project_id=ours)
    return [ours, *titles]


def _find_or_make_group(remote: RemoteStudy, workspace_id: str) -> None:
    api, name = remote.api, drafts.label(remote.study, remote.planned.day)
    if remote.row.group_id:
        try:
            group = api.group(remote.row.group_id)
            if not group.is_deleted and group.workspace_id in (None, workspace_id):
                return
        except ServiceFailure as failure:
            if failure.status not in (400, 404):
                raise
    named = (each.id for each in api.groups(workspace_id) if each.name == name)
    group_id = next(named, None) or api.create_group(name, workspace_id)
    remember(remote.lab, remote.row, group_id=group_id)


def _write_draft(
    remote: RemoteStudy, theirs: replies.Study | None, projects: list[str], screen_outs: bool = True
) -> replies.Study:
    """Only some workspaces have paid screen-outs, which we learn only by asking for one."""
    ours = remote.draft(screen_outs=screen_outs)
    # Erasing people can empty an allow-list, and Prolific might take that for no filter at all.
    filters = (*ours["filters"], *lists_in(ours["filters"]))
    if any(each.get("selected_values") == [] for each in filters):
        raise Refusal("A filter under [prolific] has no `selected_values`. Fill it or remove it.")
    needs_list = drafts.needs_allow_list(remote.file, remote.row.wave)
    moved: Draft = {} if theirs and theirs.project in projects else {"project": projects[0]}
    try:
        if theirs is None:
            return remote.note(remote.api.create_study(ours | moved))
        unwanted = None if needs_list else remote.row.group_id
        if changes := drafts.changes(theirs, ours, unwanted) | moved:
            theirs = remote.note(remote.api.change_study(theirs.id, changes))
        if unwanted:
            remember(remote.lab, remote.row, group_id=None)
        return theirs
    except ServiceFailure as failure:
        if failure.fate != "refused" or ours == remote.draft():
            raise
    return _write_draft(remote, theirs, projects, screen_outs=False)


def publish(lab: Lab, name: str, wave: int) -> None:
    """This spends money. The caller has had the cost confirmed."""
    study, _ = _ready(lab, name)
    with sole_client(lab, study.id) as api:
        remote = RemoteStudy.load(lab, api, study.id, wave)
        if (theirs := remote.look()) is None:
            raise Refusal(f"The draft has been deleted on Prolific. {_PUT_RIGHT}")
        if theirs.status == "SCHEDULED":
            raise Refusal("It is scheduled on Prolific, and cuewave will notice when it starts.")
        if theirs.status in DRAFT:
            _check_publishable(remote, theirs)
            account = _check_workspace(lab, api, study)
            theirs = _publish_draft(remote, theirs, _projects(lab, api, study, account))
        remote.adopt(theirs)
        remote.sync()
        with suppress(ServiceFailure):
            _check_workspace(lab, api, study)


def _check_publishable(remote: RemoteStudy, theirs: replies.Study) -> None:
    """The draft can be edited on Prolific, but must cost no more than was confirmed here."""
    with remote.lab.db.read() as tx:
        if not should_recruit(remote.lab, tx, remote.study, remote.row.wave):
            raise Refusal("The study is paused or full here, so newcomers would be turned away.")
    ours, currency = remote.draft(), remote.file.pay.currency
    if theirs.reward > ours["reward"]:
        there, here = (format_minor(n, currency) for n in (theirs.reward, ours["reward"]))
        raise Refusal(f"The draft's reward is {there} on Prolific and {here} here. {_PUT_RIGHT}")
    if remote.row.wave == 1 and theirs.total_available_places != remote.row.places:
        raise Refusal(
            f"The draft's number of places is {theirs.total_available_places} on Prolific and "
            f"{remote.row.places} here. {_PUT_RIGHT}"
        )
    drafts.check_filters(theirs, ours, _PUT_RIGHT)


def _publish_draft(
    remote: RemoteStudy, theirs: replies.Study, projects: list[str]
) -> replies.Study:
    # Screen-outs that the draft lacks were not in the cost that was confirmed.
    theirs = _write_draft(remote, theirs, projects, screen_outs=bool(remote.screen_out(theirs)))
    try:
        return remote.note(remote.api.transition(remote.id, "PUBLISH"))
    except ServiceFailure as failure:
        if failure.fate == "unknown":
            raise Refusal(
                f"{failure} It may have been published. Pressing Publish again is safe."
            ) from failure
        if not (remote.screen_out(theirs) and re.search("screen.?out", str(failure), re.I)):
            raise
    _write_draft(remote, theirs, projects, screen_outs=False)
    return remote.note(remote.api.transition(remote.id, "PUBLISH"))


def raise_places(lab: Lab, name: str, places: int) -> None:
    """Day 0 gains places only in this way. The caller has had the cost confirmed."""
    _check_places(places)
    study, _ = _ready(lab, name)
    with sole_client(lab, study.id) as api:
        remote = RemoteStudy.load(lab, api, study.id, 1)
        if not (remote.row.published_at and (theirs := remote.look())):
            raise Refusal(f"Day 0 is not published. {_PUT_RIGHT}")
        if theirs.status in ENDED and remote.row.halted_by == HaltedBy.RESEARCHER:
            raise Refusal(f"Day 0 {why_halted(remote.row)}")
        if places < theirs.total_available_places:
            raise Refusal(
                f"Prolific never lowers places, and has {theirs.total_available_places:,}. Set "
                "`capacity` under [recruitment], and cuewave pauses day 0 when that is reached."
            )
        if places > theirs.total_available_places:
            remote.note(api.change_study(remote.id, {"total_available_places": places}))
            remote.record("added places on Prolific", f", to {places}")
        remote.sync()


def stop_all(lab: Lab, name: str) -> None:
    """A paused study keeps the money for its unused places, and a stopped one gives it back."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        waves = [each.wave for each in sync.waves_of(tx, study) if each.published_at]
    if study.state != StudyState.CLOSED:
        raise Refusal("Close the study on the Setup tab first.")
    with sole_client(lab, study.id) as api:
        for wave in waves:
            remote = RemoteStudy.load(lab, api, study.id, wave)
            if (theirs := remote.look()) and theirs.status in ("ACTIVE", "PAUSED"):
                remote.note(api.transition(remote.id, "STOP"))
                remote.record("stopped on Prolific")
