"""A client for the few calls of Prolific's API that a study needs."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import httpx

from cuewave.identifiers import matching_form
from cuewave.platforms.failure import Fate, ServiceFailure

_PAUSES_AFTER_429_S = (0.2, 1, 4)
_MOST_PAGES = 2000
_TIMEOUT_S = 30
# Loading the certificates takes longer than most calls.
_tls_context = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class Submission:
    id: str | None
    participant_id: str
    status: str
    code: str | None
    """Empty if they entered none, and None if the list does not say."""

    @property
    def is_approved(self) -> bool:
        return self.status == "APPROVED"

    @property
    def is_submitted(self) -> bool:
        """Prolific pays its reward, on approval or by itself after 21 days."""
        return self.is_approved or self.status == "AWAITING REVIEW"


def by_person(submissions: Iterable[Submission]) -> dict[str, Submission]:
    """Of one person's several submissions, the one that pays speaks for them."""
    ranked = sorted(submissions, key=lambda each: (each.is_submitted, each.is_approved))
    return {matching_form(each.participant_id): each for each in ranked}


def plain_status(status: str) -> str:
    """Replies, filters and exported files each spell statuses their own way."""
    return status.strip().upper().replace("_", " ").replace("-", " ")


class ProlificApi:
    def __init__(self, address: str, token: str) -> None:
        self._http = httpx.Client(
            base_url=f"{address.rstrip('/')}/api/v1/",
            headers={"Authorization": f"Token {token}"},
            timeout=_TIMEOUT_S,
            verify=_tls_context(),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def currency(self, workspace_id: str) -> str:
        return str(self._json("GET", f"workspaces/{workspace_id}/balance/")["currency_code"])

    def create_group(self, name: str, workspace_id: str) -> str:
        body = {"name": name, "workspace_id": workspace_id}
        return str(self._json("POST", "participant-groups/", json=body)["id"])

    def members(self, group_id: str) -> set[str]:
        found = self._pages(f"participant-groups/{group_id}/participants/", {})
        return {member["participant_id"] for member in found}

    def add_members(self, group_id: str, ids: Sequence[str]) -> None:
        path = f"participant-groups/{group_id}/participants/"
        self._call("POST", path, json={"participant_ids": list(ids)})

    def remove_members(self, group_id: str, ids: Sequence[str]) -> None:
        path = f"participant-groups/{group_id}/participants/"
        self._call("DELETE", path, json={"participant_ids": list(ids)})

    def create_study(self, draft: Mapping[str, Any]) -> str:
        return str(self._json("POST", "studies/", json=draft)["id"])

    def study(self, study_id: str) -> Mapping[str, Any]:
        return self._json("GET", f"studies/{study_id}/")

    def change_study(self, study_id: str, changes: Mapping[str, Any]) -> None:
        self._call("PATCH", f"studies/{study_id}/", json=changes)

    def publish(self, study_id: str) -> None:
        self._call("POST", f"studies/{study_id}/transition/", json={"action": "PUBLISH"})

    def message(self, study_id: str, recipient_id: str, body: str) -> None:
        message = {"recipient_id": recipient_id, "body": body, "study_id": study_id}
        self._call("POST", "messages/", json=message)

    def submissions(self, study_id: str) -> list[Submission]:
        query = {"study": study_id, "ordering": "started_at", "page_size": "200"}
        return [
            Submission(
                each["id"],
                each["participant_id"],
                plain_status(each["status"]),
                each.get("study_code") or "",
            )
            for each in self._pages("submissions/", query)
        ]

    def bonuses_paid(self, submission_id: str) -> list[int]:
        """In minor units."""
        found = self._json("GET", f"submissions/{submission_id}/")
        if "bonus_payments" not in found:
            # Taking this for "none" could have the batch paid again.
            raise ServiceFailure("unknown", "Prolific's record does not list bonuses")
        return [round(amount) for amount in found["bonus_payments"] or ()]

    def approve(self, submission_ids: Sequence[str]) -> None:
        body = {"submission_ids": list(submission_ids)}
        self._call("POST", "submissions/bulk-approve/", json=body)

    def prepare_bonuses(self, study_id: str, lines: str) -> tuple[str, int]:
        """Pays nothing. Gives an id, and the sum that Prolific understood, in minor units."""
        body = {"study_id": study_id, "csv_bonuses": lines}
        prepared = self._json("POST", "submissions/bonus-payments/", json=body)
        return str(prepared["id"]), round(prepared["amount"])

    def pay_bonuses(self, prepared_id: str) -> None:
        """Prolific pays again each time that it gets this, so it is sent once, come what may."""
        self._call("POST", f"bulk-bonus-payments/{prepared_id}/pay/", pauses_s=())

    def _pages(self, path: str, query: Mapping[str, str]) -> Iterator[Mapping[str, Any]]:
        parameters = httpx.QueryParams(query)
        for _ in range(_MOST_PAGES):
            page = self._json("GET", path, params=parameters)
            yield from page["results"]
            following = ((page.get("_links") or {}).get("next") or {}).get("href")
            if not following:
                return
            # Only its query is taken, so that the token never goes to an address from a reply.
            parameters = parameters.merge(httpx.URL(following).params)
        raise ServiceFailure("refused", "Prolific's list does not end")

    def _json(self, method: str, path: str, **request: Any) -> Mapping[str, Any]:
        try:
            body = self._call(method, path, **request).json()
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise ServiceFailure("unknown", "Prolific's reply could not be read")
        return body

    def _call(
        self,
        method: str,
        path: str,
        pauses_s: Sequence[float] = _PAUSES_AFTER_429_S,
        **request: Any,
    ) -> httpx.Response:
        for pause_s in (*pauses_s, None):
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
        summary = f"Prolific answered {status} {response.reason_phrase}"
        fate = "try-later" if status == 429 else fate
        raise ServiceFailure(fate, summary, _detail(response), status)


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
