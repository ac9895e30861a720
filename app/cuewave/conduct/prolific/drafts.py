"""What each wave's study on Prolific should say, and where the one there differs."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from html import escape
from math import ceil, sqrt
from typing import cast

from cuewave.conduct.lab import Lab
from cuewave.conduct.payments.ledger import pay_when_stopped
from cuewave.conduct.studies.codes import shared_code
from cuewave.core.formats import listed, money
from cuewave.core.language import N_, _, ngettext, speaking
from cuewave.core.money import to_minor
from cuewave.errors import Refusal
from cuewave.parts.base import Part
from cuewave.parts.custom.part import Custom
from cuewave.parts.form import Form
from cuewave.platforms import prolific_replies as replies
from cuewave.platforms.base import Outcome
from cuewave.platforms.links import study_link
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.prolific_api import DeviceName, Draft
from cuewave.platforms.prolific_replies import SCREEN_OUT_ACTION, Action, Code, Filter
from cuewave.store.prolific import ProlificWave
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile
from cuewave.study.screening import screening_parts

SPARE_PLACES = 1
"""A follow-up with a place to spare never ends by itself, so it can't be mistaken for a stopped
one, and Prolific does not have to reopen it for each person."""

_ALLOW_LIST = "participant_group_allowlist"
_EVERY_DEVICE: tuple[DeviceName, ...] = ("desktop", "tablet", "mobile")
_CODE_TYPES: dict[Outcome, tuple[str, str | None]] = {
    "finished": ("COMPLETED", None),
    "declined": ("NO_CONSENT", N_("Did not consent")),
    "ineligible": ("OTHER", N_("Is not eligible")),
    "unsuitable": ("INCOMPATIBLE_DEVICE", N_("The device can't run the study")),
}


def label(study: Study, day: int | None = None) -> str:
    """A name that only this study uses, by which we find what we made if the reply is lost."""
    tag = sha256(f"prolific {study.salt}".encode()).hexdigest()[:6]
    return f"{study.name} [{tag}]" if day is None else f"{study.name} day {day} [{tag}]"


def screening_reward(file: StudyFile) -> int | None:
    """Day 0's base pay for the time up to its first screening, in minor units."""
    wave, shares, screening = file.wave(1), [], screening_parts(file)
    for cell in file.cells:
        parts = file.parts_of(wave, cell)
        groups = [{name: parts[name] for name in group if name in parts} for group in wave.groups]
        if minutes := _minutes_to_screen(groups, screening):
            shares.append(minutes / file.most_minutes(0, parts))
    if not shares:
        return None
    # Rounded up, so that it covers a session's progress, which is kept to three places.
    reward = pay_when_stopped(file, 1, ceil(max(shares) * 1000) / 1000, Prolific())
    return reward if reward < to_minor(wave.base_pay, file.pay.currency) else None


def _minutes_to_screen(
    shuffles: Sequence[Mapping[str, Part]], screening: Sequence[str]
) -> float | None:
    """An experiment of one's own that aborts is taken to do so in its first minute."""
    minutes, screened_after = 0.0, None
    for named in filter(None, shuffles):
        group, asks = named.values(), not named.keys().isdisjoint(screening)
        asks |= any(isinstance(p, Form) and any(q.eligible for q in p.questions) for p in group)
        if screened_after and not asks:
            break
        if not asks and any(isinstance(p, Custom) and p.after_abort == "stop" for p in group):
            return minutes + 1
        minutes += sum(part.minutes() for part in group)
        screened_after = minutes if asks else None
    return screened_after


def rewards(file: StudyFile, remote: ProlificWave) -> int:
    """What publishing the draft commits, before fees, in minor units."""
    reward = to_minor(file.wave(remote.wave).base_pay, file.pay.currency)
    if remote.wave > 1:
        return reward * SPARE_PLACES
    screen_out = (screening_reward(file) or 0) if remote.screen_out_reward else 0
    return reward * remote.places + screen_out * file.most_paid_stops


