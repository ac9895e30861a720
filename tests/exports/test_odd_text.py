import io
import json
import zipfile

import pytest

from cuewave.analysis.dispatch import TaskAnalysis, report_of
from cuewave.exports.export import tables_as_csv
from cuewave.exports.scope import Selection
from tests.dashboard.cast import arrive, ruled_study, subject_of
from tests.support.studies import exported, exported_bytes
from tests.web.admin.researcher import Researcher


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("a\0b", "a\ufffdb"),
        ("cut \ud83d, whole 😀, typed \\ud83d", "cut \ufffd, whole 😀, typed \\ud83d"),
        ('"\x1a\u2028\nsubject,session\n' * 200 + ".",) * 2,
    ],
    ids=["a NUL", "half an emoji", "long, with a header in it"],
)
def test_one_persons_text_breaks_no_save_page_export_or_report(lab, app, client, typed, kept):
    ruled_study(lab, after=("comments",))
    visitor = arrive(client, "P1")
    answer = visitor.answer(visitor.reach("form")[0])
    answer["data"]["answers"] = dict.fromkeys(answer["data"]["answers"], typed)
    body = json.dumps(visitor.credentials | {"responses": [answer]})
    assert client.post("/play/save", data=body).status_code == 200
    assert visitor.finish().code

    tables = tables_as_csv(lab, "study", TaskAnalysis("robot", "report").tables, Selection())
    assert len(report_of("robot", tables).tables["measures"]) == 1
    assert set(exported(lab, "surveys").text) == {kept}
    assert zipfile.ZipFile(io.BytesIO(exported_bytes(lab, "psych-ds"))).testzip() is None
    owner = Researcher(app)
    for page in ("", "/people", f"/people/{subject_of(lab, 'P1')}"):
        assert owner.get(f"/admin/studies/study{page}", follow_redirects=True).status_code == 200
