"""The gem preset, through the real session code and exports."""

from datetime import timedelta

import pandas as pd
import pytest

from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import preset_text
from tests.parts.gem.studies import choosing, gem_study, indifferent_at, take_part
from tests.parts.gem.walk import losing, press, winning
from tests.support.studies import exported, live_study


def attentive(failing_checks=0, practice=winning):
    failures = [True] * failing_checks

    def answer(kind, show):
        if kind == "gem-target":
            return press(None if failures and failures.pop() else 400.0)
        if kind == "gem":
            return practice(show) if show.get("practice") else winning(show)
        return None

    return answer


def ticking(option):
    return lambda kind, show: {"answers": [option] * 12, "duration_ms": 40_000}


def wandering():
    """Drives the offer from 10 up to 14 and back, for ever."""
    rising = True

    def waits(today):
        nonlocal rising
        rising = today <= 10 or (rising and today < 14)
        return rising

    return choosing(waits)


CAREFUL = {"titration": indifferent_at(13), "temptation": ticking(1)}


def play(lab, client, **changes):
    live_study(lab, gem_study(gem="sham_probability = 0"))
    return take_part(client, **{**CAREFUL, "gem": attentive(), **changes})


@pytest.mark.parametrize(
    ("changes", "reasons", "amount"),
    [
        ({"gem": attentive(failing_checks=1)}, None, 13),
        ({"gem": attentive(failing_checks=2)}, "attention-checks", 13),
        ({"gem": attentive(practice=losing)}, "gem-practice", 13),
        ({"titration": indifferent_at(0)}, "titration-zero", 1),
        ({"titration": wandering()}, "titration-unstable", None),
        ({"titration": indifferent_at(1000)}, None, 28),
        ({"titration2": indifferent_at(0)}, None, 13),
    ],
)
def test_the_papers_rules_exclude_but_everyone_finishes_and_is_paid(
    lab, client, changes, reasons, amount
):
    assert play(lab, client, **changes).outcome == "finished"
    person = exported(lab, "participants").iloc[0]
    assert (person.excluded, person.dropna().get("reasons")) == (bool(reasons), reasons)
    trials = exported(lab, "gem-trials")
    assert list(trials.excluded) == [bool(reasons)] * 200
    used = amount or exported(lab, "sessions").titration_amount.item()
    assert set(trials.query("reward == 'immediate'").amount) == {used}
    assert exported(lab, "payments").query("kind == 'base'").amount.item() == 4.5


def test_missing_the_temptation_check_leaves_out_that_scale_alone(lab, client):
    play(lab, client, temptation=ticking(3))
    surveys = exported(lab, "surveys").groupby("instrument").excluded.agg(set).to_dict()
    assert surveys == {"eligibility": {0}, "temptation": {1}, "closing": {0}}
    assert exported(lab, "participants").excluded.item() == 0
    assert set(exported(lab, "gem-trials").excluded) == {0}


@pytest.mark.parametrize("unmet", ["english", "euro", "sight", "colour_vision"])
def test_an_unmet_condition_ends_the_session_before_any_choice(lab, client, unmet):
    def answer(kind, show):
        answers = {field["name"]: int(field["name"] == unmet) for field in show["fields"]}
        return {"answers": answers, "duration_ms": 9000}

    assert play(lab, client, eligibility=answer).outcome == "ineligible"
    assert exported(lab, "titration").empty


def test_a_prize_is_converted_and_falls_due_after_its_own_delay(lab, client, clock):
    live_study(lab, gem_study(gem="sham_probability = 0"))
    prizes = set()
    for number in range(40):
        visitor = take_part(client, f"P{number}", **CAREFUL, gem=attentive())
        visitor.enter(visitor.token).finish()
        payments = exported(lab, "payments").query(f"platform_id == 'P{number}'")
        (prize,) = payments.query("kind == 'lottery'").itertuples()
        wait = pd.Timestamp(prize.due_at) - clock.now
        prizes.add((prize.amount, prize.currency, round(wait / timedelta(days=1))))
        if len(prizes) == 2:
            break
    assert prizes == {(11.05, "GBP", 0), (23.80, "GBP", 120)}


def test_the_unedited_preset_can_be_rehearsed_in_all_four_cells(lab):
    create_study(lab, "study", preset_text("gem"))
    simulate(lab, "study", participants=8, seed=1)
    sessions = exported(lab, "sessions", rehearsal=True)
    assert sessions.cell.nunique() == 4
    assert sessions[["titration_k", "titration_amount", "titration2_amount"]].notna().all(axis=None)
    ratings = exported(lab, "ratings", rehearsal=True)
    trials = exported(lab, "gem-trials", rehearsal=True)
    for session in sessions.itertuples():
        time, edge = session.cell.split("/")
        asked = ratings[ratings.subject == session.subject].instrument.unique().tolist()
        gems = ["gem-before", "gem-after"]
        assert asked == (
            ["rewards_before", *gems] if time == "before" else [*gems, "rewards_after"]
        )
        today = trials[(trials.subject == session.subject) & (trials.reward == "immediate")]
        assert (set(today.edge), set(today.amount)) == ({edge}, {session.titration_amount})
    people = exported(lab, "participants", rehearsal=True)
    assert people[["true_log_k", "true_gem_alpha", "true_gem_pi"]].notna().all(axis=None)
