"""Taking simulated people through a study, and discarding an out-of-date rehearsal."""

from functools import partial
from typing import Annotated

from flask import g, render_template, url_for
from werkzeug import Response

from cuewave.conduct.lab import Lab
from cuewave.conduct.simulation import claims
from cuewave.conduct.simulation.people import MAX_SIMULATED, book, play_booked, unplayed_parts
from cuewave.conduct.simulation.rehearsals import ENDED_EARLY, discard_outdated, rehearsal_warning
from cuewave.errors import Refusal
from cuewave.web.admin.fields import between, otherwise
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, viewing
from cuewave.web.child_process import in_background, in_child_process

MOST_AT_ONCE = 3
"""Each is a process that keeps a core busy."""
_SEED = 1
People = Annotated[int, between(1, MAX_SIMULATED), otherwise("Give a whole number of people.")]

blueprint.add_app_template_global(rehearsal_warning)
blueprint.add_app_template_global(unplayed_parts)
blueprint.add_app_template_global(claims.progress_of, "rehearsal_progress")
blueprint.add_app_template_test(lambda warning: warning == ENDED_EARLY, "only_ended_early")


@blueprint.app_template_global()
def most_rehearsed() -> int:
    return MAX_SIMULATED


@blueprint.post("/studies/<name>/rehearse")
def rehearse(name: str, *, people: People) -> Response:
    if claims.others_running(g.lab, name) >= MOST_AT_ONCE:
        raise Refusal(
            f"The server is running {MOST_AT_ONCE} rehearsals, which is its limit. Try again when "
            "one of them is over."
        )
    ours = book(g.lab, name, people, _SEED)
    work = partial(_play, study_id=ours.study.id, key=ours.key, people=people)
    in_background(work, g.lab, is_alive=ours.is_live, when_over=ours.give_up)
    return _back_to_the_card(name)


def _play(lab: Lab, *, study_id: int, key: str, people: int) -> None:
    play_booked(claims.handed_over(lab, study_id, key), people, _SEED)


@blueprint.get("/studies/<name>/rehearsal-progress")
def show_rehearsal_progress(name: str) -> str:
    with viewing(name, "rehearsal") as view:
        study, progress = view.study, claims.progress_of(g.lab, view.study)
    return render_template("admin/rehearsal_progress.html", study=study, progress=progress)


@blueprint.post("/studies/<name>/stop-rehearsal")
def stop_rehearsal(name: str) -> Response:
    claims.ask_to_stop(g.lab, name)
    return _back_to_the_card(name)


def _back_to_the_card(name: str) -> Response:
    return back(to=url_for(".setup", name=name, _anchor="rehearse"))


@blueprint.post("/studies/<name>/discard-rehearsal")
def discard_rehearsal(name: str) -> Response:
    in_child_process(discard_outdated, g.lab, name=name)
    return back("The simulated people and the out-of-date pilots are gone.")
