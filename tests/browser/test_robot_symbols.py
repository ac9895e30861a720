"""Compares the symbols as a glance would: blurred, by the correlation of their pixels."""

from io import BytesIO
from string import ascii_uppercase

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.ndimage import gaussian_filter

from tests.browser.robot_script import begin_script, figure_page

SYMBOLS = [f"set{number}-{letter}" for number in range(1, 5) for letter in ascii_uppercase[:24]]
SYMBOLS += [f"practice-{letter}" for letter in "ABCD"]
SIZE = 60

_CONTACT_SHEET = """(size) => {
  const symbols = [...document.querySelectorAll(".robot-figure [data-symbol]")];
  const sheet = document.querySelector(".robot-figure");
  symbols.forEach((symbol, i) => symbol.setAttribute("transform", `translate(0 ${30 * i})`));
  sheet.replaceChildren(...symbols);
  sheet.setAttribute("class", "");
  sheet.setAttribute("viewBox", `-3 -3 30 ${30 * symbols.length}`);
  Object.assign(sheet.style, { width: `${size}px`, flex: "none", background: "white" });
  document.body.replaceChildren(sheet);
}"""


@pytest.fixture(scope="module")
def ink(browser):
    page = browser.new_page(viewport={"width": SIZE, "height": SIZE * len(SYMBOLS)})
    begin_script(page, [figure_page({"name": "robot-lineup", "symbols": SYMBOLS})]).trial()
    page.evaluate(_CONTACT_SHEET, SIZE)
    pixels = imread(BytesIO(page.screenshot()))
    page.close()
    return 1 - pixels[..., 0].reshape(len(SYMBOLS), SIZE, SIZE)


def similarity(ink, others):
    blurred = [
        gaussian_filter(stack, (0, 1.5, 1.5)).reshape(len(ink), -1) for stack in (ink, others)
    ]
    matrix = np.corrcoef(*blurred)[: len(ink), len(ink) :]
    np.fill_diagonal(matrix, np.nan)
    return matrix


def closest(matrix):
    first, second = np.unravel_index(np.nanargmax(matrix), matrix.shape)
    return matrix[first, second], SYMBOLS[first], SYMBOLS[second]


def test_every_symbol_is_drawn_and_stays_on_the_chest_plate(ink):
    coverage = ink.mean(axis=(1, 2))
    assert coverage.min() > 0.05
    assert coverage.max() < 0.4
    assert ink[:, 4:-4, 4:-4].sum(axis=(1, 2)) == pytest.approx(ink.sum(axis=(1, 2)), abs=1)


def test_no_two_symbols_look_alike(ink):
    assert closest(similarity(ink, ink)) < (0.85,)


def test_no_symbol_is_another_turned_or_mirrored(ink):
    for side in (ink, ink[:, :, ::-1]):
        for turns in range(4):
            assert closest(similarity(ink, np.rot90(side, turns, (1, 2)))) < (0.88,)


def test_the_four_sets_are_about_equally_alike_inside_and_equally_dark(ink):
    sets = ink[:96].reshape(4, 24, SIZE, SIZE)
    assert np.ptp([np.nanmean(similarity(one, one)) for one in sets]) < 0.03
    assert np.ptp(sets.mean(axis=(1, 2, 3))) < 0.01
