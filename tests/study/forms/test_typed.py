from decimal import Decimal

import pytest

from cuewave.study.forms import typed


@pytest.mark.parametrize(
    ("text", "currency", "meant"),
    [
        *((each, "USD", "5") for each in ("$5.00", "5,00", "$ 5", "US$5", "5 usd", "５", "5.")),
        ("2 dollars", "USD", "2"),
        ("€ 5,-", "EUR", "5"),
        ("4,5 €", "EUR", "4.5"),
        ("£.75", "GBP", "0.75"),
        ("$7", "CAD", "7"),
        ("1.500,25", "EUR", "1500.25"),
        ("$1,500.25", "USD", "1500.25"),
        ("1\N{NARROW NO-BREAK SPACE}500", "JPY", "1500"),
    ],
)
def test_an_amount_is_read_as_it_was_meant(text, currency, meant):
    assert typed.amount(text, currency) == Decimal(meant)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        *((each, "could mean 1500 or 1.5") for each in ("1,500", "$1.500")),
        ("5.555", "could mean 5555 or 5.5550"),
        *((each, "is in USD") for each in ("£5", "5 EUR", "50c", "5k")),
        *((each, "not an amount") for each in ("five", "5-6", "4.4.0", "nan", "1e3", "9" * 99)),
    ],
)
def test_an_amount_that_could_be_misread_is_refused(text, why):
    with pytest.raises(ValueError, match=why):
        typed.amount(text, "USD")


def test_numbers_shares_and_lists():
    assert typed.number("1,000", whole=True) == 1000
    assert typed.number("0,125") == Decimal("0.125")
    assert typed.number("55 %", share=True) == Decimal("0.55")
    assert typed.numbers("1,2, 5 – 7;9", whole=True) == [1, 2, 5, 6, 7, 9]
    for text in ("0, 0.5, 1", "0 0,5 1", "0;0,5;1", "0,0.5,1"):
        assert typed.numbers(text, whole=False) == [0, Decimal("0.5"), 1]
    for text, how in (("2.5", {"whole": True}), ("55%", {}), ("1,500", {})):
        with pytest.raises(ValueError, match=text):
            typed.number(text, **how)
