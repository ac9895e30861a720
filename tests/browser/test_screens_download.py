import pytest

from tests.browser.saved import arrive, control_time, queued, reach, wait_for_retries
from tests.support.studies import live_study, short_robot

BUDGET_BYTES = 80_000


@pytest.mark.parametrize("language", ["en", "nl"])
def test_all_that_comes_before_the_first_trial_fits_the_budget_and_is_ours(
    lab, server, context, language
):
    more = f'language = "{language}"'
    live_study(lab, short_robot(rounds=30, blocks=2, before=["mood", "sample-worry"], more=more))
    requests = []
    context.on("request", lambda request: requests.append(request))
    person = arrive(control_time(context), server)
    reach(person, "robot")

    assert all(request.url.startswith(server) for request in requests)
    sizes = [int(request.response().headers["content-length"]) for request in requests]
    assert 20_000 < sum(sizes) < BUDGET_BYTES

    before = len(requests)
    person.play_trials(5)
    wait_for_retries(person, lambda: not queued(person))
    assert {request.url for request in requests[before:]} == {f"{server}/play/save"}
