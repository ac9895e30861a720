"""A Dutch copy of the case-control study, from the first screening to the invitations."""

from collections import Counter

import pytest
import tomlkit
from playwright.sync_api import expect
from sqlalchemy import select

from cuewave.store.sessions import IssuedTrial, Session
from cuewave.study.starters import derive
from tests.browser.participant import Participant, fill_form
from tests.browser.robot_player import answer_robot, control_frames
from tests.support.studies import exported, filled_in, prolific_link
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

STUDY = "/admin/studies/study"
CHANGES = """based_on = "robot-case-control"
language = "nl"
pay.currency = "EUR"
groups = { anxious.capacity = 2, comparison.capacity = 1 }
parts.gad7 = { item_required = { 7 = false }, max_missing.total = 1 }
parts.robot = { blocks = 1, rounds = 2, practice = false, quiz_attempts = 0 }

[[alerts]]
name = "self-harm"
when = { answer = "risk.harm", is = "Ja" }
show = "Praat erover op www.hulp.example."
email = ["clinician@lab.example"]
"""
RISK = {
    "type": "form",
    "title": "Nog één vraag",
    "questions": [
        {
            "name": "harm",
            "label": "Denkt u aan de dood?",
            "type": "choice",
            "options": ["Nee", "Ja"],
        }
    ],
}
# The last answer is to the attention item. In no order do they make a zigzag.
OTHER_SCALES = {"dass": [0, 0, 2, 2, 0, 0, 2, 3], "bisbas": [1, 3] * 6 + [0]}


def dutch_copy():
    study = tomlkit.parse(derive(CHANGES)).unwrap()
    study["parts"]["risk"] = RISK
    study["waves"][0]["parts"].insert(2, "risk")
    # Eight trials may hold no robot that asks for the other action.
    study["rules"] = [rule for rule in study["rules"] if "go_rate" not in rule["measure"]]
    return filled_in(tomlkit.dumps(study))


class Person(Participant):
    """Gives these answers to the GAD-7, and gets that many of the eight robots wrong."""

    def __init__(self, page, lab, gad7=(), harm=False, mistakes=0):
        handlers = {"questionnaire": Person.scale, "form": Person.form, "robot": Person.robot}
        super().__init__(page, handlers)
        control_frames(page)
        self.lab, self.harm, self.mistakes = lab, harm, mistakes
        self.scales = OTHER_SCALES | {"gad7": [*gad7, 0]}

    def scale(self, trial):
        part = trial["part"]
        for position, item in enumerate(trial["show"]["items"]):
            number = int(item.split()[-1]) if item.startswith(f"{part} item") else 0
            if (answer := self.scales[part][number - 1]) is not None:
                self.page.press(f"[name=item-{position}][value='{answer}']", "Space")
        self.page.get_by_role("button", name="Doorgaan").press("Enter")

    def form(self, trial):
        if self.harm and trial["part"] == "risk":
            self.page.get_by_label("Ja").check()
            expect(self.page.get_by_role("link", name="www.hulp.example")).to_be_visible()
        if self.harm and trial["part"] == "demographics":
            self.page.get_by_label("Hoe oud bent u").fill("20.000")
            self.page.get_by_role("button", name="Doorgaan").press("Enter")
            expect(self.page.get_by_text("Bedoelt u 20000 of 20?")).to_be_visible()
        fill_form(self, trial, {"harm": int(self.harm)})

    def robot(self, trial):
        query = select(IssuedTrial.key).join(Session).order_by(Session.id.desc())
        with self.lab.db.read() as tx:
            key = tx.scalars(query.where(IssuedTrial.seq == trial["seq"])).first()
        self.mistakes -= 1
        # The frames go faster than a person's would, which a rule tells by the server's clock.
        self.lab.clock.advance(seconds=4)
        answer_robot(self, trial, go=bool(key["row"]["correct"]) == (self.mistakes < 0))

    def ends(self, name):
        assert (self.finish(), self.errors) == (name, [])
        assert not [group for group in ("anxious", "comparison") if group in self.page.content()]
        return " ".join(self.page.inner_text("#stage").split())


