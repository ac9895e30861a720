"""The first page of a study, and the calls that the runner makes."""

from contextlib import ExitStack
from datetime import UTC, datetime
from urllib.parse import urlencode, urlsplit

from flask import Blueprint, Response, g, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from icalendar import Calendar, Event

from cuewave.conduct.invitations.roster import opt_out
from cuewave.conduct.sessions import messages
from cuewave.conduct.sessions.devices import describe
from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.enrolment import EntryRequest, enter
from cuewave.conduct.sessions.entrance import open_link
from cuewave.conduct.sessions.saving import save
from cuewave.conduct.sessions.steps import next_step
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.conduct.studies.lifecycle import current_file
from cuewave.core.language import _, speaking
from cuewave.errors import Refusal, TaskMissing
from cuewave.parts.consent import Consent
from cuewave.platforms.base import BadLink, Preview, optional_id
from cuewave.platforms.links import tidy_query
from cuewave.store.states import Cohort
from cuewave.study.model import StudyFile
from cuewave.web.context import current_lab
from cuewave.web.help import study_help
from cuewave.web.language import add_to_templates, language_of_request
from cuewave.web.messages import compressed, read_message, reply
from cuewave.web.prose import step_for_display

blueprint = Blueprint("participant", __name__)
blueprint.add_app_template_global(study_help)
blueprint.record_once(lambda setup: add_to_templates(setup.app.jinja_env))

SAVE_PATH = "/play/save"
_LATEST_TIMESTAMP = 2**33


@blueprint.before_request
def _speak() -> None:
    """A session's calls go without, as they know their study once they have read the session."""
    if request.view_args:
        g.speech = ExitStack()
        g.speech.enter_context(speaking(language_of_request()))


@blueprint.teardown_request
def _stop_speaking(error: BaseException | None) -> None:
    if speech := g.pop("speech", None):
        speech.close()


@blueprint.get("/s/<name>")
def landing(name: str) -> ResponseReturnValue:
    lab = current_lab()
    try:
        with lab.db.read() as tx:
            link = open_link(lab, tx, name, tidy_query(request.args))
    except TaskMissing:
        # For the error's page.
        study_help(current_file(lab, name))
        raise
    except BadLink as problem:
        file, preview = current_file(lab, name), isinstance(problem, Preview)
        page = render_template("participant/help.html", file=file, problem=problem, preview=preview)
        return page, 200 if preview else 400
    if link.cohort == Cohort.PILOT and "who" not in request.args:
        # Each click is a new pilot, whose own address a reload comes back to.
        return redirect(_with_query(".landing", name, who=link.arrival.submission))
    wave = link.file.wave(link.wave or 1)
    parts = (link.file.parts[part] for part in (*wave.part_names, *link.file.waves[0].part_names))
    consent = next((part.form() for part in parts if isinstance(part, Consent)), None)
    enter_url = _with_query(".enter_study", name)
    page = render_template(
        "participant/landing.html", link=link, wave=wave, consent=consent, enter_url=enter_url
    )
    return compressed(make_response(page))


@blueprint.get("/s/<name>/")
def landing_with_a_slash(name: str) -> ResponseReturnValue:
    """The browser keeps its keys under the page's path, so a study has only one."""
    return redirect(_with_query(".landing", name))


def _with_query(endpoint: str, name: str, **more: str | None) -> str:
    return f"{url_for(endpoint, name=name)}?{urlencode(request.args.to_dict() | more)}"


@blueprint.post("/s/<name>/enter")
def enter_study(name: str) -> Response:
    sent = read_message(messages.EnterRequest)
    device = describe(sent.device, request.user_agent.string, sent.touch_points)
    host = urlsplit(current_lab().settings.public_url or request.host_url).hostname or ""
    entry = EntryRequest(name, tidy_query(request.args), device, sent.token, host, sent.browser)
    result = enter(current_lab(), entry)
    if isinstance(result, Ending):
        return _ending(result, current_file(current_lab(), name))
    return reply(result)


@blueprint.post(SAVE_PATH)
def save_responses() -> Response:
    return saved(save(current_lab(), read_message(messages.Save)))


def saved(live: bool) -> Response:
    return reply(messages.SaveReply(live=live))


@blueprint.post("/play/next")
def next_trials() -> Response:
    sent = read_message(messages.Credentials)
    result = next_step(current_lab(), sent.token, sent.tab)
    if isinstance(result, Ending):
        return _ending(result, result.file)
    return reply(step_for_display(result))


@blueprint.post("/play/withdraw")
def withdraw_from_study() -> Response:
    sent = read_message(messages.WithdrawRequest)
    ending = withdraw(current_lab(), sent.token, delete_data=sent.delete_data, reason=sent.reason)
    return _ending(ending, ending.file)


def _ending(ending: Ending, file: StudyFile | None) -> Response:
    with speaking(file.speech if file else language_of_request()):
        templates = ("participant/help_now.html", "participant/ending.html")
        html = "".join(render_template(each, ending=ending, file=file) for each in templates)
    page = messages.EndingPage(
        name=ending.name, html=html, can_withdraw=ending.can_withdraw, withdrawn=ending.withdrawn
    )
    return reply(messages.EndingReply(ending=page))


@blueprint.route("/s/<name>/stop", methods=["GET", "POST"])
def stop_mail(name: str) -> str:
    """Mail scanners open links, so only the button, or a mail program's own POST, acts."""
    key = optional_id(request.args, "key") or ""
    stopped = opt_out(current_lab(), name, key) if request.method == "POST" else None
    file = current_file(current_lab(), name)
    return render_template("participant/stop.html", file=file, stopped=stopped)


@blueprint.get("/s/<name>/visit.ics")
def calendar_file(name: str) -> Response:
    """Made from the times in its address, so that it says nothing of any person."""
    opens, closes = (request.args.get(key, 0, type=int) for key in ("opens", "closes"))
    if not 0 < opens < closes < _LATEST_TIMESTAMP:
        raise Refusal(_("This calendar link is not whole."))
    file = current_file(current_lab(), name)
    event = Event()
    event.add("uid", f"{name}-{opens}@cuewave")
    event.add("dtstamp", current_lab().clock())
    event.add("dtstart", datetime.fromtimestamp(opens, UTC))
    event.add("dtend", datetime.fromtimestamp(closes, UTC))
    event.add("summary", _("{title}: next visit", title=_(file.title)))
    event.add(
        "description", _("Look for your invitation. Questions: {contact}", contact=file.contact)
    )
    event.add("transp", "TRANSPARENT")
    calendar = Calendar()
    calendar.add("prodid", "-//cuewave//EN")
    calendar.add("version", "2.0")
    calendar.add_component(event)
    headers = {"Content-Disposition": "attachment; filename=next-visit.ics"}
    return Response(calendar.to_ical(), mimetype="text/calendar", headers=headers)
