"""A client for the few calls of Prolific's API that a study needs."""

import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, Literal, TypedDict, TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from cuewave.platforms import prolific_replies as replies
from cuewave.platforms.failure import Fate, ServiceFailure
from cuewave.platforms.limited_client import LimitedClient
from cuewave.platforms.submissions import Submission

_TIMEOUT_S = 30
_PAUSES_AFTER_429_S = (0.2, 1, 4)
_MOST_PAGES, _LONGEST_LIST_S = 2000, 240
_LONGEST_ERROR = 2000
_ID_OR_ADDRESS = re.compile(r"[0-9a-fA-F]{24,}|[\w.+-]+@[\w-]+\.[\w.-]+")
_as_json = partial(TypeAdapter(object).dump_python, mode="json", exclude_unset=True)
# It would log each address that it asks for, and some hold a participant's ID.
logging.getLogger("httpx").setLevel(logging.WARNING)

Reply = TypeVar("Reply", bound=BaseModel)
DeviceName = Literal["desktop", "tablet", "mobile"]
Transition = Literal["PUBLISH", "PAUSE", "START", "STOP"]


class Draft(TypedDict, total=False):
    """A study as we send it: all of it, or what is to change."""

    name: str
    internal_name: str
    description: str
    project: str
    external_study_url: str
    is_external_study_url_secure: bool
    prolific_id_option: Literal["url_parameters"]
    total_available_places: int
    estimated_completion_time: int
    maximum_allowed_time: int
    reward: int
    completion_codes: list[replies.Code]
    device_compatibility: list[DeviceName]
    filters: list[replies.Filter]
    content_warnings: list[str]
    content_warning_details: str


