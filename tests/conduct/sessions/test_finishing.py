from tests.support.studies import exported, live_study, prolific_link
from tests.support.visitor import Visitor

TWO_SHORT_WAVES = """based_on = "robot-demo"
[[waves]]
day = 0
base_pay = 4.00
parts = ["consent", "robot"]
[[waves]]
day = 3
base_pay = 4.00
parts = ["consent", "robot"]
[parts.robot]
variant = "standard"
rounds = 2
practice = false
"""


def always_go(trial):
    return True


def better_outcome(trial):
    return trial["show"]["go_points"] > trial["show"]["nogo_points"]


def failed_rules(lab, **selection):
    verdicts = exported(lab, "verdicts", **selection)
    return verdicts[verdicts["outcome"] == "failed"].set_index("rule")


def test_an_excluded_person_is_paid_sees_the_ordinary_ending_and_is_not_let_back(
    lab, client, clock
):
    live_study(lab, TWO_SHORT_WAVES)
    person = Visitor(client, prolific_link(), go=always_go).finish()
    assert person.outcome == "finished"
    assert "exclu" not in person.ending["html"]
    assert list(exported(lab, "payments")["amount"]) == [4.00, 0.75]
    [row] = exported(lab, "participants").itertuples()
    assert (row.excluded, row.reasons) == (1, "accuracy;go-on-win")
    stored = failed_rules(lab).loc["accuracy", ["value", "comparison", "threshold"]]
    assert list(stored) == [0.5, "below", 0.55]
    assert set(exported(lab, "robot-trials")["excluded"]) == {1}
    clock.advance(days=3)
    assert Visitor(client, prolific_link(day=3)).enter().outcome == "not-invited"


def test_the_papers_rules_apply_on_day_0_only(lab, client, clock):
    live_study(lab, TWO_SHORT_WAVES.replace("rounds = 2", "rounds = 5"))
    Visitor(client, prolific_link(), go=better_outcome).finish()
    clock.advance(days=3)
    Visitor(client, prolific_link(day=3), go=always_go).finish()
    assert list(exported(lab, "sessions")["robot_accuracy"]) == [0.8, 0.5]
    assert list(exported(lab, "sessions")["excluded"]) == [0, 0]


def test_a_task_finished_impossibly_fast_is_dropped_and_its_bonus_held(lab, client, clock):
    live_study(lab, TWO_SHORT_WAVES.replace("rounds = 2", "rounds = 5"))
    person, start = Visitor(client, prolific_link(), go=better_outcome).enter(), clock.now
    while trials := person.next():
        responses = [person.answer(trial) for trial in trials]
        clock.now = start
        person.save(responses)
    assert "too-fast" in failed_rules(lab).index
    assert list(exported(lab, "sessions")["excluded"]) == [1]
    assert list(exported(lab, "participants")["excluded"]) == [0]
    assert list(exported(lab, "payments")["state"]) == ["owed", "held"]


def test_a_long_break_between_blocks_is_no_interruption(lab, client, clock):
    live_study(lab, TWO_SHORT_WAVES)
    person = Visitor(client, prolific_link()).enter()
    person.save([person.answer(trial) for trial in person.reach("robot")])
    clock.advance(hours=3)
    person.finish()
    assert list(exported(lab, "sessions")["robot_longest_gap"].round()) == [0]


def test_a_weight_on_the_space_bar_excludes(lab, client):
    live_study(lab, TWO_SHORT_WAVES)
    person = Visitor(client, prolific_link(), go=lambda trial: False).enter()
    while trials := person.next():
        responses = [person.answer(trial) for trial in trials]
        person.save([each | {"data": each["data"] | {"held": True}} for each in responses])
    assert list(exported(lab, "participants")["reasons"]) == ["absent"]
    assert list(exported(lab, "payments")["kind"]) == ["base"]
