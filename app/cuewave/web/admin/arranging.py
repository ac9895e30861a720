"""The buttons of Setup's picture, and the page that adds a part."""

from collections.abc import Callable
from typing import Literal

from flask import g, request, url_for
from flask.typing import ResponseReturnValue

from cuewave.conduct.studies.lifecycle import study_text
from cuewave.errors import NotFound, Refusal
from cuewave.operations import form_edits
from cuewave.operations.form_edits import Change
from cuewave.parts.registry import part_types
from cuewave.study.experiment import NOT_CHOSEN, read_upload, starting_from
from cuewave.study.forms import arranging, labels, typed
from cuewave.study.forms.sheets import free_name, in_plain_words, part_name
from cuewave.study.problems import StudyRefusal
from cuewave.study.toml_edits import Tables, as_tables, same
from cuewave.web.admin import asking, posted
from cuewave.web.admin.editing import Version
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, study_page, viewing
from cuewave.web.admin.setup_forms import proposal_in_hand

Verb = Literal["up", "down", "out", "give", "delete", "swap", "remove"]


def _save(name: str, change: Change) -> None:
    with viewing(name) as view:
        proposal = proposal_in_hand(view)
    try:
        form_edits.save(g.lab, name, change, proposal.reason if proposal else None)
    except StudyRefusal as refusal:
        lines = (in_plain_words(each, change.tables) for each in refusal.problems)
        raise Refusal("\n".join(["Nothing was changed, because of this:", *lines])) from None


@blueprint.post("/studies/<name>/arrange")
def arrange(
    name: str, *, do: Verb, version: Version, day: int = 0, part: str = "", other: int = 0
) -> ResponseReturnValue:
    with viewing(name) as view:
        seen = as_tables(study_text(view.tx, view.study, version))

    def as_seen(tables: Tables) -> Tables:
        if not same(tables["waves"], seen["waves"]):
            raise Refusal("The waves have changed since you opened the page. Look, and try again.")
        return tables

    here = f"{day}-{part}"
    swapped = f"Days {day} and {other} were swapped. Their rules and conditions went with them."
    acts: dict[str, tuple[Callable[[Tables], Tables], str, str]] = {
        "up": (lambda t: arranging.move_part(t, day, part, -1), "", f"up-{here}"),
        "down": (lambda t: arranging.move_part(t, day, part, 1), "", f"down-{here}"),
        "out": (lambda t: arranging.take_part_out(t, day, part), "", f"add-{day}"),
        "give": (lambda t: arranging.give_part(t, day, part), "", f"part-{here}"),
        "swap": (lambda t: arranging.swap_waves(as_seen(t), day, other), swapped, f"wave-{other}"),
        "delete": (lambda t: arranging.delete_part(t, part), f"Deleted the part {part}.", ""),
        "remove": (lambda t: arranging.remove_wave(as_seen(t), day), f"Removed day {day}.", ""),
    }
    make, said, anchor = acts[do]
    removes = do in ("out", "delete", "remove")
    _save(name, Change(make, removes=removes, agreed=asking.agreed()))
    return back(said, url_for(".setup", name=name, _anchor=anchor or None))


@blueprint.get("/studies/<name>/parts")
def choose_part(name: str) -> str:
    with viewing(name) as view:
        day, proposal = request.args.get("day", 0, type=int), proposal_in_hand(view)
        file = view.lab.version(view.tx, view.study.id, (proposal or view.study).version)
        if not (wave := next((each for each in file.waves if each.day == day), None)):
            raise NotFound("This study has no such wave. Go back to Setup, and choose one.")
        others = form_edits.other_studies(g.lab, view.tx, view.study)
        kinds = {
            kind: (labels.part_label(kind), labels.for_a_form(model.__doc__ or ""))
            for kind, model in part_types().items()
            if kind != "custom"
        }
        return study_page(
            "add_part",
            view,
            wave=wave,
            its_own=[part for part in file.parts if part not in wave.part_names],
            proposed=1 if proposal else None,
            part_kinds=dict(sorted(kinds.items(), key=lambda each: each[1])),
            library=dict(form_edits.pasted_questionnaires(others)),
            suggested=free_name("task", file.parts),
        )


@blueprint.post("/studies/<name>/parts/experiment")
def add_experiment(name: str, *, day: int, part: str, minutes: str) -> ResponseReturnValue:
    if not (upload := posted.files().get("file")):
        raise Refusal("Choose the experiment's zip file.")
    experiment = read_upload(*upload)
    with viewing(name) as view:
        parts = view.file.parts
    try:
        part, length = part_name(part, parts), typed.number(minutes)
    except ValueError as error:
        raise Refusal(str(error)) from None
    folder = free_name(part, [folder for each in parts.values() for folder in each.folders()])
    start = as_tables(starting_from(f"[parts.{part}]", part, experiment.folder, experiment.page))
    table = {"type": "custom", "folder": folder, **start["parts"][part], "typical_minutes": length}

    def make(tables: Tables) -> Tables:
        if part in tables["parts"] or any(
            p.get("folder") == folder for p in tables["parts"].values()
        ):
            raise Refusal(f"A part called {part} has just been added. Choose another name.")
        return arranging.give_part(tables | {"parts": tables["parts"] | {part: table}}, day, part)

    _save(name, Change(make, experiment.within(folder)))
    news = "\n".join([f"Added {part} to day {day}.", *experiment.news(experiment.page)])
    ask = url_for(".start_page", name=name, part=part)
    return back(news, ask if table["page"] == NOT_CHOSEN else url_for(".setup", name=name))
