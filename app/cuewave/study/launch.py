"""What stands between a draft and its launch, and what it will cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_UP, Decimal

from cuewave.core.language import speaking
from cuewave.core.money import Total, format_amount
from cuewave.parts.conditions import Facts
from cuewave.study.condition_checks import futile_conditions
from cuewave.study.model import StudyFile, Wave
from cuewave.study.platforms import hourly_minimums, platform_blockers
from cuewave.study.possibilities import Claim, Possibilities
from cuewave.study.private_values import gaps_left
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
        bonuses = _most_paid(study, [wave], with_base_pay=False)
        most = Total.of(wave.base_pay, currency) + bonuses
        largest = bonuses.amounts[currency]
        found.append(WaveEstimate(wave, minutes, hourly_pay, too_low, largest, bonuses, most))
    return found


def _most_paid(study: StudyFile, waves: Sequence[Wave], *, with_base_pay: bool) -> Total:
    """To one person, who can't get waves or parts that rule each other out."""
    cases = Possibilities(study)
    amounts: dict[str, list[tuple[Decimal, Claim]]] = {study.pay.currency: []}
    for wave in waves:
        promised = wave.retention_bonus + wave.base_pay * with_base_pay
        amounts[study.pay.currency].append((promised, cases.gets_wave(wave.day)))
        for name in wave.part_names:
            for award in study.parts[name].largest_awards(study.parts):
                amount, currency = study.pay.convert(award)
                amounts.setdefault(currency, []).append((amount, cases.gets_part(name, wave.day)))
    return Total({currency: Decimal(cases.most(each)) for currency, each in amounts.items()})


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
    first = _most_paid(study, study.waves[:1], with_base_pay=True)
    one_person = _most_paid(study, study.waves, with_base_pay=True)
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
    if len(study.waves[0].groups[0]) > 1 or not all(_consents_first(study, c) for c in study.cells):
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
    yield from _missing_help(study)
    yield from futile_conditions(study)
    yield from gaps_left(study)


def _missing_help(study: StudyFile) -> Iterator[Problem]:
    showing = [(n, alert) for n, alert in enumerate(study.alerts) if alert.show is not False]
    if showing and not study.help.strip():
        yield Problem(("help",), "Write the `help` that participants can open on every page.")
    for index, alert in showing:
        if alert.show and not alert.help(study.parts, study.help):
            yield Problem(("alerts", index, "show"), "Write the help that this alert shows.")


def _consents_first(study: StudyFile, cell: str) -> bool:
    first = next(iter(study.parts_of(study.waves[0], cell).values()), None)
    if not (first and first.gives_consent):
        return False
    return not first.written_when or bool(
        first.written_when.holds(Facts(levels=study.levels(cell)))
    )
