"""What may and may not change after a launch."""

import pytest
import tomlkit
from sqlalchemy import update

from cuewave.conduct.prolific import studies as prolific_studies
from cuewave.conduct.studies.lifecycle import (
    create_study,
    find_study,
    launch_study,
    push_study,
    study_text,
)
from cuewave.errors import Refusal
from cuewave.store.studies import StudyVersion
from tests.support.studies import exported, prolific_link
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

ITEMS = ["I feel hpapy", "I feel unhappy", "I sleep well", "I enjoy my meals"]
OPTIONS = ["Strongly disagree", "Disagree", "Agree", "Strongly agre"]
STUDY = f"""title = "Order"
contact = {{ name = "The test lab", email = "lab@example.org" }}
recruitment = {{ platforms = ["prolific"] }}
waves = [{{ day = 0, base_pay = 1.00, parts = ["consent", "scale", "form"] }}]
parts.consent = {{ type = "consent", text = "This is a test." }}
[parts.scale]
type = "questionnaire"
title = "You"
items = {ITEMS}
options = {OPTIONS}
subscales.mood = [1, 2]
[parts.form]
type = "form"
title = "More"
[[parts.form.questions]]
name = "english"
label = "Are you fluent in English?"
type = "choice"
options = ["Yes", "No"]
eligible = [1]
[[parts.form.questions]]
name = "smokes"
label = "Do you smoke?"
type = "choice"
options = ["Yes", "No"]
"""


def launch(lab, text=STUDY):
    create_study(lab, "study", text)
    launch_study(lab, "study")


def edit(lab, **values):
    """Each name is a place in the file, with __ for the dots."""
    with lab.db.read() as tx:
        document = tomlkit.parse(study_text(tx, find_study(tx, "study")))
    for place, value in values.items():
        *outer, last = (int(step) if step.isdigit() else step for step in place.split("__"))
        table = document
        for step in outer:
            table = table[step]
        table[last] = value
    return push_study(lab, "study", tomlkit.dumps(document))


@pytest.mark.parametrize(
    "change",
    [
        {"parts__scale__items": ITEMS[::-1]},
        {"parts__scale__items": ITEMS[1:] + ITEMS[:1]},
        {"parts__scale__items": [*ITEMS[:2], "3. I enjoy all my meals.", "4. I SLEEP WELL."]},
        {"parts__scale__options": OPTIONS[::-1]},
        {"parts__scale__options": ["Strongly agree", *OPTIONS[1:3], "Strongly disagree"]},
        {"parts__form__questions__0__options": ["No", "Yes"]},
        {
            "parts__form__questions__0__label": "Do you smoke?",
            "parts__form__questions__1__label": "Are you fluent in English?",
        },
    ],
)
def test_texts_that_are_scored_by_position_cannot_be_reordered(lab, change):
    launch(lab)
    with pytest.raises(Refusal, match=r"was number \d, and is now number \d"):
        edit(lab, **change)


def test_a_text_cannot_be_moved_by_way_of_other_wording(lab):
    launch(lab)
    edit(lab, parts__scale__items=[*ITEMS[:2], "Third", "Fourth"])
    with pytest.raises(Refusal, match="was number 4, and is now number 3"):
        edit(lab, parts__scale__items=[*ITEMS[:2], ITEMS[3], ITEMS[2]])


def test_typos_can_be_mended_one_after_another_and_taken_back(lab):
    launch(lab)
    edit(lab, parts__scale__items=["I feel happy", *ITEMS[1:]])
    edit(lab, parts__scale__options=[*OPTIONS[:3], "Strongly agree"])
    edit(lab, parts__scale__items=["I feel happy.", "I feel unhappy.", "I sleep.", "I eat."])
    edit(lab, parts__form__questions__1__options=["Yes, I do", "No, I don't"])
    assert edit(lab, parts__scale__items=ITEMS) == 6


def test_the_order_of_a_draft_is_not_held_against_it(lab):
    create_study(lab, "study", STUDY)
    edit(lab, parts__scale__options=OPTIONS[::-1])
    launch_study(lab, "study")
    assert edit(lab, parts__scale__options=["Strongly agree", *OPTIONS[2::-1]]) == 3
    with pytest.raises(Refusal, match="froze the order"):
        edit(lab, parts__scale__options=OPTIONS)


def test_pay_below_prolifics_minimum_blocks_a_first_launch(lab):
    # Under a minute of questions is stated as one minute, and $8 an hour is 13.3 cents for that.
    with pytest.raises(Refusal, match=r"pays \$7.80 an hour.*to 0.14 or more"):
        launch(lab, STUDY.replace("base_pay = 1.00", "base_pay = 0.13"))
    edit(lab, waves__0__base_pay=0.14)
    launch_study(lab, "study")
    edit(lab, parts__consent__text="A much longer form. " * 500)
    launch_study(lab, "study")


def test_an_unpaid_study_runs_elsewhere_but_cannot_be_opened_to_prolific_later(lab):
    launch(lab, STUDY.replace("base_pay = 1.00", "base_pay = 0").replace('"prolific"', ""))
    with pytest.raises(Refusal, match="Prolific's minimum"):
        edit(lab, recruitment__platforms=["prolific"])


def test_pay_can_be_raised_for_sessions_to_come_and_never_lowered(lab, client):
    launch(lab)
    under_way = Visitor(client, prolific_link("P1")).enter()
    edit(lab, waves__0__base_pay=1.5)
    under_way.finish()
    Visitor(client, prolific_link("P2")).finish()
    earned = exported(lab, "payments").groupby("platform_id").amount.sum()
    assert earned.to_dict() == {"P1": 1.0, "P2": 1.5}
    # Nothing tells us whether the reward on Prolific was raised too.
    assert list(exported(lab, "payments").query("kind == 'raise'").state) == ["held"]
    with pytest.raises(Refusal, match="can be raised, but not lowered"):
        edit(lab, waves__0__base_pay=1.25)


def test_a_raise_beyond_the_reward_that_prolific_published_is_owed_as_a_bonus(field):
    field.launch(days=(0,)).connect()
    prolific_studies.publish(field.lab, "study", 1)
    edit(field.lab, waves__0__base_pay=5)
    field.finish("P1")
    pay = exported(field.lab, "payments").set_index("kind").loc[["base", "raise"]]
    assert pay[["amount", "route", "state"]].to_numpy().tolist() == [
        [4, "approval", "owed"],
        [1, "bonus", "owed"],
    ]


def test_an_order_that_an_older_cuewave_let_change_is_reported_and_can_be_put_back(lab, app):
    launch(lab)
    edit(lab, title="Second")
    with lab.db.write() as tx:
        reordered = STUDY.replace(str(ITEMS), str(ITEMS[::-1]))
        tx.execute(update(StudyVersion).filter_by(number=2).values(text=reordered))
    said = Researcher(app).read("/admin/studies/study/setup")
    assert "Version 2 changed the order of parts.scale.items" in said
    assert (edit(lab, title="Third"), edit(lab, parts__scale__items=ITEMS)) == (3, 4)
