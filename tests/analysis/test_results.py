import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pandas as pd
import pytest

from cuewave.analysis.page import Page
from cuewave.analysis.results import Results
from cuewave.errors import Refusal

MARKUP = "<script>alert(1)</script> $x^$"


def page_with(text):
    page = Page(text, 7, warnings=[text])
    page.section(text)
    page.table(text, pd.DataFrame({text: [text]}), text)
    with page.figure(text, text, 1) as figure:
        figure.text(0.1, 0.5, text)
    return page


def test_peoples_text_stays_text():
    html = page_with(MARKUP).html()
    assert "<script" not in html
    assert html.count("&lt;script&gt;") >= 9


def test_a_page_loads_nothing_and_states_its_seed_and_versions():
    html = page_with("a").html()
    assert not re.search(r'(src|href)="(?!#)', html)
    assert re.search(rf"Seed 7\..*pandas {pd.__version__}", html, re.DOTALL)


def test_threads_draw_the_same_page():
    with ThreadPoolExecutor(3) as pool:
        assert len({page.html() for page in pool.map(page_with, "aaaaaa")}) == 1


def test_saved_text_is_no_formula_and_figures_stand_alone(tmp_path):
    table = pd.DataFrame({"subject": ["=1+1"], "bias": [-0.5]})
    Results({"measures": table}, page_with("a")).save(tmp_path / "new" / "out")
    assert (tmp_path / "new/out/measures.csv").read_text() == "subject,bias\n'=1+1,-0.5\n"
    assert ElementTree.parse(tmp_path / "new/out/figure-01-a.svg").getroot().tag.endswith("svg")


def test_a_failed_save_leaves_earlier_results_whole(tmp_path):
    def fail(path):
        raise OSError("disk full")

    Results({"a": pd.DataFrame({"x": [1]})}, Page("First", 0)).save(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(OSError, match="disk full"):
        Results({"a": pd.DataFrame({"x": [2]})}, Page("Second", 0), {"b": fail}).save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(Refusal, match="is a file"):
        Results({}, Page("a", 0)).save(tmp_path / "out")
