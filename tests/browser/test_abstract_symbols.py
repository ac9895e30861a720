"""Measures the abstract symbols as the browser draws them."""

import re
from hashlib import sha256
from io import BytesIO
from string import ascii_uppercase

import numpy as np
import pytest
from matplotlib.image import imread

from cuewave.parts.robot.symbols import SETS
from tests.browser.robot_script import begin_script, figure_page
from tests.support import glyphs

SYMBOLS = [f"{name}-{letter}" for name in SETS["abstract"] for letter in ascii_uppercase[:24]]
SIDE = 24 * glyphs.SIZE

_CONTACT_SHEET = """(side) => {
  const symbols = [...document.querySelectorAll(".robot-figure [data-symbol]")];
  const sheet = document.querySelector(".robot-figure");
  symbols.forEach((symbol, i) =>
    symbol.setAttribute("transform", `translate(${30 * (i % 24)} ${30 * Math.floor(i / 24)})`));
  sheet.replaceChildren(...symbols);
  sheet.setAttribute("class", "");
  sheet.setAttribute("viewBox", "-3 -3 720 720");
  Object.assign(sheet.style, { width: `${side}px`, flex: "none", background: "white" });
  document.body.replaceChildren(sheet);
  return symbols.map((symbol) => symbol.dataset.symbol + symbol.innerHTML).join("");
}"""


@pytest.fixture(scope="module")
def sheet(browser):
    page = browser.new_page(viewport={"width": SIDE, "height": SIDE})
    begin_script(page, [figure_page({"name": "robot-lineup", "symbols": SYMBOLS})]).trial()
    markup = page.evaluate(_CONTACT_SHEET, SIDE)
    dark = 1 - imread(BytesIO(page.screenshot()))[..., 0]
    page.close()
    rows = (dark / dark.max()).reshape(24, glyphs.SIZE, 24, glyphs.SIZE)
    return markup, rows.swapaxes(1, 2).reshape(-1, glyphs.SIZE, glyphs.SIZE)


@pytest.mark.long
def test_each_name_means_the_shape_that_it_always_has(sheet):
    markup, _ = sheet
    shapes = re.findall(r'(abstract\d\d-[A-X])<path d="(.*?)"', markup)
    assert len(shapes) == 576
    assert sha256(str(shapes).encode()).hexdigest()[:16] == "2155f834e473ffdc"


def test_they_are_matched_in_ink_and_complexity(sheet):
    _, drawings = sheet
    for measure in (glyphs.ink_share(drawings), glyphs.perimetric_complexity(drawings)):
        assert measure == pytest.approx(measure.mean(), rel=0.06)
        assert measure.reshape(24, 24).mean(axis=1) == pytest.approx(measure.mean(), rel=0.015)


def test_none_is_like_another_or_a_known_character_however_it_is_turned(sheet):
    seen = glyphs.glances(sheet[1])
    alike = glyphs.likeness(seen, seen)
    np.fill_diagonal(alike, 0)
    assert alike.max() < 0.81
    assert max(alike[n : n + 24, n : n + 24].max() for n in range(0, 576, 24)) < 0.65
    assert glyphs.likeness(seen, glyphs.glances(glyphs.characters())).max() < 0.76
