"""What stands between a draft and its launch, what it will cost, and what a launch freezes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from cuewave.study.model import StudyFile, Wave
from cuewave.study.problems import Place, Problem

PROLIFIC_MINIMUM_HOURLY = {"USD": Decimal(8), "GBP": Decimal(6)}


@dataclass(frozen=True)
class WaveEstimate:
    wave: Wave
    minutes: float
    hourly_pay: Decimal
    """From base pay alone, as Prolific judges it."""
    below_minimum: bool
    largest_bonus: Decimal


def estimates(study: StudyFile) -> list[WaveEstimate]:
    def estimate(wave: Wave) -> WaveEstimate:
        minutes = max(study.minutes(wave), 1)
        awards = sum(study.pay.convert(award)[0] for award in study.largest_awards(wave))
        hourly_pay = wave.base_pay * 60 / Decimal(minutes)
        minimum = PROLIFIC_MINIMUM_HOURLY.get(study.pay.currency, 0)
        too_low = "prolific" in study.recruitment.platforms and hourly_pay < minimum
        return WaveEstimate(wave, minutes, hourly_pay, too_low, wave.retention_bonus + awards)

    return [estimate(wave) for wave in study.waves]


def most_for_one_person(study: StudyFile) -> Decimal:
    """Before the platform's fees."""
    return sum((each.wave.base_pay + each.largest_bonus for each in estimates(study)), Decimal(0))


def blockers(
    study: StudyFile,
    files: frozenset[str] = frozenset(),
    read: Callable[[str], bytes] = lambda path: b"",
) -> Iterator[Problem]:
    if not (study.contact.name.strip() and study.contact.email):
        yield Problem(("contact",), "Give a `name` and an `email` that participants can write to.")
    first_parts = (
        next(iter(study.parts_of(study.waves[0], c).values()), None) for c in study.cells
    )
    if len(study.waves[0].groups[0]) > 1 or not all(p and p.gives_consent for p in first_parts):
        yield Problem(("waves", 0, "parts"), "Day 0 must begin with a consent part, for everyone.")
    for name, part in study.parts_in_use.items():
        for message in part.blockers(replace(study.outline(name, files), read=read)):
            yield Problem(("parts", name), message)

    awards = (award for wave in study.waves for award in study.largest_awards(wave))
    for currency in sorted({study.pay.convert(award)[1] for award in awards}):
        if currency != study.pay.currency:
            yield Problem(
                ("pay", "exchange_rates"),
                f"Prizes are in {currency} and pay is in {study.pay.currency}. Set what one "
                f"{currency} is worth: `exchange_rates = {{ {currency} = ... }}`.",
            )
    for index, wave in enumerate(study.waves):
        if "sona" in study.recruitment.platforms and not wave.sona_url:
            yield Problem(("waves", index), "Set `sona_url`, or SONA will grant no credit.")


def design_changes(launched: StudyFile, edited: StudyFile) -> list[Problem]:
    frozen = "this is part of the design, which the launch froze. Undo it, or make a new study."
    return [Problem(place, frozen) for place in _differences(launched.design(), edited.design())]


def _differences(old: Any, new: Any, place: Place = ()) -> Iterator[Place]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), (*place, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(pair[0], pair[1], (*place, index))
    elif old != new:
        yield place
