"""A participant who speaks the runner's protocol to a Flask test client."""

import re
from html import unescape

from cuewave.conduct.simulation.people import DESKTOP, Actor
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.parts.base import Persona
from cuewave.parts.timed import simulated_response


def robot_response(trial, go):
    phases = {name: float(ms) for name, ms in trial["show"]["timing"].items()}
    return simulated_response(400.0 if go else None, phases | ({"window": 400.0} if go else {}))


class Visitor:
    """`go` decides each robot trial; without it, a simulated learner does."""

    def __init__(self, client, link, go=None, device=DESKTOP, headers=None, browser=None):
        self.client, self.link, self.go, self.device = client, link, go, device
        self.headers, self.browser = headers, browser
        self.lab = client.application.extensions["cuewave"]
        self.token = self.tab = self.ending = self._actor = None

    @property
    def credentials(self):
        return {"token": self.token, "tab": self.tab}

    def post(self, path, body):
        reply = self.client.post(path, json=body, headers=self.headers)
        assert reply.status_code == 200, reply.text
        self.ending = reply.json.get("ending", self.ending)
        return reply.json

    def enter(self, token=None):
        self.ending = None
        path, _, query = self.link.partition("?")
        body = {"device": self.device, "token": token, "browser": self.browser}
        reply = self.post(f"{path}/enter?{query}", body)
        self.token, self.tab = reply.get("token"), reply.get("tab")
        return self

    def next(self):
        """The trials of the next step, or none once there is an ending."""
        return self.post("/play/next", self.credentials).get("trials", [])

    def answer(self, trial):
        """Takes the time that the trial takes, on the server's clock too."""
        if trial["kind"] == "robot" and self.go:
            data = robot_response(trial, self.go(trial))
        else:
            data = self.actor.answer(trial)
        if hasattr(self.lab.clock, "advance"):
            self.lab.clock.advance(milliseconds=data["duration_ms"])
        return {"seq": trial["seq"], "tab": self.tab, "age_ms": 0, "data": data}

    @property
    def actor(self):
        if self._actor is None:
            with self.lab.db.read() as tx:
                study = find_study(tx, self.link.partition("?")[0].rpartition("/")[2])
                self._actor = Actor(Persona(self.link), self.lab.file(tx, study), 0)
        return self._actor

    def save(self, responses, events=()):
        return self.post(
            "/play/save", self.credentials | {"responses": responses, "events": events}
        )

    def reach(self, kind):
        """Answers until a trial of this kind is next, and gives the trials from there."""
        while trials := self.next():
            kinds = [trial["kind"] for trial in trials]
            stop = kinds.index(kind) if kind in kinds else len(trials)
            self.save([self.answer(trial) for trial in trials[:stop]])
            if kind in kinds:
                return trials[stop:]
        return []

    def finish(self):
        if self.token is None and self.ending is None:
            self.enter()
        if self.token:
            self.reach(None)
        return self

    def withdraw(self, delete_data=False, reason=""):
        self.post(
            "/play/withdraw", self.credentials | {"delete_data": delete_data, "reason": reason}
        )
        return self

    def find(self, pattern):
        found = re.search(pattern, self.ending["html"], re.DOTALL)
        return found and unescape(found[1])

    @property
    def outcome(self):
        return self.ending["name"] if self.ending else "admitted"

    @property
    def code(self):
        return self.find("<code>(.*?)</code>")

    @property
    def return_url(self):
        return self.find('class="button primary" href="(.*?)"')
