"""A zip is dropped on the Studies page, piloted, and given a measure."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import AXE, assert_accessible
from tests.study.test_experiment import PAGE, TASK
from tests.study.test_folder import zipped
from tests.support.experiments import Experimenter, pilot_link, scored
from tests.web.admin.researcher import Researcher

DROP = """(bytes) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], "Study.zip"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def check(page):
    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true })")
    assert_accessible(page)
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_viewport_size(size)


@pytest.mark.long
def test_from_a_dropped_zip_to_a_measure(lab, app, client, server, context):
    cookie = Researcher(app).client.get_cookie("cuewave")
    context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": server}])
    context.add_init_script(path=AXE)
    page = context.new_page()
    page.goto(f"{server}/admin/")
    page.evaluate(DROP, list(zipped(TASK | {"second.html": PAGE, "thanks.html": b""})))
    page.get_by_label("second.html").check()
    check(page)
    page.get_by_role("button", name="Start from this page").click()
    expect(page.get_by_role("link", name="Start a pilot")).to_be_visible()

    rows = [*scored(True, False), {"task": "practice", "correct": True, "a" * 150: "b" * 50}]
    Experimenter(client, link=pilot_link(lab)).complete(rows)
    page.reload()
    check(page)
    page.get_by_label("Call it").fill("accuracy")
    page.get_by_label("Of the field").select_option("correct")
    page.get_by_label("In rows where").select_option(label="task is test")
    page.get_by_label("Counts as 0").check()
    page.get_by_role("button", name="Add the measure").click()
    expect(page.get_by_role("row", name="task.accuracy")).to_contain_text("0.5")
    check(page)