def needs_allow_list(file: StudyFile, wave: int) -> bool:
    return wave > 1 or bool(file.recruitment.only_after)


def _allow_list(group_id: str | None) -> Filter:
    return {"filter_id": _ALLOW_LIST, "selected_values": [group_id]}


def draft_of(
    lab: Lab, study: Study, file: StudyFile, remote: ProlificWave, *, screen_outs: bool = False
) -> Draft:
    with speaking(file.speech):
        return _draft(lab, study, file, remote, screen_outs)


def _draft(
    lab: Lab, study: Study, file: StudyFile, remote: ProlificWave, screen_outs: bool
) -> Draft:
    title = _(file.title)
    wave, first = file.wave(remote.wave), remote.wave == 1
    minutes, root = file.whole_minutes(wave), lab.settings.public_url or ""
    filters: list[Filter] = file.prolific.model_dump(mode="json")["filters"] if first else []
    if needs_allow_list(file, remote.wave):
        filters.append(_allow_list(remote.group_id))
    draft: Draft = {
        "name": title if first else _("{title} (day {day})", title=title, day=wave.day),
        "internal_name": label(study, wave.day),
        "description": _description(file),
        "external_study_url": study_link(root, study.name, wave.day, Prolific.placeholders),
        "prolific_id_option": "url_parameters",
        "total_available_places": remote.places if first else SPARE_PLACES,
        "estimated_completion_time": minutes,
        "maximum_allowed_time": ceil(2 + 3 * minutes + 2 * sqrt(minutes)),
        "reward": to_minor(wave.base_pay, file.pay.currency),
        "completion_codes": [*_codes(study, file, remote.wave, screen_outs)],
        "device_compatibility": [*_EVERY_DEVICE] if file.takes_phones(wave) else ["desktop"],
        "filters": filters,
    }
    if file.prolific.signed_links:
        draft["is_external_study_url_secure"] = True
    if file.prolific.content_warning:
        draft["content_warnings"] = [file.prolific.content_warning]
        if file.prolific.content_warning_details:
            draft["content_warning_details"] = _(file.prolific.content_warning_details)
    return draft


def _codes(study: Study, file: StudyFile, wave: int, screen_outs: bool) -> Iterator[Code]:
    planned = file.wave(wave)
    for outcome, (code_type, reason) in _CODE_TYPES.items():
        action = Action(action="MANUALLY_REVIEW")
        if reason:
            action = Action(action="REQUEST_RETURN", return_reason=_(reason))
        yield Code(code=shared_code(study, planned, outcome), code_type=code_type, actions=[action])
    if screen_outs and wave == 1 and (reward := screening_reward(file)):
        slots, code = file.most_paid_stops, shared_code(study, planned, "screened-out")
        action = Action(action=SCREEN_OUT_ACTION, fixed_screen_out_reward=reward, slots=slots)
        yield Code(code=code, code_type="FIXED_SCREENOUT", actions=[action])


def _description(file: StudyFile) -> str:
    """Prolific asks that every wave and its pay be described up front."""
    visits = (
        ngettext(
            "Day {day}: about {count} minute, {amount}",
            "Day {day}: about {count} minutes, {amount}",
            file.whole_minutes(wave),
            day=wave.day,
            amount=money(wave.base_pay + wave.retention_bonus, file.pay.currency),
        )
        for wave in file.waves
    )
    items = "".join(f"<li>{escape(visit)}</li>" for visit in visits)
    caveat = _("Not everyone is invited to the later visits.")
    later = f"<p>{escape(caveat)}</p>" * (len(file.waves) > 1)
    screening = _(
        "The study begins with a screening, and not everyone goes on from there. If you do not, "
        "you are paid for that time."
    )
    first = f"<p>{escape(screening)}</p>" * bool(file.groups)
    if 0 < len(days := file.computer_days) < len(file.waves):
        need = ngettext(
            "For the visit on day {days} you need a computer with a keyboard.",
            "For the visits on days {days} you need a computer with a keyboard.",
            len(days),
            days=listed(days),
        )
        later = f"<p>{escape(need)}</p>{later}"
    return f"<p>{escape(_(file.description or file.title))}</p>{first}<ul>{items}</ul>{later}"


