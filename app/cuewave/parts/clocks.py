"""Whether a timed task was played in one go, and at a possible speed.

The server's clock gives both measures, as a browser's can be forged. But a server's clock can be
set while someone plays, so where the two conflict the measure is unknown.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import groupby, pairwise

from cuewave.parts.base import Answer

NeededMs = Callable[[Answer], float]

# Phases end on the nearest frame, so an honest run can be a little short.
_HONEST_PACE = 0.95
# A clock that never ran backwards is not believed to have lost more than this share of a task.
_MOST_LOST_UNSEEN = 0.5
_CLOCKS_AGREE_S = 300


def pace(played: Sequence[Answer], needed_ms: NeededMs) -> float | None:
    """Unknown if it is too fast only because the server's clock may have been set back. That
    loses time at one moment, where a script that rushes gains it all along."""
    needed_s = sum(map(needed_ms, played)) / 1000
    steps = [list(step) for _, step in groupby(played, lambda answer: answer.step)]
    by_server = sum(map(_span_s, steps)) / needed_s
    by_browser = sum(_shown_ms(answer, needed_ms) for answer in played) / 1000 / needed_s
    if by_server >= _HONEST_PACE or by_browser < _HONEST_PACE:
        return round(by_server, 3)
    waits = [wait for step in steps for wait in _waits(step, needed_ms)]
    lost_s = sum(needed - waited for waited, needed in waits if waited < 0)
    if not lost_s and by_server >= 1 - _MOST_LOST_UNSEEN:
        lost_s = max(needed - waited for waited, needed in waits)
    explained = (sum(waited for waited, _ in waits) + lost_s) / needed_s >= _HONEST_PACE
    return None if explained else round(by_server, 3)


def _shown_ms(answer: Answer, needed_ms: NeededMs) -> float:
    cut_off = answer.response["duration_ms"] is None
    return needed_ms(answer) if cut_off else sum(answer.response["phases_ms"].values())


def _span_s(step: Sequence[Answer]) -> float:
    return max(_seconds(answer.issued_at, answer.received_at) for answer in step)


def _waits(step: Sequence[Answer], needed_ms: NeededMs) -> Iterator[tuple[float, float]]:
    """For each save, the seconds since the one before it, and those that its trials needed."""
    before = step[0].issued_at
    for received_at, saved in groupby(step, lambda answer: answer.received_at):
        yield _seconds(before, received_at), sum(map(needed_ms, saved)) / 1000
        before = received_at


def longest_gap(
    played: Sequence[Answer],
    answers: Sequence[Answer],
    needed_ms: NeededMs,
    stimulus_group: Callable[[Answer], object],
) -> float | None:
    """In minutes, between two of `played` in one stimulus group. `answers` has the screens between
    them too. Unknown if the longest is one that an open page did not notice."""
    places = {id(answer): place for place, answer in enumerate(answers)}
    agreed_s = disputed_s = 0.0
    for before, after in pairwise(played):
        if stimulus_group(before) != stimulus_group(after):
            continue
        by_server = _seconds(before.answered_at, after.answered_at)
        needed_s = needed_ms(after) / 1000
        if by_server - needed_s <= agreed_s:
            continue
        by_browser = _browser_s(answers[places[id(before)] : places[id(after)] + 1])
        if by_browser is None:
            agreed_s = max(agreed_s, by_server - needed_s)
        elif by_server - by_browser > _CLOCKS_AGREE_S:
            disputed_s = max(disputed_s, by_server - needed_s)
        else:
            agreed_s = max(agreed_s, min(by_server, by_browser) - needed_s)
    return None if disputed_s > agreed_s else round(agreed_s / 60, 3)


def _browser_s(run: Sequence[Answer]) -> float | None:
    """From the end of the first to the end of the last, if one page was open throughout."""
    durations = [answer.response["duration_ms"] for answer in run]
    if None in durations or run[0].tab != run[-1].tab:
        return None
    return float(sum(durations[1:]) / 1000)


def _seconds(start: datetime | None, end: datetime | None) -> float:
    assert start and end, "only imported answers lack their times"
    return (end - start).total_seconds()
