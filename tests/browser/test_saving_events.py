import pytest

from tests.browser.robot_player import switch_window
from tests.browser.saved import (
    arrive,
    control_time,
    events,
    reach,
    set_hidden,
    wait_for_retries,
)
from tests.support.studies import live_study


@pytest.fixture
def person(lab, server, context):
    live_study(lab)
    person = arrive(control_time(context), server)
    reach(person, "pages")
    return person


def test_each_change_is_one_event_on_the_trial_it_happened_in(lab, context, person):
    seq = person.trial()["seq"]
    with switch_window(person.page):
        person.page.evaluate("dispatchEvent(new Event('blur'))")
    for hidden in (True, True, False):
        set_hidden(person, hidden)
    context.set_offline(True)
    person.wait_for("() => !navigator.onLine")
    context.set_offline(False)
    wait_for_retries(person, lambda: events(lab, "online"))

    kinds = ["blur", "focus", "hidden", "visible", "offline", "online"]
    assert [(event.kind, event.seq) for event in events(lab, *kinds)] == [(k, seq) for k in kinds]


def test_a_flood_of_one_kind_is_bounded_and_crowds_out_no_other(lab, person):
    person.page.evaluate(
        """for (let i = 0; i < 1000; i++) {
          for (const type of ["blur", "focus"]) dispatchEvent(new Event(type));
        }"""
    )
    set_hidden(person, True)
    wait_for_retries(person, lambda: events(lab, "hidden"))
    assert len(events(lab, "blur")) == 200