@pytest.mark.long
def test_five_people_are_screened_paid_and_invited_back(field, mailbox, server, new_context):
    lab, owner = field.launch_text(dutch_copy()).lab, Researcher(field.app)

    def arrive(who, *answers, **more):
        page = new_context().new_page()
        person = Person(page, lab, *answers, **more)
        page.goto(server + prolific_link(who))
        assert "Het onderzoek begint met selectievragen" in page.inner_text("#stage")
        return person.begin()

    # The bonus is 1.50 times the share of right answers.
    calm = arrive("calm", [2, 0, 2, 0, 0, 0, 0]).ends("finished")
    assert "Vergoeding voor deze sessie € 4,40 Prestatiebonus € 1,50" in calm
    worried = arrive("worried", [2, 2, 2, 2, 2, 0, 0], mistakes=2).ends("finished")
    assert "Prestatiebonus € 1,13" in worried and "hulp.example" not in worried

    # Consent and the GAD-7 are 34 of the visit's 306 seconds, and 11% of 4.40 is 0.48.
    between = arrive("between", [3, 2, 2, 2, 0, 0, 0]).ends("ineligible")
    assert "geen plaats voor u" in between and "Vergoeding voor de bestede tijd € 0,48" in between
    assert arrive("late", [0, 0, 0, 0, 2, 0, 0]).ends("ineligible") == between

    # With a zero for the last item they would fit no group. Without it, 9 / 6 * 7 is 10.5.
    at_risk = arrive("at-risk", [3, 2, 2, 2, 0, 0, None], harm=True, mistakes=1)
    at_risk.play(until=lambda trial: trial["kind"] == "mood")
    field.tick()
    assert f"1 open alert self-harm : {field.person('at-risk').subject}" in owner.read(STUDY)
    assert mailbox.received() == [("clinician@lab.example", "Alert")]
    assert at_risk.ends("finished").startswith("Praat erover op www.hulp.example")

    assert "Het onderzoek zit vol" in arrive("sixth").ends("full")
    overview = owner.read(STUDY)
    assert "anxious full 2 included, of 2 wanted" in overview
    assert "comparison full 1 included, of 1 wanted" in overview
    assert "1 fitted no group and 1 found their group full" in overview

    people = ("calm", "worried", "between", "late", "at-risk")
    names = {field.person(who).subject: who for who in people}

    def rows(table, *columns, where="subject == subject"):
        found = exported(lab, table).query(where).astype(object).fillna("")
        found["subject"] = found.subject.map(names)
        return sorted(found[["subject", *columns]].itertuples(index=False, name=None))

    assert rows("participants", "group", "screened_out", "full_group", "included", "excluded") == [
        ("at-risk", "anxious", "", "", 1, 0),
        ("between", "", "no-group", "", 0, 0),
        ("calm", "comparison", "", "", 1, 0),
        ("late", "", "group-full", "comparison", 0, 0),
        ("worried", "anxious", "", "", 1, 0),
    ]
    assert rows("sessions", "gad7_total", "gad7_skipped", "risk_harm", "robot_accuracy") == [
        ("at-risk", 10.5, 1, "Ja", 7 / 8),
        ("between", 9, 0, "", ""),
        ("calm", 4, 0, "Nee", 1),
        ("late", 2, 0, "", ""),
        ("worried", 10, 0, "Nee", 6 / 8),
    ]
    last_item = rows("surveys", "value", where="instrument == 'gad7' and item == 'q07'")
    assert dict(last_item) == dict.fromkeys(people, 0) | {"at-risk": ""}
    assert Counter(rows("robot-trials")) == {("at-risk",): 8, ("calm",): 8, ("worried",): 8}
    assert rows("alerts", "alert", "resolved_at") == [("at-risk", "self-harm", "")]
    # Prolific is paid a share only once it shows the submission as returned.
    assert rows("payments", "kind", "amount", "state") == [
        ("at-risk", "base", 4.40, "owed"),
        ("at-risk", "bonus", 1.31, "owed"),
        ("between", "partial", 0.48, "held"),
        ("calm", "base", 4.40, "owed"),
        ("calm", "bonus", 1.50, "owed"),
        ("late", "partial", 0.48, "held"),
        ("worried", "base", 4.40, "owed"),
        ("worried", "bonus", 1.13, "owed"),
    ]

    field.tick(days=13)
    assert field.by_hand() == []
    field.tick(days=1)
    assert sorted(field.by_hand()) == [
        (who, 14, "invite") for who in ("at-risk", "calm", "worried")
    ]
    assert len(mailbox.messages) == 1
