"""Amounts: decimals in the study file, integer minor units in the ledger."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from babel import Locale
from babel.numbers import format_currency, get_currency_precision, is_currency
from pydantic import AfterValidator, BeforeValidator, Field


def to_minor(amount: Decimal, currency: str) -> int:
    """Round to the nearest minor unit, halves upwards."""
    return int(amount.scaleb(get_currency_precision(currency)).quantize(Decimal(1), ROUND_HALF_UP))


def from_minor(minor: int, currency: str) -> Decimal:
    return Decimal(minor).scaleb(-get_currency_precision(currency))


def format_amount(
    amount: Decimal, currency: str, *, short: bool = False, locale: Locale | str = "en"
) -> str:
    """`short` leaves the decimals off a whole amount: €28 for €28.00."""
    if short and amount == amount.to_integral_value():
        whole = Locale.parse(locale).currency_formats["standard"].pattern.replace(".00", "")
        return format_currency(amount, currency, whole, locale=locale, currency_digits=False)
    return format_currency(amount, currency, locale=locale)


def format_minor(minor: int, currency: str) -> str:
    return format_amount(from_minor(minor, currency), currency)


@dataclass(frozen=True)
class Total:
    """A sum that keeps its currencies apart."""

    amounts: Mapping[str, Decimal]

    @staticmethod
    def of(amount: Decimal, currency: str) -> "Total":
        return Total({currency: amount})

    def __add__(self, other: "Total") -> "Total":
        both = dict(self.amounts)
        for currency, amount in other.amounts.items():
            both[currency] = both.get(currency, 0) + amount
        return Total(both)

    def __mul__(self, times: int) -> "Total":
        return Total({currency: amount * times for currency, amount in self.amounts.items()})

    def __str__(self) -> str:
        shown = [each for each in self.amounts.items() if each[1]] or [*self.amounts.items()][:1]
        return " + ".join(format_amount(amount, currency) for currency, amount in shown)


def _known_currency(typed: str) -> str:
    if not is_currency(code := typed.strip().upper()):
        raise ValueError(f'"{typed}" is not a currency; use a code such as "USD", "GBP" or "EUR"')
    return code


def _refuse_comma(value: object) -> object:
    if isinstance(value, str) and "," in value:
        raise ValueError(f'"{value}" is ambiguous; write amounts with a point, such as 1.50')
    return value


Currency = Annotated[str, AfterValidator(_known_currency)]
Amount = Annotated[Decimal, Field(ge=0, le=10**9, decimal_places=2), BeforeValidator(_refuse_comma)]
