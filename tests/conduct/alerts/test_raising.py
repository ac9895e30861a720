"""An alert does not wait for the session, and help comes before any ending."""

import pytest
from sqlalchemy import event

from cuewave.conduct.studies.lifecycle import create_study, launch_study, push_study
from cuewave.errors import Refusal
from cuewave.store.waiting import Unavailable
from tests.conduct.alerts.studies import RISK, answer_form, answer_scale, launch, send
from tests.support.amendments import amend
from tests.support.studies import exported, prolific_link
from tests.support.visitor import Visitor

CALL = "https://help.example/now"


def raised(lab, **selection):
    return exported(lab, "alerts", **selection)[["alert", "day"]].values.tolist()


def test_the_save_raises_it_once_from_an_answer_or_a_prorated_score(lab, client):
    launch(lab)
    answer_scale(client, "P0", low=2, harm=None)
    assert raised(lab) == []
    # Two answers that sum to 4 make a total of 6.
    visitor = answer_scale(client, tired=None, low=2, harm=2)
    assert raised(lab) == [["harm", 0], ["low", 0]]
    send(visitor, visitor.page, visitor.answers)
    answer_form(visitor, safe=1).finish()
    assert raised(lab) == [["harm", 0], ["low", 0]]


def test_the_page_says_which_options_call_for_help_and_the_next_step_brings_the_rest(lab, client):
    launch(lab)
    visitor = answer_scale(client, tired=2, low=2, harm=1)
    [offer], items = visitor.page["show"]["help"], visitor.page["show"]["items"]
    assert (items[offer["question"]], offer["options"]) == ("Thinking of harm", [1, 2])
    assert CALL in offer["text_html"]
    push_study(lab, "study", RISK.replace("/any", "/corrected"))
    step = visitor.post("/play/next", visitor.credentials)
    assert [each["alert"] for each in step["help"]] == ["harm", "low"]
    assert "/corrected" in step["help"][1]["text_html"]


@pytest.mark.parametrize("ending", ["finished", "ineligible", "withdrawn"])
def test_help_heads_the_ending(lab, client, ending):
    launch(lab)
    visitor = answer_form(answer_scale(client), adult=int(ending == "ineligible"), safe=1)
    html = (visitor.withdraw(True) if ending == "withdrawn" else visitor.finish()).ending["html"]
    assert html.index(CALL) < html.index(f'data-ending="{ending}"')
    assert ("notice is kept" in html) == (ending == "withdrawn")


def test_a_later_visit_raises_it_only_by_an_answer_of_its_own(lab, client, clock):
    launch(lab)
    for who in ("P1", "P2"):
        answer_form(answer_scale(client, who, harm=1)).finish()
    clock.advance(days=3)
    for who, safe in (("P1", 0), ("P2", 1)):
        answer_form(Visitor(client, prolific_link(who, 3)).enter(), safe=safe).finish()
    assert raised(lab, day=3) == [["harm", 3]]


def test_a_page_that_no_alert_reads_costs_no_further_statement(lab, client):
    def statements(name, text):
        create_study(lab, name, text)
        launch_study(lab, name)
        visitor, seen = Visitor(client, prolific_link(study=name)).enter(), []
        response = visitor.answer(visitor.next()[0])

        def note(*arguments):
            seen.append(arguments[2])

        event.listen(lab.db.engine, "before_cursor_execute", note)
        visitor.save([response])
        event.remove(lab.db.engine, "before_cursor_execute", note)
        return [each for each in seen if not each.startswith("UPDATE sessions")]

    assert statements("with", RISK) == statements("without", RISK.partition("[[alerts]]")[0]) != []


def test_the_help_is_on_the_first_page_and_on_those_of_errors(lab, client, monkeypatch):
    launch(lab)
    assert "help.example/any" in client.get(prolific_link()).text
    assert "help.example/any" in client.get("/s/study").text

    def away(*_):
        raise Unavailable("away")

    monkeypatch.setattr(type(lab.db), "read", away)
    reply = client.get(prolific_link())
    assert (reply.status_code, "help.example/any" in reply.text) == (503, True)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('name = "low"', 'name = "harm"', "another alert has this name"),
        ('name = "low"', 'name = "low"\nshow = "debreif"', "not a text part"),
        ('name = "low"', 'name = "low"\nemail = ["a@b.org, c@d.org"]', "one e-mail address"),
        ("help = ", "description = ", "Write the `help`"),
    ],
)
def test_an_alert_that_could_not_work_is_refused(lab, old, new, said):
    with pytest.raises(Refusal, match=said):
        launch(lab, RISK.replace(old, new))


def test_an_amendment_adds_an_alert_for_later_sessions_and_takes_none_away(lab, client):
    launch(lab)
    under_way = Visitor(client, prolific_link("P1")).enter()
    tired = '\n[[alerts]]\nname = "tired"\nwhen = { answer = "scale.1", at_least = 2 }\n'
    amend(lab, add=tired)
    [page] = under_way.reach("questionnaire")
    send(under_way, page, [2 * (item == "Feeling tired") for item in page["show"]["items"]])
    assert raised(lab) == []
    answer_scale(client, "P2", tired=2)
    assert raised(lab) == [["tired", 0]]
    for change in ((tired, ""), ('"scale.1", at_least = 2', '"scale.1", at_least = 1')):
        with pytest.raises(Refusal, match="Even an amendment can't"):
            amend(lab, change)
