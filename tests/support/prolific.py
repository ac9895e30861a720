"""A stand-in for Prolific's API on loopback, with the traps of the real one: a repeated payment
pays again, bonus amounts are in whole units, lists come in pages of 20, and money moves late."""

import html
import json
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.support.prolific_description import published_description

TOKEN, WORKSPACE, RESEARCHER = "a-made-up-token", "workspace1", "researcher1"
FIRST_PROJECT = "elsewhere1"
"""The account's first project, which is in another workspace."""
PAGE = 20
DELAY = timedelta(minutes=5)
FEES = 0.4

DROP = "does it, then drops the connection"
HANG = "does it, then says nothing"
LATE_504 = "does it, then answers 504"
LOSE = "drops the connection without doing it"
STALL = "says nothing, and does nothing"
AFTER_ACTING = (HANG, DROP, LATE_504)

_NEEDED_FOR_A_STUDY = {
    *("name", "description", "external_study_url", "prolific_id_option", "reward"),
    *("total_available_places", "estimated_completion_time", "completion_codes"),
}
_PLACES = "total_available_places"
_ENDED = ("AWAITING REVIEW", "COMPLETED")
_TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "STOP"): "COMPLETED",
}
# Some calls wrap their errors in {"error": ...}, and those with these endings do not.
_BARE_ERRORS = ("/studies/", "/messages/", "/submissions/", "/bulk-approve/", "-calculator/")


@dataclass(frozen=True)
class Refuse:
    """A fault: does nothing, and answers with this error."""

    status: int
    detail: object = "As the test asked"


@dataclass(frozen=True)
class Reply:
    """A fault: does nothing, and answers 200 with this JSON."""

    content: object


@dataclass
class Submitted:
    id: str
    study: str
    person: str
    status: str
    code: str | None
    bonuses: list = field(default_factory=list)


class _Error(Exception):
    pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.prolific.answer(self, json.loads(body or "{}"))
        if reply in (HANG, STALL):
            self.server.prolific.hanging.release()
            with suppress(OSError):
                self.connection.recv(1)
        if isinstance(reply, str):
            self.close_connection = True
            return
        status, content = reply
        content = b"" if status == 204 else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *arguments):
        pass


