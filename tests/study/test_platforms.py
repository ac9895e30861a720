import pytest

from cuewave.conduct.studies.lifecycle import create_study, launch_study, push_study
from cuewave.study.parsing import parse_study
from cuewave.study.starters import preset_names, preset_text
from tests.support.studies import prolific_link

NAMED = 'recruitment = { platforms = ["prolific"] }\n'
STUDY = f"""title = "Order"
contact = {{ name = "The test lab", email = "lab@example.org" }}
{NAMED}waves = [{{ day = 0, base_pay = 1.00, parts = ["consent"] }}]
parts.consent = {{ type = "consent", text = "This is a test." }}
"""
MTURK = "/s/study?workerId=W1&assignmentId=A1&hitId=H1&turkSubmitTo=https://www.mturk.com"


@pytest.mark.parametrize("preset", preset_names())
def test_no_preset_accepts_mturks_unsigned_links(preset):
    assert parse_study(preset_text(preset)).recruitment.platforms == ["prolific"]


@pytest.mark.parametrize(
    "instead", ["", "recruitment = { capacity = 5 }\n", "recruitment.capacity = 5\n"]
)
def test_a_file_that_names_no_platform_does_not_let_mturk_in(lab, client, instead):
    text = STUDY.replace(NAMED, instead)
    create_study(lab, "study", preset_text("robot-modified"))
    push_study(lab, "study", text)
    launch_study(lab, "study")
    assert push_study(lab, "study", text) == 2
    assert client.get(prolific_link()).status_code == 200
    assert client.get(MTURK).status_code == 400


def test_a_stored_study_that_names_none_keeps_accepting_mturk(lab, client):
    text = STUDY.replace(NAMED, "")
    create_study(lab, "study", text)
    push_study(lab, "study", text.replace("Order", "Another title"))
    assert client.get(MTURK).status_code == 200


def test_a_currency_may_be_typed_in_lower_case():
    pay = parse_study(f'{STUDY}[pay]\ncurrency = "usd"\nexchange_rates.eur = 1').pay
    assert (pay.currency, pay.exchange_rates) == ("USD", {"EUR": 1})
