"""The pages whose work may grow with a study's file, on `specimens.long_draft`."""

import io
import zipfile

from cuewave.conduct.studies.lifecycle import find_study
from cuewave.study.forms.sheets import TOPICS
from tests.benchmarks.specimens import THRESHOLDS, experiment_files
from tests.support.experiments import launch_unpiloted
from tests.support.studies import prolific_link
from tests.support.visitor import Visitor
from tests.web.admin.forms import Page
from tests.web.admin.setup_form import SetupForm, stored_text

DRAFT = "/admin/studies/draft"
_PAGES = ("setup", "file", "wording", "parts", "ethics", "versions", "changes", "sentences.po")
_FORMS = (*TOPICS, "wave?which=2", "part?which=q0", "part?which=robot", "part?which=task")


def tour(site, scale):
    for page in (*_PAGES, "changes?old=1", "page?part=task"):
        site.view(page, f"{DRAFT}/{page}")
    for form in _FORMS:
        site.view(f"form: {form}", f"{DRAFT}/setup/{form}")
    _forms(site)
    _editors(site)
    _copies(site, scale)
    _once_launched(site)


def _version(site):
    with site.lab.db.read() as tx:
        return find_study(tx, "draft").version


def _forms(site):
    """Each save is timed with the page that it leads to, which is Setup's picture."""
    for topic, typed in {
        "study": {"study.title": "Another title"},
        "wave?which=2": {"wave.base_pay": "5.50"},
        "part?which=q0": {"part.title": "Another title"},
        "groups": {"study.groups.0.capacity": "4000"},
        "rules": {"study.rules.0.meaning": "Was not reading"},
    }.items():
        form = SetupForm(site.researcher, topic, "draft").fill(typed)
        with site.timing(f"redraw with its preview: {topic}"):
            form.do("preview")
        with site.timing(f"save: {topic}"):
            assert "Saved, as version" in form.save().text
    for name, act in {
        "move a part": {"do": "up", "day": 0, "part": "q0"},
        "swap two waves": {"do": "swap", "day": 7, "other": 14},
    }.items():
        before = _version(site)
        site.submit(name, f"{DRAFT}/arrange", "Setup", version=before, **act)
        assert _version(site) == before + 1


def _editors(site):
    text = stored_text(site.lab, "draft").replace("Questionnaire 2", "Another title", 1)
    site.submit("save: the file", f"{DRAFT}/file", "Saved", text=text, version=_version(site))
    site.submit("save: wording", f"{DRAFT}/wording", "Saved", title="New", version=_version(site))
    sentences = site.researcher.get(f"{DRAFT}/sentences.po").data
    changed = sentences.replace(b'msgstr "Continue"', b'msgstr "Go on"')
    site.submit("save: sentences", f"{DRAFT}/sentences", "version", file=_upload(changed, "en.po"))
    back = {"earlier": 1, "version": _version(site)}
    site.submit("bring back a version", f"{DRAFT}/bring-back", "Versions", **back)


def _copies(site, scale):
    site.submit("copy", f"{DRAFT}/copy", "copied", new_name="copied")
    with site.timing("download as a zip"):
        zipped = site.researcher.get("/api/studies/draft/study.zip").data
    site.submit("load a zip", "/admin/study-zips", "loaded", name="loaded", file=_upload(zipped))
    page = Page(site.researcher, "/admin/studies/loaded/setup")
    with site.timing("delete a draft"):
        assert page.press("Delete this draft").path == "/admin/?"
    with zipfile.ZipFile(experiment := io.BytesIO(), "w") as archive:
        for path, content in experiment_files(scale).items():
            archive.writestr(path, content)
    upload = {"name": "uploaded", "file": _upload(experiment.getvalue())}
    site.submit("upload an experiment", "/admin/experiments", "Setup", **upload)
    preset = {"name": "fresh", "preset": "robot-case-control"}
    site.submit("start from a preset", "/admin/studies", "Setup", **preset)


def _upload(content, name="upload.zip"):
    return io.BytesIO(content), name


def _once_launched(site):
    launch_unpiloted(site.lab, "draft")
    for page in ("", "/setup", "/methods", "/recruitment", "/payments", "/people", "/exports"):
        site.view(f"launched: {page[1:] or 'overview'}", DRAFT + page)
    site.view("participant: first page", prolific_link(study="draft"))
    for who in ("first", "second"):
        person = Visitor(site.app.test_client(), prolific_link(who, study="draft"))
        with site.timing("participant: enrol and first step"):
            person.enter().next()
    page = Page(site.researcher, f"{DRAFT}/amend")
    text = stored_text(site.lab, "draft").replace(*THRESHOLDS, 1)
    with site.timing("amendment: propose and preview"):
        page.press("Show the difference", text=text, reason="Stricter")
    with site.timing("amendment: make"):
        assert page.press("Make the amendment").path.startswith(f"{DRAFT}/methods"), page.text
