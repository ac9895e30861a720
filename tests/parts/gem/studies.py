"""Gem studies for tests that run the real session code."""

from tests.support.studies import prolific_link
from tests.support.visitor import Visitor


def gem_study(gem="", more=""):
    """The preset, with what a launch needs. `more` goes at the top of the file."""
    return f"""based_on = "gem"
{more}
[pay]
exchange_rates = {{ EUR = 0.85 }}

[parts.gem]
lottery_chance = "100%"
{gem}
"""


def waves(**parts_by_day):
    """From `day3=[...]` and the like. Each wave begins with consent."""
    return "".join(
        f"[[waves]]\nday = {day[3:]}\nbase_pay = 4.50\nparts = {['consent', *parts]}\n"
        for day, parts in parts_by_day.items()
    )


def take_part(client, pid="P1", day=0, **by_part):
    """Plays a session as a simulated person would. For a part named in `by_part`, that function of
    the trial's kind and parameters may return a response to give instead."""
    visitor = Visitor(client, prolific_link(pid, day))
    usual = visitor.actor
    answer = usual.answer
    usual.answer = lambda trial: (
        by_part.get(trial["part"], lambda *_: None)(trial["kind"], trial["show"]) or answer(trial)
    )
    return visitor.finish()


def choosing(choose):
    """`choose` takes the amount offered today, and returns 1 to wait."""

    def answer(kind, show):
        if kind != "money-choice":
            return None
        choice = int(choose(show["options"][0]["amount"]))
        return {"choice": choice, "rt_ms": 2000, "duration_ms": 2250}

    return answer


def indifferent_at(amount):
    return choosing(lambda today: today < amount)