def changes(theirs: replies.Study, ours: Draft, unwanted_list: str | None = None) -> Draft:
    """What brings a draft up to date. Words and filters that were added on Prolific stay.
    `unwanted_list` is an allow-list of ours that the study no longer calls for."""
    ours_to_set = (
        *("reward", "total_available_places", "external_study_url"),
        *("is_external_study_url_secure", "content_warnings", "content_warning_details"),
    )
    differing = {k: v for k, v in ours.items() if k in ours_to_set and getattr(theirs, k) != v}
    stale = cast(Draft, differing)
    # To Prolific, none means all.
    if set(theirs.device_compatibility or _EVERY_DEVICE) != set(ours["device_compatibility"]):
        stale["device_compatibility"] = ours["device_compatibility"]
    if stale.keys() & {"reward", "device_compatibility"}:
        stale["description"] = ours["description"]
    wanted, held = ours["completion_codes"], theirs.completion_codes
    lacking = {each.code for each in wanted} - {each.code for each in held}
    if lacking or _screen_out_terms(wanted) != _screen_out_terms(held):
        stale["completion_codes"] = wanted
    if missing := _missing_filters(theirs.filters, ours["filters"]):
        replaced = {each.get("filter_id") for each in missing}
        kept = [each for each in theirs.filters if each.get("filter_id") not in replaced]
        stale["filters"] = kept + [f for f in ours["filters"] if f.get("filter_id") in replaced]
    filters = stale.get("filters", theirs.filters)
    if (left := [f for f in filters if not _means(f, _allow_list(unwanted_list))]) != filters:
        stale["filters"] = left
    return stale


def _screen_out_terms(codes: Sequence[Code]) -> list[object]:
    return [
        (each.code, action.fixed_screen_out_reward, action.slots)
        for each in codes
        for action in each.actions
        if action.action == SCREEN_OUT_ACTION
    ]


def check_filters(theirs: replies.Study, ours: Draft, remedy: str) -> None:
    """Filters may be added on Prolific. Without one of ours, the wrong people would get in."""
    if missing := _missing_filters(theirs.filters, ours["filters"]):
        name = missing[0].get("filter_id")
        what = "its allow-list" if name == _ALLOW_LIST else f"the study file's filter {name}"
        raise Refusal(f"The study on Prolific lacks {what}. {remedy}")


def _missing_filters(theirs: Sequence[Filter], ours: Sequence[Filter]) -> list[Filter]:
    held = list(_each_of(theirs))
    return [
        wanted
        for wanted in ours
        if not all(any(_means(each, part) for each in held) for part in _each_of([wanted]))
    ]


def _each_of(filters: Sequence[Filter]) -> Iterator[Filter]:
    """A list of filters means all of them, and so does an `and`."""
    for each in filters:
        if each.get("filter_id") == "and":
            yield from _each_of(each.get("selected_filters") or ())
        else:
            yield each


def _means(theirs: object, ours: object) -> bool:
    """Prolific fills in what we left open, reorders lists, and may write a number as text."""
    if isinstance(ours, Mapping):
        return isinstance(theirs, Mapping) and all(_means(theirs.get(k), ours[k]) for k in ours)
    if isinstance(ours, list):
        return (
            isinstance(theirs, list)
            and all(any(_means(one, wanted) for one in theirs) for wanted in ours)
            and all(any(_means(one, wanted) for wanted in ours) for one in theirs)
        )
    return str(theirs).removesuffix(".0") == str(ours).removesuffix(".0")
