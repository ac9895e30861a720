"""Amounts, numbers, times and lists as a participant reads them. Whatever is stored, or shown to a
researcher, is formatted elsewhere."""

from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal

from babel.dates import format_date, format_time, get_datetime_format
from babel.lists import format_list
from babel.numbers import format_decimal, format_percent

from cuewave.core.language import spoken
from cuewave.core.money import format_amount


def money(amount: Decimal, currency: str, *, short: bool = False) -> str:
    return format_amount(amount, currency, short=short, locale=spoken().locale)


def number(value: float | Decimal) -> str:
    return format_decimal(value, locale=spoken().locale)


def percent(share: float) -> str:
    """To three digits."""
    rounded = Decimal(f"{share:.3g}")
    return format_percent(rounded, locale=spoken().locale, decimal_quantization=False)


def moment(when: datetime, *, weekday: bool = False) -> str:
    """In UTC. The runner shows a `<time>` in the person's own zone."""
    when, locale = when.astimezone(UTC), spoken().locale
    if spoken().is_english:
        return f"{when:%A} " * weekday + f"{when.day} {when:%B %Y, %H:%M} UTC"
    day = format_date(when, "full" if weekday else "long", locale)
    time = f"{format_time(when, 'short', UTC, locale)} UTC"
    pattern = str(get_datetime_format("medium", locale)).replace("'", "")
    return pattern.replace("{0}", time).replace("{1}", day)


def listed(items: Iterable[object]) -> str:
    """Such as "3, 14 and 28"."""
    locale = "en_GB" if spoken().is_english else spoken().locale
    return format_list([str(item) for item in items], locale=locale)
