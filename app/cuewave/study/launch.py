"""What stands between a draft and its launch, and what it will cost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_UP, Decimal

from cuewave.core.language import speaking
from cuewave.core.money import Total, format_amount
from cuewave.study.model import StudyFile, Wave
from cuewave.study.platforms import hourly_minimums, platform_blockers
from cuewave.study.problems import Problem


@dataclass(frozen=True)
class WaveEstimate:
    wave: Wave
    minutes: int
    hourly_pay: Decimal
    """From base pay alone and the stated length, as platforms judge it."""
    below_minimum: bool
    largest_bonus: Decimal
    """In the study's currency, so without the prizes that have no exchange rate."""
    bonuses: Total
    """The largest in every currency."""
    most: Total
    """What one session can cost, before the platform's fees."""


def has_minimum_pay(study: StudyFile) -> bool:
    return bool(hourly_minimums(study))


def estimates(study: StudyFile) -> list[WaveEstimate]:
    currency, found = study.pay.currency, []
    for wave in study.waves:
        minutes = study.whole_minutes(wave)
        hourly_pay = wave.base_pay * 60 / minutes
        too_low = any(hourly_pay < minimum for minimum in hourly_minimums(study).values())
        awards = (Total.of(*study.pay.convert(award)) for award in study.largest_awards(wave))
        bonuses = sum(awards, Total.of(wave.retention_bonus, currency))
        most = Total.of(wave.base_pay, currency) + bonuses
        largest = bonuses.amounts[currency]
        found.append(WaveEstimate(wave, minutes, hourly_pay, too_low, largest, bonuses, most))
    return found


@dataclass(frozen=True)
class Cost:
    """Upper bounds, before the platform's fees."""

    one_person: Total
    day_0: Total
    """Someone who is excluded, or stops, earns no more than this."""
    paid_stops: Total
    included: Total | None
    """Unknown without a `capacity`."""


def cost(study: StudyFile) -> Cost:
    first, *later = (each.most for each in estimates(study))
    one_person = sum(later, first)
    included = one_person * study.capacity if study.capacity else None
    return Cost(one_person, first, first * study.most_paid_stops, included)


def underpaid_waves(study: StudyFile) -> Iterator[Problem]:
    currency = study.pay.currency
    for index, each in enumerate(estimates(study)):
        if each.below_minimum:
            platform, minimum = max(hourly_minimums(study).items(), key=lambda pair: pair[1])
            enough = (minimum * each.minutes / 60).quantize(Decimal("0.01"), ROUND_UP)
            yield Problem(
                ("waves", index, "base_pay"),
                f"Day {each.wave.day} pays {format_amount(each.hourly_pay, currency)} an hour, and "
                f"{platform}'s minimum is {format_amount(minimum, currency)}. Raise `base_pay` "
                f"to {enough} or more.",
            )


def blockers(
    study: StudyFile,
    files: frozenset[str] = frozenset(),
    read: Callable[[str], bytes] = lambda path: b"",
) -> Iterator[Problem]:
    yield from (Problem(("parts", name), part.why()) for name, part in study.missing_parts.items())
    if not (study.contact.name.strip() and study.contact.email):
        yield Problem(("contact",), "Give a `name` and an `email` that participants can write to.")
    first_parts = (
        next(iter(study.parts_of(study.waves[0], c).values()), None) for c in study.cells
    )
    if len(study.waves[0].groups[0]) > 1 or not all(p and p.gives_consent for p in first_parts):
        yield Problem(("waves", 0, "parts"), "Day 0 must begin with a consent part, for everyone.")
    for name, part in study.parts_in_use.items():
        with speaking(study.speech):
            messages = part.blockers(replace(study.outline(name, files), read=read))
        yield from (Problem(("parts", name), message) for message in messages)

    awards = (award for wave in study.waves for award in study.largest_awards(wave))
    for currency in sorted({study.pay.convert(award)[1] for award in awards}):
        if currency != study.pay.currency:
            yield Problem(
                ("pay", "exchange_rates"),
                f"Prizes are in {currency} and pay is in {study.pay.currency}. Set what one "
                f"{currency} is worth: `exchange_rates = {{ {currency} = ... }}`.",
            )
    yield from platform_blockers(study)
