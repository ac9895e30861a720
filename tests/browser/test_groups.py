"""Screening in a real browser, before an experiment that reads the group."""

from tests.browser.own_experiment import Player
from tests.support.experiments import own_study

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


def test_the_script_reads_the_group(lab, server, page):
    own_study(lab, SCREENED, {"index.html": PAGE})
    Player(page, server).task.get_by_text("adults adults").wait_for()
