"""Taking simulated people through a study, and discarding an out-of-date rehearsal."""

from typing import Annotated

from flask import g, url_for
from werkzeug import Response

from cuewave.conduct.simulation.people import simulate, unplayed_parts
from cuewave.conduct.simulation.rehearsals import discard_outdated, rehearsal_warning
from cuewave.core.words import count_of
from cuewave.web.admin.fields import between, otherwise
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back
from cuewave.web.child_process import in_child_process

MOST_REHEARSED = 100
People = Annotated[int, between(1, MOST_REHEARSED), otherwise("Give a whole number of people.")]

blueprint.add_app_template_global(rehearsal_warning)
blueprint.add_app_template_global(unplayed_parts)


@blueprint.app_template_global()
def most_rehearsed() -> int:
    return MOST_REHEARSED


@blueprint.post("/studies/<name>/rehearse")
def rehearse(name: str, *, people: People) -> Response:
    in_child_process(simulate, g.lab, name=name, participants=people, seed=1)
    who = count_of(people, "simulated person has", "simulated people have")
    return back(f"{who} been through the study.", url_for(".overview", name=name, data="rehearsal"))


@blueprint.post("/studies/<name>/discard-rehearsal")
def discard_rehearsal(name: str) -> Response:
    in_child_process(discard_outdated, g.lab, name=name)
    return back("The simulated people and the out-of-date pilots are gone.")
