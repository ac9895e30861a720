"""A study with a risk item, and people who answer it."""

from cuewave.conduct.studies.lifecycle import create_study, launch_study
from tests.support.studies import prolific_link
from tests.support.visitor import Visitor

RISK = """title = "Mood"
help = "Talk to [someone](https://help.example/any)."
contact = { name = "The test lab", email = "lab@example.org" }

[[waves]]
day = 0
base_pay = 4.00
parts = ["consent", "scale", "about", "debrief"]

[[waves]]
day = 3
base_pay = 4.00
parts = ["about"]

[parts.consent]
type = "consent"
text = "This is a test."

[parts.scale]
type = "questionnaire"
title = "Lately"
options = ["Never", "Sometimes", "Often"]
items = ["Feeling tired", "Feeling low", "Thinking of harm"]
subscales.total = [1, 2, 3]
item_required = { 1 = false, 3 = "ask-again" }
max_missing.total = 1

[parts.about]
type = "form"
title = "About you"
questions = [
  { name = "adult", label = "Adult?", type = "choice", options = ["Yes", "No"], eligible = [1] },
  {name = "safe", label = "Safe?", type = "choice", options = ["Yes", "No"], required="ask-again"},
]

[parts.debrief]
type = "text"
title = "What this was about"
text = "We study mood."

[[alerts]]
name = "harm"
when.any = [{ answer = "scale.3", at_least = 1 }, { answer = "about.safe", is = "No" }]
show = "Please [call now](https://help.example/now)."

[[alerts]]
name = "low"
when = { measure = "scale.total", at_least = 5 }
"""
MAILED = RISK.replace('name = "harm"', 'name = "harm"\nemail = ["nurse@lab.example"]')


def launch(lab, text=RISK):
    create_study(lab, "study", text)
    launch_study(lab, "study")


def send(visitor, trial, answers):
    data = {"duration_ms": 9000.0, "answers": answers, "asked_again": True}
    visitor.save([{"seq": trial["seq"], "tab": visitor.tab, "age_ms": 0, "data": data}])


def answer_scale(client, who="P1", tired=0, low=0, harm=0, link=None):
    """Saves the page, and asks for nothing further."""
    visitor = Visitor(client, link or prolific_link(who)).enter()
    [visitor.page] = visitor.reach("questionnaire")
    given = {"Feeling tired": tired, "Feeling low": low, "Thinking of harm": harm}
    visitor.answers = [given[item] for item in visitor.page["show"]["items"]]
    send(visitor, visitor.page, visitor.answers)
    return visitor


def answer_form(visitor, adult=0, safe=0):
    send(visitor, visitor.next()[0], {"adult": adult, "safe": safe})
    return visitor
