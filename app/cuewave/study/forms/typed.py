"""Numbers and amounts as people type them. What can't be read raises a ValueError that says why."""

import re
from decimal import Decimal
from unicodedata import normalize

from babel.numbers import get_currency_name, get_currency_symbol
from pydantic import TypeAdapter, ValidationError

from cuewave.core.money import Currency
from cuewave.parts.settings import Name

Number = int | Decimal

_PLAIN = re.compile(r"[-+]?(\d{1,15}(\.\d{0,15})?|\.\d{1,15})", re.ASCII)
_THOUSANDS = re.compile(r"(-?[1-9]\d{0,2}([,. '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_AMOUNT = re.compile(r"([^\d.,-]*)([\d.,'’ -]*?)(?:[.,]-)?([^\d.,-]*)")
_RANGE = re.compile(r"(\d{1,4})-(\d{1,4})")
_LONGEST = 60
_NAME = TypeAdapter[str](Name)


def _tidy(typed: str) -> str:
    return normalize("NFKC", typed).replace("−", "-").replace("–", "-").strip()


def _shown(typed: str) -> str:
    return f"“{typed.strip()[:_LONGEST]}”"


def number(typed: str, *, whole: bool = False, share: bool = False, money: bool = False) -> Number:
    """Decimals may follow a point or a comma, and thousands may be set apart."""
    text = _tidy(typed).strip('"')[: _LONGEST + 1]
    if share and text.endswith("%"):
        return Decimal(number(text[:-1])) / 100
    if grouped := _THOUSANDS.fullmatch(text):
        digits, mark, decimals = grouped.groups()
        together = digits.replace(mark, "")
        could_be_decimals = mark in ".," and digits.count(mark) == 1 and not (decimals or whole)
        if not could_be_decimals:
            text = f"{together}.{decimals}" if decimals else together
        elif mark == "," or money:
            fraction = f"{Decimal(digits.replace(',', '.')).normalize():f}"
            # An amount that is typed so again would be refused again.
            fraction += "0" * (money and len(fraction) == len(digits))
            raise ValueError(
                f"{_shown(typed)} could mean {together} or {fraction}. Type one of those."
            )
    if not _PLAIN.fullmatch(text := text.replace(",", ".")):
        example = "an amount, such as 4.50" if money else "a number"
        raise ValueError(f"{_shown(typed)} is not {example}.")
    value = Decimal(text)
    if whole and value != int(value):
        raise ValueError(f"This must be a whole number, and {_shown(typed)} is not.")
    return int(value) if whole or "." not in text.rstrip(".") else value


def symbol(currency: Currency) -> str:
    return get_currency_symbol(currency, "en")


def amount(typed: str, currency: Currency) -> Number:
    """Another currency's sign is refused: its amount would be paid in this one."""
    found = _AMOUNT.fullmatch(_tidy(typed)[:_LONGEST])
    if not (found and found[2].strip()):
        raise ValueError(f"{_shown(typed)} is not an amount, such as 4.50.")
    sign = symbol(currency).upper()
    word = get_currency_name(currency, locale="en").split()[-1].upper()
    own = {"", currency, sign, sign[-1], currency[:2] + sign[-1], word, f"{word}S"}
    if {found[1].strip().upper(), found[3].strip().upper()} - own:
        raise ValueError(
            f"This amount is in {currency}, and {_shown(typed)} seems not to be. Type it in "
            f"{currency}, such as 4.50, or change the currency first."
        )
    return number(found[2], money=True)


def numbers(typed: str, *, whole: bool, ends_only: bool = False) -> list[Number]:
    """Such as "1, 2, 5-7", or "0 0,5 1". With `ends_only`, 5-7 is just 5 and 7."""
    dash = ";" if ends_only else "-"
    text = re.sub(r"(?<=\d)(?:-| - | to )(?=\d)", dash, " ".join(_tidy(typed).strip("[]").split()))
    commas_part = whole or not re.search("[; ]", text)
    found: list[Number] = []
    for word in filter(None, re.split("[,; ]" if commas_part else ",? |;|,$", text)):
        if whole and (span := _RANGE.fullmatch(word)) and int(span[1]) < int(span[2]):
            found += range(int(span[1]), int(span[2]) + 1)
        else:
            found.append(number(word, whole=whole))
        if len(found) > 10_000:
            raise ValueError("These are over 10,000 numbers, which is more than any setting takes.")
    return found


def loose(typed: str) -> bool | Number | str:
    """For a setting that takes any kind of value. Quotes keep "1" or "true" as text."""
    text = typed.strip()
    if quoted := re.fullmatch('["“](.*)["”]', text):
        return quoted[1]
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    return number(text) if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?", text) else text


def name(typed: str) -> str:
    """Names go into links and column headings, so "High worry" becomes high-worry."""
    try:
        return _NAME.validate_python("-".join(typed.lower().split()))
    except ValidationError:
        raise ValueError(
            f"{_shown(typed)} can't be a name. Use up to 40 letters from a to z, digits, - and _."
        ) from None


def as_typed(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value:f}"
    return "" if value is None else str(value)


def with_commas(values: object) -> str:
    return ", ".join(map(as_typed, values if isinstance(values, list) else [values]))
