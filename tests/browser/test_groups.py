"""Screening in a real browser, before an experiment that reads the group."""

from tests.browser.own_experiment import Player
from tests.browser.participant import Participant, fill_form
from tests.support.experiments import own_study
from tests.support.studies import prolific_link

SCREENED = """waves = [{ day = 0, base_pay = 2, parts = ["consent", "screen", "task"] }]
groups.adults = { when = { answer = "screen.age", at_least = 18 }, capacity = 1 }
groups.none = { when = { answer = "screen.age", below = 1 } }
parts.task.parameters = { list = "{group}" }
[parts.screen]
type = "form"
title = "A question"
questions = [{ name = "age", label = "Your age?", type = "number" }]
"""
PAGE = b"""<body><script src="cuewave.js"></script><script>
document.body.append(`${cuewave.group} ${new URLSearchParams(location.search).get("list")}`);
window.start = () => cuewave.run(initJsPsych(), []);
</script>"""


def test_the_script_reads_the_group_and_the_next_person_finds_it_full(lab, server, new_context):
    own_study(lab, SCREENED, {"index.html": PAGE})
    first = Player(new_context().new_page(), server)
    first.task.get_by_text("adults adults").wait_for()

    page = new_context().new_page()
    page.goto(server + prolific_link("P2"))
    assert "The study begins with a screening" in page.inner_text("#stage")
    second = Participant(page, {"form": lambda *given: fill_form(*given, {"age": 40})}).begin()
    assert second.finish() == "ineligible"
    ending = page.inner_text(".ending")
    assert "We have no place for you" in ending and "Pay for the time spent" in ending
    assert "adults" not in page.content() and second.errors == []
