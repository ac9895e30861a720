"""The Rehearse card keeps itself up to date while a real child process does the work."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from cuewave.conduct.studies.lifecycle import create_study
from cuewave.core.clock import system_clock
from cuewave.study.starters import derive
from cuewave.web import child_process
from cuewave.web.app import create_app
from tests.browser.accessibility import AXE, assert_accessible
from tests.support.servers import serve_in_thread
from tests.support.studies import short_robot
from tests.web.admin.researcher import Researcher

_PATIENCE_MS = 120_000


@pytest.mark.long
@pytest.mark.sqlite_is_enough
def test_it_shows_progress_stops_and_ends_without_a_reload(lab, context):
    create_study(lab, "study", derive(short_robot((0, 3), rounds=1)))
    app = create_app(replace(lab, clock=system_clock))
    app.config[child_process._ENABLED] = True
    cookie = Researcher(app).client.get_cookie("cuewave")
    with serve_in_thread(app) as url:
        context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": url}])
        context.add_init_script(path=AXE)
        page = context.new_page()
        page.goto(f"{url}/admin/studies/study/setup")
        card = page.locator("#rehearse")

        def rehearse(people):
            card.get_by_label("People").fill(str(people))
            card.get_by_role("button", name="Rehearse", exact=True).click()

        rehearse(10_000)
        expect(card).to_contain_text("of 10,000 people have been through", timeout=_PATIENCE_MS)
        assert_accessible(page)
        card.get_by_role("button", name="Stop the rehearsal").click()
        expect(card).to_contain_text("It was stopped from the dashboard.", timeout=_PATIENCE_MS)
        rehearse(2)
        expect(card).to_contain_text("2 simulated people have been through", timeout=_PATIENCE_MS)
