"""Runs a tiny study through the real session code, for tests of recruiting and paying."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from threading import Barrier

from sqlalchemy import select

from cuewave.conduct.invitations import planning, roster
from cuewave.conduct.payments import batches, proposals
from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.prolific import studies as prolific_studies
from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.enrolment import EntryRequest, enter
from cuewave.conduct.sessions.saving import Save, save
from cuewave.conduct.sessions.steps import Step, next_step
from cuewave.conduct.simulation.people import SIMULATED_DEVICE, Actor
from cuewave.conduct.studies.lifecycle import create_study, find_study, launch_study
from cuewave.errors import Refusal
from cuewave.operations.corrections import correcting
from cuewave.operations.scheduler import tick
from cuewave.parts.base import Persona
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Identity, Participant
from cuewave.store.sessions import IssuedTrial, Session
from cuewave.store.states import InvitationRoute
from cuewave.web.app import create_app
from tests.support.prolific import TOKEN, WORKSPACE
from tests.support.visitor import Visitor, robot_response

ROOT = "https://lab.example"
APPROVALS, BONUSES = "approval", "bonus"


def tiny_study(days=(0, 3), more="", wave=""):
    """Four robots a visit, for $4.00, $1.00 for coming back and up to $1.50. Fewer than two right
    on day 0 excludes. `more` adds tables, and `wave` adds settings to every wave."""
    waves = "".join(
        f"[[waves]]\nday = {day}\nbase_pay = 4.00\nretention_bonus = {int(day > 0)}\n"
        f"parts = {['robot'] if day else ['consent', 'robot']}\n{wave}\n"
        for day in days
    )
    return f"""title = "Robots"
contact = {{ name = "The test lab", email = "lab@example.org" }}
parts.consent = {{ type = "consent", text = "This is a test." }}
parts.robot = {{ type = "robot", blocks = 1, rounds = 1, practice = false, quiz_attempts = 0 }}
rules = [{{ name = "accuracy", measure = "robot.accuracy", below = 0.5, days = [0] }}]
{more}
{waves}"""


def at_once(*jobs):
    """Gives each job's result, or the refusal that it met."""
    barrier = Barrier(len(jobs), timeout=60)

    def run(job):
        barrier.wait()
        try:
            return job()
        except Refusal as refusal:
            return refusal

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


class Fieldwork:
    """The clock moves only when a test moves it."""

    def __init__(self, lab, prolific):
        self.lab, self.prolific, self.clock, self.name = lab, prolific, lab.clock, "study"
        self.configure(prolific_url=prolific.url, public_url=ROOT)

    def configure(self, **settings):
        self.lab = replace(self.lab, settings=self.lab.settings.model_copy(update=settings))

    @cached_property
    def app(self):
        app = create_app(self.lab)
        app.testing = True
        return app

    def visitor(self, query, **options):
        return Visitor(self.app.test_client(), f"/s/{self.name}?{query}", **options)

    def launch(self, days=(0, 3), more="", wave="", name="study"):
        return self.launch_text(tiny_study(days, more, wave), name)

    def launch_text(self, text, name="study"):
        create_study(self.lab, name, text)
        launch_study(self.lab, name)
        with self.lab.db.read() as tx:
            self.file = self.lab.file(tx, find_study(tx, name))
        self.name, self.days = name, tuple(wave.day for wave in self.file.waves)
        return self

    def connect(self, places=10):
        prolific_account.connect(self.lab, self.name, TOKEN, WORKSPACE)
        prolific_studies.create_drafts(self.lab, self.name, places)
        return self

    def publish(self, places=10):
        self.connect(places)
        for day in self.days:
            prolific_studies.publish(self.lab, self.name, self.wave(day))
        return self

    def wave(self, day):
        return self.days.index(day) + 1

    def enter(self, who, day=0):
        """`who` is a Prolific ID, or a link's parameters."""
        link = who
        if isinstance(who, str):
            link = {"prolific_pid": who, "session_id": f"sub-{who}-{day}"}
        return enter(self.lab, EntryRequest(self.name, link | {"day": str(day)}, SIMULATED_DEVICE))

    def play(self, admission, right=4, *, to_the_end=True):
        """Without `to_the_end`, stops with every answer saved and the finish not asked for."""
        actor = Actor(Persona("someone"), self.file, 0)
        while isinstance(step := next_step(self.lab, admission.token, admission.tab), Step):
            robots = [trial for trial in step.trials if trial["kind"] == "robot"]
            answers = self._robot_answers(admission, robots, right) if robots else {}
            responses = [
                {"seq": trial["seq"], "tab": admission.tab, "age_ms": 0}
                | {"data": answers.get(trial["seq"]) or actor.answer(trial)}
                for trial in step.trials
            ]
            save(self.lab, Save.model_validate(vars(admission) | {"responses": responses}))
            if robots and not to_the_end:
                return None
        return step

    def _robot_answers(self, admission, robots, right):
        query = select(IssuedTrial.seq, IssuedTrial.key).join(Session)
        with self.lab.db.reading() as connection:
            keys = dict(connection.execute(query.filter_by(token=admission.token)).all())
        return {
            trial["seq"]: robot_response(trial, keys[trial["seq"]]["row"]["correct"] == (n < right))
            for n, trial in enumerate(robots)
        }

    def finish(self, who, day=0, right=4, status="AWAITING REVIEW"):
        """Where the study is on the stand-in, they then have a submission with this `status`."""
        admission = self.enter(who, day)
        assert not isinstance(admission, Ending), admission.name
        ending = self.play(admission, right)
        assert ending.name == "finished"
        if status and isinstance(who, str) and self.prolific.studies:
            self.prolific.submit(who, day, status, ending.handback.code)
        return ending

    def add_people(self, text):
        """Gives each new person's link parameters."""
        people = roster.read_roster(text.encode(), "The list")
        return [{"key": key} for key in roster.add_invitees(self.lab, self.name, people)]

    def tick(self, **wait):
        self.clock.advance(**wait)
        tick(self.lab)

    def by_hand(self):
        """The ID, day and kind of each message that is left to the researcher."""
        with self.lab.db.read() as tx:
            mailing = planning.Mailing(self.lab, tx, find_study(tx, self.name))
        return [
            (due.platform_id, self.days[due.wave - 1], kind)
            for due, kind in mailing.outstanding()
            if mailing.route(due) == InvitationRoute.LIST
        ]

    def messaged(self):
        return [message["recipient_id"] for message in self.prolific.messages]

    def rows(self, table, **where):
        with self.lab.db.read() as tx:
            return tx.scalars(select(table).filter_by(**where).order_by(table.id)).all()

    def person(self, who):
        return self.rows(Participant, id=self.rows(Identity, platform_id=who)[0].participant_id)[0]

    def correct(self, who, reason="A test"):
        return correcting(self.lab, self.name, self.person(who).subject, reason)

    def ledger(self, who):
        return self.rows(LedgerRow, participant_id=self.person(who).id)

    def standing(self, who):
        return [(row.kind, row.amount, row.state) for row in self.ledger(who)]

    def propose(self, route=BONUSES, day=0, platform="prolific"):
        group = proposals.Group(self.wave(day), platform, route)
        with self.lab.db.read() as tx:
            return group, proposals.propose(self.lab, tx, find_study(tx, self.name), group)

    def confirm(self, route=BONUSES, day=0, platform="prolific"):
        group, proposal = self.propose(route, day, platform)
        return proposals.confirm(self.lab, self.name, group, proposal.total)

    def payment_file(self, route=BONUSES, day=0, platform="prolific"):
        return batches.take_list(self.lab, self.name, self.confirm(route, day, platform))
