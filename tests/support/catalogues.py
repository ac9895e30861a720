"""Brings each `locales` folder up to date with the code: `python -m tests.support.catalogues`."""

import re
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from cuewave.core.catalogues import TEMPLATE
from cuewave.parts.registry import generic, tasks
from cuewave.study.parsing import read_study
from cuewave.study.sentences import wording_of
from cuewave.study.starters import preset_text

ROOT = Path(__file__).parents[2]
OURS = [generic(), tasks()["robot"], tasks()["gem"]]
_METHODS = {".py": "python", ".ts": "javascript", ".html": "jinja2.ext:babel_extract"}
_KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2)}
_OPTIONS = {"silent": "false", "jsx": False, "parse_template_string": True}
_LOW_END = "A word that the lowest option of this questionnaire has in your language."


def sources(task):
    """A task has what lies in folders of its name, and cuewave itself the rest."""
    names = {each.name for each in OURS}
    for top in ("app/cuewave", "static/src", "templates"):
        for path in sorted((ROOT / top).rglob("*")):
            owner = next(iter(names.intersection(path.relative_to(ROOT).parts)), "generic")
            is_its = path.suffix in _METHODS and owner == task.name
            if is_its and re.search(r"\b(N?_|ngettext)\(", path.read_text("utf-8")):
                yield path


def template(task):
    catalog = Catalog()
    for path in sources(task):
        found = extract_from_file(
            _METHODS[path.suffix], path, _KEYWORDS, ["Translators:"], _OPTIONS, True
        )
        for _, english, notes, _ in found:
            catalog.add(english, None, [(_place(path), 0)], auto_comments=notes)
    for name, path in task.preset_files.items():
        written = path.read_text()
        for place, text in wording_of(read_study(preset_text(name))):
            # A default is marked in the code, and a preset may take its wording from another.
            if text.strip() and text.strip().splitlines()[0][:40] in written:
                notes = [_LOW_END] * (place[-1] == "low_end")
                catalog.add(text, None, [(_place(path), 0)], auto_comments=notes)
    return catalog


def _place(path):
    return (
        path.relative_to(ROOT).as_posix().removeprefix("app/cuewave/").removeprefix("static/src/")
    )


def written(catalog, header):
    """Without dates or line numbers, which would change it needlessly."""
    output = BytesIO()
    write_po(
        output, catalog, width=100, omit_header=True, include_lineno=False, ignore_obsolete=True
    )
    return f"{header}\n\n{output.getvalue().decode().strip()}\n"


_TEMPLATE_HEADER = """# What participants read. Made from the code, so not to be edited.
msgid ""
msgstr "Content-Type: text/plain; charset=utf-8\\n\""""


def files(task):
    """What each file of the task's folder should hold."""
    wanted = template(task)
    yield task.locales / TEMPLATE, written(wanted, _TEMPLATE_HEADER)
    for path in sorted(task.locales.glob("*.po")):
        with path.open("rb") as file:
            old = read_po(file)
        new = Catalog(old.locale)
        for message in filter(lambda each: each.id, wanted):
            kept = old.get(message.id)
            is_same = kept and kept.id == message.id
            new.add(
                message.id, kept.string if is_same else None, auto_comments=message.auto_comments
            )
        yield path, written(new, path.read_text("utf-8").partition("\n\n")[0].strip())


if __name__ == "__main__":
    for task in OURS:
        for path, text in files(task):
            path.write_text(text, "utf-8")
