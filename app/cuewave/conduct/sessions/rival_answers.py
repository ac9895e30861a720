"""Which response stands when several arrive for one trial. As a rule, it is the first."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select, update

from cuewave.parts.base import Json
from cuewave.parts.timed import TimedResponse
from cuewave.store.sessions import Event, IssuedTrial, PartRun, StoredResponse

Response = Mapping[Any, Any]
"""A row of `responses`."""


def settle(connection: Connection, session_id: int, arrived: list[Json]) -> list[Response]:
    """For responses that an insert may have passed over. Gives the second answers, which lost."""
    query = select(StoredResponse.__table__).filter_by(session_id=session_id)
    query = query.where(StoredResponse.seq.in_([each["seq"] for each in arrived]))
    standing: dict[int, Response] = {
        row["seq"]: row for row in connection.execute(query.with_for_update()).mappings()
    }
    lost = []
    for new in arrived:
        old = standing[new["seq"]]
        if new["data"] == old["data"]:
            continue
        loser: Response = new
        if _outranks(connection, new, old, arrived) and not _is_built_on(connection, old):
            row = update(StoredResponse).filter_by(session_id=session_id, seq=new["seq"])
            connection.execute(row.values(new))
            standing[new["seq"]], loser = new, old
        if not _is_one_answer(new, old):
            lost.append(loser)
    return lost


def _is_one_answer(one: Response, other: Response) -> bool:
    """A page may send an answer before its outcome is shown, and again when the trial is over."""
    cut_off = _was_cut_off(one) or _was_cut_off(other)
    return cut_off and one["tab"] == other["tab"]


def _was_cut_off(response: Response) -> bool:
    return response["data"]["duration_ms"] is None


def _took_no_action(response: Response) -> bool:
    """Only a timed trial can pass like this."""
    return "phases_ms" in response["data"] and response["data"].get("rt_ms", 0) is None


def _outranks(connection: Connection, new: Response, old: Response, arrived: list[Json]) -> bool:
    if new["flag"] == "late":
        return False
    if new["tab"] == old["tab"]:
        return _was_cut_off(old)
    if _went_unanswered(connection, new):
        return False
    return _went_unanswered(connection, old) or _was_given_first(new, old, arrived)


def _went_unanswered(connection: Connection, response: Response) -> bool:
    """Its page could not take a key press, or ran on after the person had opened another."""
    if not _took_no_action(response):
        return False
    if not TimedResponse(**response["data"]).valid:
        return True
    left = select(Event.id).filter_by(session_id=response["session_id"], kind="resumed", key=None)
    left = left.where(Event.tab > response["tab"], Event.at < response["answered_at"])
    return connection.scalar(left.limit(1)) is not None


def _was_given_first(new: Response, old: Response, arrived: list[Json]) -> bool:
    """It was held up in an earlier browser, so the other was given knowing the outcome. A game
    left running gives no-gos too, so it takes a press, then or later, to show a player."""
    earlier = new["tab"] < old["tab"] and new["answered_at"] < old["answered_at"]
    return earlier and any(
        each["tab"] == new["tab"] and each["seq"] >= new["seq"] and not _took_no_action(each)
        for each in arrived
    )


def _is_built_on(connection: Connection, response: Response) -> bool:
    """Once a later step, a measure or a bonus rests on a response, it can't change."""
    session_id = response["session_id"]
    run = select(PartRun.measures).filter_by(session_id=session_id, name=response["part"])
    later = select(IssuedTrial.seq).filter_by(session_id=session_id)
    later = later.where(IssuedTrial.step > response["seq"]).limit(1)
    return any(connection.scalar(query) is not None for query in (run, later))