class ProlificApi(AbstractContextManager["ProlificApi"]):
    def __init__(self, address: str, token: str, *, clean: Callable[[str], str] = str) -> None:
        """Prolific's own words pass through `clean` before they go into an error."""
        self._clean = clean
        self._http = LimitedClient(
            _TIMEOUT_S,
            base_url=f"{address.rstrip('/')}/api/v1/",
            headers={"Authorization": f"Token {token}"},
        )

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def balance(self, workspace_id: str) -> replies.Balance:
        return self._read(replies.Balance, "GET", f"workspaces/{workspace_id}/balance/")

    def cost(self, reward: int, places: int) -> int:
        """With fees and VAT, in minor units."""
        body = {"reward": reward, "total_available_places": places}
        cost = self._read(replies.Cost, "POST", "study-cost-calculator/", json=body)
        return round(cost.total_cost)

    def projects(self, workspace_id: str) -> list[replies.Project]:
        return list(self._pages(replies.Project, f"workspaces/{workspace_id}/projects/"))

    def create_project(self, title: str, workspace_id: str) -> str:
        path = f"workspaces/{workspace_id}/projects/"
        return self._read(replies.Created, "POST", path, json={"title": title}).id

    def groups(self, workspace_id: str) -> list[replies.Group]:
        query = {"workspace_id": workspace_id, "active": "true"}
        return list(self._pages(replies.Group, "participant-groups/", **query))

    def group(self, group_id: str) -> replies.Group:
        return self._read(replies.Group, "GET", f"participant-groups/{group_id}/")

    def create_group(self, name: str, workspace_id: str) -> str:
        body = {"name": name, "workspace_id": workspace_id}
        return self._read(replies.Created, "POST", "participant-groups/", json=body).id

    def members(self, group_id: str) -> set[str]:
        found = self._pages(replies.Member, f"participant-groups/{group_id}/participants/")
        return {member.participant_id for member in found}

    def add_members(self, group_id: str, ids: Sequence[str]) -> None:
        path = f"participant-groups/{group_id}/participants/"
        self._read(replies.Page[Any], "POST", path, json={"participant_ids": list(ids)})

    def remove_members(self, group_id: str, ids: Sequence[str]) -> None:
        path = f"participant-groups/{group_id}/participants/"
        self._read(replies.Page[Any], "DELETE", path, json={"participant_ids": list(ids)})

    def studies(self, project_id: str) -> list[replies.ListedStudy]:
        return list(self._pages(replies.ListedStudy, f"projects/{project_id}/studies/"))

    def create_study(self, draft: Draft) -> replies.Study:
        return self._read(replies.Study, "POST", "studies/", json=_as_json(draft))

    def study(self, study_id: str) -> replies.Study:
        return self._read(replies.Study, "GET", f"studies/{study_id}/")

    def change_study(self, study_id: str, changes: Draft) -> replies.Study:
        return self._read(replies.Study, "PATCH", f"studies/{study_id}/", json=_as_json(changes))

    def transition(self, study_id: str, action: Transition) -> replies.Study:
        path = f"studies/{study_id}/transition/"
        return self._read(replies.Study, "POST", path, json={"action": action})

    def message(self, study_id: str, recipient_id: str, body: str) -> None:
        message = {"recipient_id": recipient_id, "body": body, "study_id": study_id}
        if self._call("POST", "messages/", json=message).status_code != 204:
            raise _unreadable()

    def thread(self, participant_id: str) -> list[replies.Message]:
        """What they and we wrote to each other, in any study. Prolific sanitises the text."""
        return list(self._pages(replies.Message, "messages/", user_id=participant_id))

    def submissions(self, study_id: str) -> list[Submission]:
        query = {"study": study_id, "ordering": "started_at", "page_size": "200"}
        return [
            Submission(each.id, each.participant_id, each.status, each.study_code or "")
            for each in self._pages(replies.ListedSubmission, "submissions/", **query)
        ]

    def bonuses_paid(self, submission_id: str) -> list[int]:
        """In minor units."""
        found = self._read(replies.Bonuses, "GET", f"submissions/{submission_id}/")
        return [round(amount) for amount in found.bonus_payments or ()]

    def approve(self, submission_ids: Sequence[str]) -> None:
        body = {"submission_ids": list(submission_ids)}
        self._read(replies.Accepted, "POST", "submissions/bulk-approve/", json=body)

    def prepare_bonuses(self, study_id: str, lines: str) -> tuple[str, int]:
        """Pays nothing. Gives an id, and the sum that Prolific understood, in minor units."""
        body = {"study_id": study_id, "csv_bonuses": lines}
        prepared = self._read(replies.Prepared, "POST", "submissions/bonus-payments/", json=body)
        return prepared.id, round(prepared.amount)

    def pay_bonuses(self, prepared_id: str) -> None:
        """Prolific pays again each time that it gets this, so it is sent once, come what may."""
        path = f"bulk-bonus-payments/{prepared_id}/pay/"
        if self._call("POST", path, once=True).status_code != 202:
            raise _unreadable()

    def _pages(self, shape: type[Reply], path: str, **query: str) -> Iterator[Reply]:
        parameters = httpx.QueryParams(query)
        page_of: Any = replies.Page
        deadline = time.monotonic() + _LONGEST_LIST_S
        for _ in range(_MOST_PAGES):
            page = self._read(page_of[shape], "GET", path, params=parameters)
            yield from page.results
            if not page.following:
                return
            if time.monotonic() > deadline:
                raise ServiceFailure("try-later", "Prolific's list took too long")
            # Only its query is taken, so that the token never goes to an address from a reply.
            parameters = parameters.merge(page.following.partition("?")[2])
        raise ServiceFailure("refused", "Prolific's list does not end")

    def _read(self, shape: type[Reply], method: str, path: str, **request: Any) -> Reply:
        response = self._call(method, path, **request)
        # pydantic's error quotes the reply, so it stays out of the traceback.
        with suppress(ValidationError):
            return shape.model_validate_json(response.content)
        raise _unreadable()

    def _call(
        self, method: str, path: str, *, once: bool = False, **request: Any
    ) -> httpx.Response:
        for pause_s in (None,) if once else (*_PAUSES_AFTER_429_S, None):
            try:
                response = self._http.request(method, path, **request)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as error:
                raise ServiceFailure("try-later", "Prolific could not be reached") from error
            except httpx.HTTPError as error:
                raise ServiceFailure("unknown", "Prolific did not answer") from error
            if response.status_code != 429 or pause_s is None:
                break
            time.sleep(pause_s)
        if response.is_success:
            return response
        status = response.status_code
        fate: Fate = "refused" if 400 <= status < 500 and status != 408 else "unknown"
        summary = f"Prolific answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
        fate = "try-later" if status == 429 else fate
        # The pattern catches people whom we have erased, or never knew.
        detail = _ID_OR_ADDRESS.sub("[ID]", self._clean(_detail(response)[:_LONGEST_ERROR]))
        raise ServiceFailure(fate, summary, detail, status)


def _unreadable() -> ServiceFailure:
    return ServiceFailure("unknown", "Prolific's reply could not be read")


def _detail(response: httpx.Response) -> str:
    try:
        body = response.json()
    except ValueError:
        return ""
    error = body.get("error", body) if isinstance(body, dict) else body
    return _in_words(
        error.get("detail") or error.get("message") if isinstance(error, dict) else error
    )


def _in_words(detail: object) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{field}: {_in_words(said)}" for field, said in detail.items())
    return " ".join(map(str, detail)) if isinstance(detail, list) else str(detail or "")
