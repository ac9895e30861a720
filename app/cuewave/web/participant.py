"""The first page of a study, and the calls that the runner makes."""

from datetime import UTC, datetime
from urllib.parse import urlencode, urlsplit

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from icalendar import Calendar, Event

from cuewave.conduct.invitations.roster import opt_out
from cuewave.conduct.sessions.devices import describe
from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.enrolment import EntryRequest, enter
from cuewave.conduct.sessions.entrance import open_link
from cuewave.conduct.sessions.messages import (
    Credentials,
    EndingPage,
    EndingReply,
    EnterRequest,
    Save,
    SaveReply,
    Step,
    WithdrawRequest,
)
from cuewave.conduct.sessions.saving import save
from cuewave.conduct.sessions.steps import next_step
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.conduct.studies.lifecycle import current_file
from cuewave.errors import Refusal
from cuewave.parts.consent import Consent
from cuewave.platforms.base import BadLink, Preview, optional_id
from cuewave.platforms.links import tidy_query
from cuewave.store.states import (
    Cohort,
)
from cuewave.study.model import StudyFile
from cuewave.web.context import current_lab
from cuewave.web.messages import read_message, reply
from cuewave.web.prose import for_display

blueprint = Blueprint("participant", __name__)

_LATEST_TIMESTAMP = 2**33


@blueprint.get("/s/<name>")
def landing(name: str) -> ResponseReturnValue:
    lab = current_lab()
    try:
        with lab.db.read() as tx:
            link = open_link(lab, tx, name, tidy_query(request.args))
    except BadLink as problem:
        preview = isinstance(problem, Preview)
        page = render_template(
            "participant/help.html",
            file=current_file(current_lab(), name),
            problem=problem,
            preview=preview,
        )
        return page, 200 if preview else 400
    if link.cohort == Cohort.PILOT and "who" not in request.args:
        # Each click is a new pilot, whose own address a reload comes back to.
        own = urlencode([*request.args.items(), ("who", link.arrival.submission)])
        return redirect(f"{url_for('.landing', name=name)}?{own}")
    wave = link.file.wave(link.wave or 1)
    parts = (link.file.parts[part] for part in (*wave.part_names, *link.file.waves[0].part_names))
    consent = next((part.form() for part in parts if isinstance(part, Consent)), None)
    query = urlencode(list(request.args.items()))
    enter_url = f"{url_for('.enter_study', name=name)}?{query}"
    return render_template(
        "participant/landing.html", link=link, wave=wave, consent=consent, enter_url=enter_url
    )


@blueprint.get("/s/<name>/")
def landing_with_a_slash(name: str) -> ResponseReturnValue:
    """The browser keeps its keys under the page's path, so a study has only one."""
    return redirect(f"{url_for('.landing', name=name)}?{urlencode(list(request.args.items()))}")


@blueprint.post("/s/<name>/enter")
def enter_study(name: str) -> Response:
    sent = read_message(EnterRequest)
    device = describe(sent.device, request.user_agent.string)
    host = urlsplit(current_lab().settings.public_url or request.host_url).hostname or ""
    entry = EntryRequest(name, tidy_query(request.args), device, sent.token, host, sent.browser)
    result = enter(current_lab(), entry)
    return (
        _ending(result, current_file(current_lab(), name))
        if isinstance(result, Ending)
        else reply(result)
    )


@blueprint.post("/play/save")
def save_responses() -> Response:
    return reply(SaveReply(live=save(current_lab(), read_message(Save))))


@blueprint.post("/play/next")
def next_trials() -> Response:
    sent = read_message(Credentials)
    result = next_step(current_lab(), sent.token, sent.tab)
    if isinstance(result, Ending):
        return _ending(result, result.file)
    return reply(Step(trials=for_display(result.trials), consented=result.consented))


@blueprint.post("/play/withdraw")
def withdraw_from_study() -> Response:
    sent = read_message(WithdrawRequest)
    ending = withdraw(current_lab(), sent.token, delete_data=sent.delete_data, reason=sent.reason)
    return _ending(ending, ending.file)


def _ending(ending: Ending, file: StudyFile | None) -> Response:
    html = render_template("participant/ending.html", ending=ending, file=file)
    page = EndingPage(
        name=ending.name, html=html, can_withdraw=ending.can_withdraw, withdrawn=ending.withdrawn
    )
    return reply(EndingReply(ending=page))


@blueprint.route("/s/<name>/stop", methods=["GET", "POST"])
def stop_mail(name: str) -> str:
    """Mail scanners open links, so only the button, or a mail program's own POST, acts."""
    key = optional_id(request.args, "key") or ""
    stopped = opt_out(current_lab(), name, key) if request.method == "POST" else None
    return render_template(
        "participant/stop.html", file=current_file(current_lab(), name), stopped=stopped
    )


@blueprint.get("/s/<name>/visit.ics")
def calendar_file(name: str) -> Response:
    """Made from the times in its address, so that it says nothing of any person."""
    opens, closes = (request.args.get(key, 0, type=int) for key in ("opens", "closes"))
    if not 0 < opens < closes < _LATEST_TIMESTAMP:
        raise Refusal("This calendar link is not whole.")
    file = current_file(current_lab(), name)
    visit = Event()
    visit.add("uid", f"{name}-{opens}@cuewave")
    visit.add("dtstamp", current_lab().clock())
    visit.add("dtstart", datetime.fromtimestamp(opens, UTC))
    visit.add("dtend", datetime.fromtimestamp(closes, UTC))
    visit.add("summary", f"{file.title}: next visit")
    visit.add("description", f"Look for your invitation. Questions: {file.contact}")
    visit.add("transp", "TRANSPARENT")
    calendar = Calendar()
    calendar.add("prodid", "-//cuewave//EN")
    calendar.add("version", "2.0")
    calendar.add_component(visit)
    headers = {"Content-Disposition": "attachment; filename=next-visit.ics"}
    return Response(calendar.to_ical(), mimetype="text/calendar", headers=headers)