class FakeProlific:
    def __init__(self, clock):
        self.clock, self.currency, self.signing_keys = clock, "USD", []
        self.studies, self.groups, self.submissions = {}, {}, {}
        self.messages, self.calls = [], []
        self.strangers = set()
        """IDs that belong to no account."""
        self.failing = set()
        """People whose approvals and bonuses are accepted, and then never made."""
        self.projects = {FIRST_PROJECT: {"title": "First", "workspace": "another"}}
        self.group_names, self.received = {}, []
        self.balance, self.has_screen_outs = 10**7, True
        self.on_call = lambda method, path: None
        self.hanging = threading.Semaphore(0)
        self.violations, self._description = [], published_description()
        self._prepared, self._later, self._faults = {}, [], defaultdict(list)
        self._paid = Counter()
        self._numbers, self._lock = count(1), threading.RLock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.prolific = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, "Against Prolific's description:\n" + "\n".join(self.violations)

    def fail(self, path_end, *faults, method=None):
        """The next calls to such a path each meet one: a status, a `Refuse`, a `Reply`, one of the
        faults named above, or None to go through."""
        self._faults[method, path_end] += faults

    def will_hang(self, method, path):
        with self._lock:
            return self._faults_of(method, path)[0] in (HANG, STALL)

    def _faults_of(self, method, path):
        for (only, end), queue in self._faults.items():
            if queue and path.endswith(end) and only in (None, method):
                return queue
        return [None]

    def study(self, day):
        return self.studies[self.study_id(day)]

    def study_id(self, day):
        return next(k for k, s in self.studies.items() if f"day={day}&" in s["external_study_url"])

    def allow_list(self, day):
        (allowed,) = self.studies[self.study_id(day)]["filters"]
        return set(self.groups[allowed["selected_values"][0]])

    def submit(self, person, day=0, status="AWAITING REVIEW", code=None):
        """The screen-out code pays at once. The study halts when its slots or places run out."""
        number, study = self.study_id(day), self.study(day)
        code = code or study["completion_codes"][0]["code"]
        screen_out_code, screen_out = _screen_out(study)
        key = f"sub-{person}-{day}"
        with self._lock:
            if code == screen_out_code and status in ("AWAITING REVIEW", "SCREENED OUT"):
                status = "SCREENED OUT"
                if key not in self.submissions or self.submissions[key].status != status:
                    self._paid[person] += screen_out["fixed_screen_out_reward"]
            self.submissions[key] = Submitted(key, number, person, status, code)
            statuses = Counter(s.status for s in self.submissions.values() if s.study == number)
            if study["status"] == "ACTIVE":
                if statuses["AWAITING REVIEW"] + statuses["APPROVED"] >= study[_PLACES]:
                    study["status"] = "AWAITING REVIEW"
                elif screen_out and statuses["SCREENED OUT"] >= screen_out["slots"]:
                    study["status"] = "PAUSED"

    def screen_out(self, person, day=0):
        code, _ = _screen_out(self.study(day))
        assert code, "The study has no screen-out code"
        self.submit(person, day, code=code)

    def write(self, person, body):
        """A message from them to the researcher."""
        self.received.append({"sender_id": person, "body": body, "at": self.clock()})

    def paid(self):
        """In cents by person, once everything that is on its way has arrived."""
        self._catch_up(everything=True)
        return dict(self._paid)

    def export(self, day):
        """The CSV that the website offers."""
        rows = (each for each in self.submissions.values() if each.study == self.study_id(day))
        lines = [f"{s.id},{s.person},{s.status},600,{s.code},30\n" for s in rows]
        return "Submission id,Participant id,Status,Time taken,Completion code,Age\n" + "".join(
            lines
        )

    def answer(self, request, body):
        url = urlsplit(request.path)
        if url.path == "/.well-known/study/jwks.json":
            return 200, {"keys": self.signing_keys}
        self.on_call(request.command, url.path)
        with self._lock:
            self.calls.append((request.command, url.path))
            self._catch_up()
            fault = self._faults_of(request.command, url.path).pop(0)
            fault = Refuse(fault) if isinstance(fault, int) else fault
            query, reply = dict(parse_qsl(url.query)), None
            if fault in (None, *AFTER_ACTING) or isinstance(fault, Refuse):
                reply = deepcopy(self._reply(request, url.path, query, deepcopy(body), fault))
            if self._description:
                asked = (request.command, url.path, query, request.headers, body)
                self.violations += self._description.violations(*asked, reply)
        if isinstance(fault, Reply):
            return 200, fault.content
        if fault == LATE_504:
            return 504, "Gateway time-out"
        return fault if isinstance(fault, str) else reply

    def _reply(self, request, path, query, body, fault):
        try:
            if isinstance(fault, Refuse):
                raise _Error(fault.status, fault.detail)
            if request.headers["Authorization"] != f"Token {TOKEN}":
                raise _Error(401, "Authentication credentials were not provided")
            parts = path.removeprefix("/api/v1/").split("/")
            return self._route(request.command, parts, query, body)
        except _Error as error:
            status, detail = error.args
            said = {"status": status, "error_code": 1, "title": "Error", "detail": detail}
            return status, said if path.endswith(_BARE_ERRORS) else {"error": said}

    def _route(self, method, path, query, body):
        match method, *path:
            case "GET", "workspaces", workspace, "balance", "" if workspace == WORKSPACE:
                return 200, {"currency_code": self.currency, "available_balance": self.balance}
            case "POST", "study-cost-calculator", "":
                return 200, {"total_cost": body["reward"] * body[_PLACES] * (1 + FEES)}
            case "GET", "workspaces", workspace, "projects", "":
                ours = [k for k, each in self.projects.items() if each["workspace"] == workspace]
                return 200, self._page([self._project(number) for number in ours], query)
            case "POST", "workspaces", workspace, "projects", "":
                return 201, self._project(self._add(self.projects, body | {"workspace": workspace}))
            case "GET", "projects", project, "studies", "" if project in self.projects:
                return 200, self._page(self._studies_in(project), query)
            case "GET", "participant-groups", "":
                return 200, self._page([self._group(number) for number in self.groups], query)
            case "POST", "participant-groups", "":
                number = self._add(self.groups, set())
                self.group_names[number] = body["name"]
                return 201, self._group(number)
            case "GET", "participant-groups", group, "" if group in self.groups:
                return 200, self._group(group)
            case _, "participant-groups", group, "participants", "" if group in self.groups:
                return 200, self._members(method, self.groups[group], query, body)
            case "POST", "studies", "":
                return 201, self._shown(self._create(body))
            case "GET" | "PATCH", "studies", study, "" if study in self.studies:
                self._change(self.studies[study], body)
                return 200, self._shown(study)
            case "POST", "studies", study, "transition", "" if study in self.studies:
                self._transition(self.studies[study], body["action"])
                return 200, self._shown(study)
            case "GET", "messages", "":
                return 200, self._page(self._thread(query["user_id"]), query)
            case "POST", "messages", "":
                self._check_people([body["recipient_id"]])
                self.messages.append(body | {"at": self.clock()})
                return 204, None
            case "GET", "submissions", "":
                return 200, self._page(self._listed(query["study"]), query)
            case "GET", "submissions", number, "" if number in self.submissions:
                one = self.submissions[number]
                more = {"participant": one.person, "bonus_payments": one.bonuses}
                return 200, self._submission(one) | more | {"study_id": one.study}
            case "POST", "submissions", "bulk-approve", "":
                return 200, self._approve([self.submissions[n] for n in body["submission_ids"]])
            case "POST", "submissions", "bonus-payments", "":
                return 201, self._prepare(body["study_id"], body["csv_bonuses"])
            case "POST", "bulk-bonus-payments", number, "pay", "" if number in self._prepared:
                self._accept(self._prepared[number])
                return 202, "Accepted."
        raise _Error(404, "Not found")

    def _add(self, table, value):
        number = f"{next(self._numbers):024x}"
        table[number] = value
        return number

    def _check_people(self, people):
        if unknown := self.strangers.intersection(people):
            raise _Error(400, [f"No such participant: {each}" for each in unknown])

    def _members(self, method, members, query, body):
        if method == "POST":
            self._check_people(body["participant_ids"])
            members.update(body["participant_ids"])
        elif method == "DELETE":
            members.difference_update(body["participant_ids"])
        return self._page([{"participant_id": each} for each in sorted(members)], query)

    def _project(self, number):
        return {"id": number, "title": self.projects[number]["title"], "type": "PRIVATE"}

    def _group(self, number):
        return {"id": number, "name": self.group_names[number], "workspace_id": WORKSPACE}

    def _studies_in(self, project):
        return [
            {"id": number} | {key: study.get(key) for key in ("name", "internal_name", "status")}
            for number, study in self.studies.items()
            if study["project"] == project
        ]

    def _shown(self, number):
        return self.studies[number] | {"id": number}

    def _create(self, draft):
        if missing := _NEEDED_FOR_A_STUDY - draft.keys():
            raise _Error(400, {key: ["This field is required."] for key in missing})
        self._check_screen_out(draft)
        return self._add(self.studies, {"project": FIRST_PROJECT, **draft, "status": "UNPUBLISHED"})

    def _check_screen_out(self, study):
        _, action = _screen_out(study)
        if action and not self.has_screen_outs:
            raise _Error(400, {"completion_codes": ["This workspace lacks that feature."]})
        if action and not 10 <= action["fixed_screen_out_reward"] < study["reward"]:
            raise _Error(400, {"completion_codes": ["The screen-out reward is out of range."]})

    def _change(self, study, changes):
        if changes:
            self._check_screen_out(study | changes)
        if study["status"] != "UNPUBLISHED":
            if _fixed_by_publishing(study | changes) != _fixed_by_publishing(study):
                raise _Error(400, "That can't change in a published study")
            more = changes.get(_PLACES, study[_PLACES]) - study[_PLACES]
            if more < 0:
                raise _Error(400, "A published study can only gain places")
            self._commit(more * study["reward"])
            if more and study["status"] in _ENDED:
                study["status"] = "ACTIVE"
        study.update(changes)

    def _transition(self, study, action):
        if (study["status"], action) not in _TRANSITIONS:
            raise _Error(400, f"A study that is {study['status']} can't {action}")
        if action == "PUBLISH":
            _, screen_out = _screen_out(study)
            stops = screen_out["slots"] * screen_out["fixed_screen_out_reward"] if screen_out else 0
            self._commit(study["reward"] * study[_PLACES] + stops)
        study["status"] = _TRANSITIONS[study["status"], action]

    def _commit(self, rewards):
        cost = round(rewards * (1 + FEES))
        if cost > self.balance:
            raise _Error(400, "Insufficient funds")
        self.balance -= cost

    def _thread(self, person):
        both = [each for each in self.messages if each["recipient_id"] == person]
        both += [each for each in self.received if each["sender_id"] == person]
        return [
            {
                "id": f"message-{number}",
                "sender_id": each.get("sender_id", RESEARCHER),
                "body": html.escape(each["body"], quote=False),
                "sent_at": each["at"].isoformat(),
                "channel_id": "channel",
                "data": {"study_id": each["study_id"]} if "study_id" in each else {},
            }
            for number, each in enumerate(sorted(both, key=lambda each: each["at"]))
        ]

    def _submission(self, one):
        return {"id": one.id, "status": one.status, "started_at": self.clock().isoformat()}

    def _listed(self, study):
        return [
            self._submission(s)
            | {"participant_id": s.person, "study_code": s.code, "has_siblings": False}
            for s in self.submissions.values()
            if s.study == study
        ]

    def _page(self, rows, query):
        page = int(query.get("page", 1))
        if page > 1 and not rows[(page - 1) * PAGE :]:
            raise _Error(404, "Invalid page")
        # Not a path of the API, so that a client which takes its token there is found out.
        following = f"{self.url}/elsewhere/?page={page + 1}" if rows[page * PAGE :] else None
        results = rows[(page - 1) * PAGE : page * PAGE]
        return {"results": results, "_links": {"next": {"href": following}}}

    def _approve(self, submissions):
        if any(each.status == "ACTIVE" for each in submissions):
            raise _Error(400, "An active submission can't be approved")
        self._accept([(each, None) for each in submissions])
        return "Accepted."

    def _accept(self, payments):
        at = self.clock() + DELAY
        self._later += [(at, *each) for each in payments if each[0].person not in self.failing]

    def _prepare(self, study, text):
        ours = {s.person: s for s in self.submissions.values() if s.study == study}
        pairs = [line.split(",") for line in text.split("\n")]
        if foreign := [person for person, _ in pairs if person not in ours]:
            raise _Error(400, {"csv_bonuses": [f"Not in this study: {foreign}"]})
        lines = [(ours[person], int(Decimal(amount) * 100)) for person, amount in pairs]
        cents = float(sum(amount for _, amount in lines))
        number = self._add(self._prepared, lines)
        return {"id": number, "amount": cents, "fees": cents / 3, "total_amount": cents * 4 / 3}

    def _catch_up(self, everything=False):
        with self._lock:
            while self._later and (everything or self._later[0][0] <= self.clock()):
                _, submission, bonus = self._later.pop(0)
                if bonus is not None:
                    submission.bonuses.append(bonus)
                    self._paid[submission.person] += bonus
                elif submission.status == "AWAITING REVIEW":
                    submission.status = "APPROVED"
                    self._paid[submission.person] += self.studies[submission.study]["reward"]


def _screen_out(study):
    """Its code and action."""
    for code in study["completion_codes"]:
        for action in code["actions"]:
            if action["action"] == "FIXED_SCREEN_OUT_PAYMENT":
                return code["code"], action
    return None, None


def _fixed_by_publishing(study):
    fixed = deepcopy(study)
    for key in (_PLACES, "internal_name", "content_warnings", "content_warning_details"):
        fixed.pop(key, None)
    (_screen_out(fixed)[1] or {}).pop("slots", None)
    return fixed
