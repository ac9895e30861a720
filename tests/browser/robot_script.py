"""Shows chosen trials with the real browser code, for tests that need no study behind them."""

from tests.browser.browsers import ROOT
from tests.browser.participant import Participant
from tests.browser.robot_player import play_robot

TIMING = {"belt": 1000, "still": 350, "fade": 150, "window": 1300, "feedback": 1200}

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Robots</title>
<link rel="stylesheet" href="runner.css"><script src="runner.js" defer></script>
<link rel="stylesheet" href="robot.css" data-task><link rel="stylesheet" href="gem.css" data-task>
<script type="module" src="robot.js" data-task></script>
<script type="module" src="gem.js" data-task></script>
<body class="participant" data-enter-url="enter" data-save-url="save" data-next-url="next">
<main id="stage" tabindex="-1"><button id="begin" disabled>Begin</button></main>"""
_ENDING = {
    "name": "done",
    "html": "<h1 class='ending' data-ending='done'>Done</h1>",
    "can_withdraw": False,
}


def robot(**changes):
    show = {
        "symbol": "set1-A",
        "light": "blue",
        "domain": "win",
        "go_points": 10,
        "nogo_points": 1,
        "timing": TIMING,
        "caption": None,
        "first": False,
    }
    return {"kind": "robot", "show": show | changes}


def figure_page(figure):
    page = {"title": "", "text": "", "figure": figure}
    return {"kind": "pages", "show": {"pages": [page], "button": "Continue"}}


def begin_script(page, trials):
    """Issues the trials as one step, and returns the participant who has just clicked Begin."""
    issued = [
        trial | {"seq": seq, "part": "robot", "progress": seq / len(trials)}
        for seq, trial in enumerate(trials)
    ]
    steps = iter([{"trials": issued, "consented": True}])
    replies = {
        "enter": lambda: {"token": "token", "tab": 1},
        "save": lambda: {"live": True},
        "next": lambda: next(steps, {"ending": _ENDING}),
    }

    def serve(route):
        name = route.request.url.rpartition("/")[2]
        if name in replies:
            route.fulfill(json=replies[name]())
        elif name:
            route.fulfill(path=ROOT / "static" / "dist" / name)
        else:
            policy = {"Content-Security-Policy": "default-src 'self'"}
            route.fulfill(body=_PAGE, content_type="text/html", headers=policy)

    page.route("http://robots.test/**", serve)
    return Participant(page, {"robot": play_robot}).begin("http://robots.test/")


def responses(participant):
    """Plays what is left, and returns the response saved for each trial."""
    participant.finish()
    assert participant.errors == []
    return [data for _, data in sorted(participant.acknowledged.items())]
