"""The Exports page's lines for pandas and R, run as they are copied."""

import re
import shutil
import subprocess
from html import unescape
from http.client import IncompleteRead

import pytest

from cuewave.operations import accounts
from tests.dashboard.cast import STUDY, play, ruled_study
from tests.support.servers import serve_in_thread
from tests.support.studies import exported
from tests.web.admin.researcher import Researcher

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


class Line:
    """Between the script and the app. It can drop the connection at the end of a row."""

    def __init__(self, app):
        self.app, self.cut = app, False

    def __call__(self, environ, start_response):
        body = b"".join(self.app(environ, start_response))
        return [b"".join(body.splitlines(keepends=True)[:4]) if self.cut else body]


@pytest.fixture
def line(app):
    return Line(app)


@pytest.fixture
def lines(app, lab, client, line, monkeypatch):
    ruled_study(lab)
    play(client, "P1")
    monkeypatch.setenv("CUEWAVE_TOKEN", accounts.new_token(lab, "script"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    html = Researcher(app).get(f"{STUDY}/exports?day=0&included=1").text
    copyable = re.findall(r'class="label">(.*?)</span><code tabindex="0">(.*?)</code>', html, re.S)
    with serve_in_thread(line) as url:
        yield {label: unescape(code).replace("http://localhost", url) for label, code in copyable}


@pytest.mark.sqlite_is_enough
def test_pandas_reads_the_table_and_fails_on_a_cut_off_download(lab, lines, line):
    exec(lines["pandas"], names := {})
    assert names["data"].equals(exported(lab, "robot-trials"))
    line.cut = True
    with pytest.raises(IncompleteRead):
        exec(lines["pandas"], {})


@needs_r
@pytest.mark.sqlite_is_enough
def test_r_reads_the_table_and_fails_on_a_cut_off_download(lab, lines, line, tmp_path):
    # As in a console, where the lines after an error still run.
    script = f"options(error = expression())\n{lines['R']}\ncat(dim(data), sum(data$outcome))\n"
    (tmp_path / "read.R").write_text(script)

    def run():
        return subprocess.run(["Rscript", "read.R"], cwd=tmp_path, capture_output=True, text=True)

    trials = exported(lab, "robot-trials")
    assert run().stdout == f"8 {trials.shape[1]} {trials.outcome.sum()}"
    line.cut = True
    cut_off = run()
    assert (cut_off.stdout, "Error in download.file" in cut_off.stderr) == ("", True)
