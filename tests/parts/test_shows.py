"""What a trial shows is declared once, and the wire and the browser's types follow from it."""

import re
import shutil
import subprocess

import pytest
from pydantic import ValidationError

from cuewave.parts.base import Inline, Prose, Show
from cuewave.parts.consent import Consent
from cuewave.parts.registry import part_types
from cuewave.parts.screens import page, pages
from cuewave.parts.settings import Section
from cuewave.web.prose import for_display
from tests.support import wire_types


class Card(Section):
    front: Inline[str]


class DeckShow(Show):
    kind = "test-deck"
    rules: Prose
    cards: list[Card]
    note: str = "**plain**"


@pytest.mark.long
def test_the_generated_types_are_up_to_date():
    written = {*wire_types.SOURCE.glob("plugins/*/wire.ts"), wire_types.SOURCE / "protocol.ts"}
    assert {path: path.read_text("utf-8") for path in written} == wire_types.files(), (
        "Run python -m tests.support.wire_types"
    )


def test_the_compiler_finds_each_use_of_a_renamed_field(tmp_path):
    source = shutil.copytree(wire_types.SOURCE, tmp_path / "static/src")
    shutil.copy(wire_types.ROOT / "tsconfig.json", tmp_path)
    (tmp_path / "node_modules").symlink_to(wire_types.ROOT / "node_modules")
    renamed = {
        "plugins/robot/wire.ts": ("go_points", "plugins/robot/index.ts"),
        "plugins/gem/wire.ts": ("won", "plugins/gem/figures.ts"),
        "plugins/form/wire.ts": ("label_html", "plugins/form/fields.ts"),
        "plugins/consent/wire.ts": ("agreed", "plugins/consent/index.ts"),
        "protocol.ts": ("consented", "runner/steps.ts"),
    }
    for name, (field, _) in renamed.items():
        text = (source / name).read_text("utf-8")
        (source / name).write_text(re.sub(rf"\b{field}:", "renamed:", text), "utf-8")
    tsc = [wire_types.ROOT / "node_modules/.bin/tsc"]
    said = subprocess.run(tsc, cwd=tmp_path, capture_output=True, text=True, timeout=120).stdout
    faulty = set(re.findall(r"^static/src/(\S+)\(\d+,\d+\): error", said, re.MULTILINE))
    assert faulty == {user for _, user in renamed.values()}


def test_every_built_in_kind_is_declared():
    built_in = (part for part in part_types().values() if part.__module__.startswith("cuewave."))
    issued = {each for part in built_in for each in part.responses.items()}
    assert len(issued) == 13
    assert issued <= {(kind, show.response) for kind, show in Show.by_kind.items()}


def test_a_default_is_not_stored_unless_it_was_given():
    assert DeckShow(rules="", cards=[]).trial().show == {"rules": "", "cards": []}
    assert DeckShow(rules="", cards=[], note="**plain**").trial().show["note"] == "**plain**"


def test_a_misspelt_field_is_refused():
    with pytest.raises(ValidationError, match="notes"):
        DeckShow(rules="", cards=[], notes="")


def test_prose_goes_out_as_html_too_and_is_stored_without():
    trial = DeckShow(rules="# A <b>", cards=[Card(front="**B**")], note="**C**").trial()
    [sent] = for_display([{"kind": trial.kind, "show": trial.show}])
    assert sent["show"] == {
        "rules": "# A <b>",
        "rules_html": "<h2>A &lt;b&gt;</h2>\n",
        "cards": [{"front": "**B**", "front_html": "<strong>B</strong>"}],
        "note": "**C**",
    }
    assert trial.show == {"rules": "# A <b>", "cards": [{"front": "**B**"}], "note": "**C**"}


def test_an_undeclared_kind_goes_out_as_it_is():
    trials = [{"kind": "undeclared", "show": {"text": "**A**"}}]
    assert for_display(trials) == trials


def test_a_figure_may_be_a_plain_dict():
    figure = {"name": "dots", "count": 3, "colour": None}
    assert pages([page("A", "B", figure)]).show == {
        "pages": [{"title": "A", "text": "B", "figure": figure}],
        "button": "Continue",
    }


def test_the_consent_form_holds_only_what_its_fingerprint_always_covered():
    assert Consent(type="consent", text="Text").form().trial().show == {
        "title": "Your consent",
        "text": "Text",
        "who_may_take_part": ["You are 18 or over."],
    }
