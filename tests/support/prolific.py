"""A stand-in for Prolific's API on loopback, with the traps of the real one: a repeated payment
pays again, bonus amounts are in whole units, lists come in pages of 20, and money moves late."""

import json
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

TOKEN, WORKSPACE = "a-made-up-token", "workspace1"
PAGE = 20
DELAY = timedelta(minutes=5)
DROP = "does it, then drops the connection"
LOSE = "drops the connection without doing it"
_NEEDED_FOR_A_STUDY = {
    *("name", "description", "external_study_url", "prolific_id_option", "reward"),
    *("total_available_places", "estimated_completion_time", "completion_codes"),
}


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
        if reply is None:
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
        self.on_call = lambda method, path: None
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

    def fail(self, path_end, *faults):
        """The next calls to such a path each meet one: a status, `DROP` or `LOSE`."""
        self._faults[path_end] += faults

    def study_id(self, day):
        return next(k for k, s in self.studies.items() if f"day={day}&" in s["external_study_url"])

    def allow_list(self, day):
        (allowed,) = self.studies[self.study_id(day)]["filters"]
        return set(self.groups[allowed["selected_values"][0]])

    def submit(self, person, day=0, status="AWAITING REVIEW", code=None):
        study = self.study_id(day)
        code = code or self.studies[study]["completion_codes"][0]["code"]
        with self._lock:
            self.submissions[f"sub-{person}-{day}"] = Submitted(
                f"sub-{person}-{day}", study, person, status, code
            )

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
            queues = (q for end, q in self._faults.items() if url.path.endswith(end) and q)
            fault = next(queues, [None]).pop(0)
            if fault == LOSE:
                return None
            try:
                if isinstance(fault, int):
                    raise _Error(fault, "As the test asked")
                if request.headers["Authorization"] != f"Token {TOKEN}":
                    raise _Error(401, "Authentication credentials were not provided")
                path = url.path.removeprefix("/api/v1/").split("/")
                reply = self._route(request.command, path, dict(parse_qsl(url.query)), body)
            except _Error as error:
                status, detail = error.args
                reply = status, {"error": {"status": status, "title": "Error", "detail": detail}}
            return None if fault == DROP else reply

    def _route(self, method, path, query, body):
        match method, *path:
            case "GET", "workspaces", workspace, "balance", "" if workspace == WORKSPACE:
                return 200, {"currency_code": self.currency, "available_balance": 10**7}
            case "POST", "participant-groups", "":
                return 201, {"id": self._add(self.groups, set())}
            case _, "participant-groups", group, "participants", "":
                return 200, self._members(method, self.groups[group], query, body)
            case "POST", "studies", "":
                if missing := _NEEDED_FOR_A_STUDY - body.keys():
                    raise _Error(400, dict.fromkeys(missing, ("This field is required.",)))
                return 201, body | {"id": self._add(self.studies, body | {"status": "UNPUBLISHED"})}
            case "GET" | "PATCH", "studies", study, "":
                return 200, self._change(self.studies[study], body)
            case "POST", "studies", study, "transition", "" if body == {"action": "PUBLISH"}:
                if self.studies[study]["status"] != "UNPUBLISHED":
                    raise _Error(400, "Published already")
                self.studies[study]["status"] = "ACTIVE"
                return 200, self.studies[study]
            case "POST", "messages", "":
                self._check_people([body["recipient_id"]])
                self.messages.append(body | {"at": self.clock()})
                return 204, None
            case "GET", "submissions", "":
                return 200, self._page(self._listed(query["study"]), query)
            case "GET", "submissions", number, "":
                one = self.submissions[number]
                return 200, {"participant": one.person, "bonus_payments": one.bonuses}
            case "POST", "submissions", "bulk-approve", "":
                return 200, self._approve([self.submissions[n] for n in body["submission_ids"]])
            case "POST", "submissions", "bonus-payments", "":
                return 201, self._prepare(body["study_id"], body["csv_bonuses"])
            case "POST", "bulk-bonus-payments", number, "pay", "":
                self._later += [(self.clock() + DELAY, *line) for line in self._prepared[number]]
                return 202, "The request to bulk bonus payments has been made successfully."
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

    def _change(self, study, changes):
        if changes and study["status"] != "UNPUBLISHED":
            places = "total_available_places"
            if changes.keys() != {places} or changes[places] < study[places]:
                raise _Error(400, "A published study can only gain places")
        study.update(changes)
        return study

    def _listed(self, study):
        return [
            {"id": s.id, "participant_id": s.person, "status": s.status, "study_code": s.code}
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
        self._later += [(self.clock() + DELAY, each, None) for each in submissions]
        return "The request to bulk approve has been made successfully."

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
