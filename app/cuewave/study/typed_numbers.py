"""Numbers as people type them, and how a study file wants them. These are only ever suggested."""

import re
from decimal import Decimal
from typing import NamedTuple

_MONEY = r"[A-Z]{0,2}[$£€¥₹]|[A-Z]{3}\b"
_TYPED = re.compile(
    rf"(?P<before>{_MONEY})?\s?(?P<sign>[-−–])?(?P<digits>[.,]?\d[\d.,]*+)\s?"
    rf"(?:(?P<after>{_MONEY}|(?i:dollars?|pounds?|euros?))|(?P<percent>%)|(?P<unit>[^\W\d_]+))?"
)


class Number(NamedTuple):
    why: str
    written: str
    """Two, with "or" between, if it could mean either."""


def as_a_number(typed: str) -> Number | None:
    if not (found := _TYPED.fullmatch(typed.strip()[:60])):
        return None
    digits, reasons = found["digits"], []
    if found["before"] or found["after"]:
        reasons.append("An amount has no currency sign, as the study names its currency once.")
    if found["unit"]:
        reasons.append("A number goes without its unit, which the key decides.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        readings = [digits.replace(",", ""), digits.replace(",", ".")]
        reasons.append("A comma in a number is ambiguous.")
    elif re.fullmatch(r"\d*[.,]?\d*", digits):
        readings = [digits.replace(",", ".")]
        reasons += ["Decimals take a point, not a comma."] * ("," in digits)
    else:
        return None
    numbers = [Decimal(each) * (-1 if found["sign"] else 1) for each in readings]
    if found["percent"]:
        numbers = [each / 100 for each in numbers]
        reasons.append("A share is a number from 0 to 1.")
    why = " ".join(reasons) or "A number has no spare 0 in front, and digits around its point."
    if not reasons and found["sign"] and found["sign"] != "-":
        why = "A minus is a plain hyphen."
    return Number(why, " or ".join(f"{each:f}" for each in numbers))
