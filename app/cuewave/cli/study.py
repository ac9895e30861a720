from pathlib import Path
from typing import BinaryIO

import click

from cuewave.cli._amending import confirm_amendment, link_root, yes_option
from cuewave.cli._versions import COMMANDS, VERSION


@click.group("study", commands=COMMANDS)
def command() -> None:
    """Create, edit, check, launch, amend, copy and close studies."""


class _PresetOption(click.Option):
    """Finding the presets imports the tasks, which only this command's help should wait for."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from cuewave.study.starters import presets_by_task

        self.help = " or ".join(", ".join(presets_by_task()).rsplit(", ", 1)) + "."
        return super().get_help_record(ctx)


@command.command()
@click.argument("name")
@click.option("--preset", cls=_PresetOption)
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, path_type=Path),
    help="Your own jsPsych experiment: its folder, a zip of it, or its one HTML file.",
)
@click.option("--page", metavar="FILE", help="The HTML file that starts it, if there are several.")
def new(name: str, preset: str | None, source: Path | None, page: str | None) -> None:
    """Create a draft from a preset, or from your own experiment."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import create_study
    from cuewave.study.starters import preset_files, preset_text

    if source and not preset:
        _new_from(name, source, page)
    elif preset and not (source or page):
        create_study(open_lab(), name, preset_text(preset), preset_files(preset))
        click.echo(f"Created the draft {name}. To edit it: cuewave study pull {name} -o {name}")
    else:
        raise click.UsageError("Give either --preset NAME, or --from PATH and perhaps --page FILE.")


def _new_from(name: str, source: Path, page: str | None) -> None:
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import create_study, find_study, launch_blockers
    from cuewave.conduct.studies.links import wave_links
    from cuewave.conduct.studies.remarks import experiment_remarks
    from cuewave.study.experiment import read_experiment

    experiment = read_experiment(source)
    page = experiment.chosen(page)
    lab = open_lab()
    create_study(lab, name, *experiment.as_study(name, page))
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file, problems = lab.file(tx, study), launch_blockers(lab, tx, study)
        remarks = experiment_remarks(lab, tx, study)
    click.echo("\n".join([f"Created the draft {name}.", *experiment.news(page), *remarks]))
    click.echo(f"Before launch (`cuewave study pull {name} -o {name}` writes the study file):")
    for problem in problems:
        click.echo(f"- {problem}")
    link = wave_links(study, file, link_root(lab.settings.public_url))[0].pilot_link
    click.echo(f"While `cuewave serve` is running, pilot it at {link}")


@command.command("list")
def list_studies() -> None:
    """List the studies, with their state, version and any open alerts."""
    from cuewave.conduct.lab import open_lab
    from cuewave.core.words import count_of
    from cuewave.dashboard.server import all_studies, open_alerts_by_study

    lab = open_lab()
    alerts = open_alerts_by_study(lab)
    for study in all_studies(lab):
        fields = [study.name, study.state, f"version {study.version}"]
        if count := alerts.get(study.id):
            fields.append(count_of(count, "open alert", "open alerts"))
        click.echo("\t".join(fields))


@command.command()
@click.argument("name")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--version", type=VERSION, help="An earlier version.")
@click.option("--force", is_flag=True, help="Overwrite files that differ.")
def pull(name: str, output: Path, version: int | None, force: bool) -> None:
    """Write study.toml and its files to a folder."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import find_study, study_files, study_text
    from cuewave.study.folder import STUDY_FILE, write_folder

    lab = open_lab()
    with lab.db.read() as tx:
        study = find_study(tx, name)
        version = version or study.version
        text, files = study_text(tx, study, version), study_files(tx, study, version)
        parts = lab.version(tx, study.id, version).parts.values()
    write_folder(output, text, files, force=force)
    _marker(output, name).write_text(str(study.version))
    click.echo(f"Wrote version {version} to {output / STUDY_FILE}.")
    if not files and any(part.folders() for part in parts):
        click.echo("No files are stored for it: it had none, or they were pruned.")


@command.command()
@click.argument("name")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option("--force", is_flag=True, help="Replace a version that was saved since the pull.")
def push(name: str, folder: Path, force: bool) -> None:
    """Validate a folder's study.toml, and store it as a new version."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import push_study
    from cuewave.study.folder import read_folder

    based_on = None if force else _pulled_version(folder, name)
    version = push_study(open_lab(), name, *read_folder(folder), based_on=based_on)
    _note_version(folder, name, version)
    click.echo(f"{name} is at version {version}.")


@command.command()
@click.argument("name")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option("--reason", required=True, metavar="TEXT", help="Why. Methods will list it.")
@click.option("--force", is_flag=True, help="Replace a version that was saved since the pull.")
@yes_option
def amend(name: str, folder: Path, reason: str, force: bool, yes: bool) -> None:
    """Change a launched study, on the record.

    It can mend an own experiment's files, raise pay, correct a rule or measure, or add a wave after
    the last. It shows the difference and who would change, and then asks.

    Mended files need a pilot first: it prints the link, and you run it again afterwards.
    """
    from cuewave.conduct.amendments import proposing
    from cuewave.conduct.lab import open_lab
    from cuewave.study.folder import read_folder

    lab, based_on = open_lab(), None if force else _pulled_version(folder, name)
    version = proposing.propose(lab, name, *read_folder(folder), reason=reason, based_on=based_on)

    def announce(said: str) -> None:
        _note_version(folder, name, version)
        click.echo(said)

    confirm_amendment(lab, name, version, yes=yes, once_made=announce)


@command.command()
@click.argument("name")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The .po file to write."
)
@click.option("--version", type=VERSION, help="Write those of an earlier version.")
@click.option("--force", is_flag=True, help="Overwrite a file that is there.")
@click.option(
    "--load", type=click.File("rb"), help="An edited .po file, to store as a new version."
)
def sentences(
    name: str, output: Path | None, version: int | None, force: bool, load: BinaryIO | None
) -> None:
    """Write out all that participants read, to correct or translate, or load it back."""
    from cuewave.conduct.lab import open_lab
    from cuewave.errors import Refusal
    from cuewave.operations.sentence_edits import save_sentences, sentences_to_edit
    from cuewave.study.sentence_file import MAX_BYTES

    if load and not (output or version):
        click.echo(save_sentences(open_lab(), name, load.read(MAX_BYTES + 1)))
    elif output and not load:
        if output.exists() and not force:
            raise Refusal(f"{output} is there already. Choose another name, or add --force.")
        output.write_bytes(sentences_to_edit(open_lab(), name, version))
        click.echo(f"Wrote {output}. After editing: cuewave study sentences {name} --load {output}")
    else:
        raise click.UsageError("Give either -o FILE and perhaps --version, or --load FILE.")


@command.command()
@click.argument("name")
@click.confirmation_option(prompt="The files of earlier drafts will be deleted for good. Go on?")
def prune(name: str) -> None:
    """Delete the files of earlier drafts and dropped amendments, to make room.

    Every study.toml is kept, and so is every file that a real participant was or can be shown.
    """
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import find_study
    from cuewave.conduct.studies.versions import prune_drafts
    from cuewave.core.words import count_of

    lab = open_lab()
    with lab.db.read() as tx:
        study = find_study(tx, name)
    pruned = count_of(len(prune_drafts(lab, study)), "version", "versions")
    click.echo(f"Deleted the files of {pruned}.")


def _marker(folder: Path, name: str) -> Path:
    """Holds the latest version at the time of the pull, so that a push undoes no later edit."""
    return (folder if folder.is_dir() else folder.parent) / f".{name}.version"


def _pulled_version(folder: Path, name: str) -> int | None:
    marker = _marker(folder, name)
    pulled = marker.read_text().strip() if marker.exists() else ""
    return int(pulled) if pulled.isdecimal() else None


def _note_version(folder: Path, name: str, version: int) -> None:
    if (marker := _marker(folder, name)).exists():
        marker.write_text(str(version))


def _check_folder(name: str, folder: Path | None, stored: str) -> None:
    """Or someone who has edited a pulled folder would take the stored version's check for its."""
    from cuewave.study.folder import STUDY_FILE, read_folder
    from cuewave.study.parsing import parse_study

    if folder:
        text, files = read_folder(folder)
        parse_study(text, frozenset(files))
        click.echo(f"The study file in {folder} has no errors.")
    pulled = (
        each for each in (Path(name), Path()) if each.is_dir() and _pulled_version(each, name)
    )
    if folder := folder or next(pulled, None):
        path = folder / STUDY_FILE if folder.is_dir() else folder
        if path.is_file() and path.read_text("utf-8-sig", "replace") != stored:
            click.echo(
                f"{path} differs from the stored version, which the rest of this check is about. "
                f"To store it: cuewave study push {name} {folder}"
            )


@command.command()
@click.argument("name")
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(exists=True, path_type=Path)
)
def check(name: str, folder: Path | None) -> None:
    """List everything that blocks a launch, with each wave's length and pay.

    With DIR, it first looks for errors in that folder's study.toml, and stores nothing.

    For an own experiment, it shows what the latest pilots found.

    After launch, it lists the amendments, and the sessions in which a rule or bonus lacked some of
    its rows.
    """
    from cuewave.conduct.amendments import history
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import find_study, launch_blockers, study_text
    from cuewave.conduct.studies.measure_checks import advice, doubtful_sessions
    from cuewave.conduct.studies.pilot_findings import latest_pilots
    from cuewave.core.money import format_amount
    from cuewave.core.words import count_of
    from cuewave.study.condition_words import conditions_in_words
    from cuewave.study.device_notes import devices_in_words
    from cuewave.study.language_notes import language_notes
    from cuewave.study.launch import cost, estimates
    from cuewave.study.problems import StudyRefusal

    lab = open_lab()
    with lab.db.read() as tx:
        study = find_study(tx, name)
        _check_folder(name, folder, study_text(tx, study))
        file, problems = lab.file(tx, study), launch_blockers(lab, tx, study)
        notes = [
            line for pilot in reversed(latest_pilots(lab, tx, study)) for line in pilot.lines()
        ]
        notes += [*advice(lab, tx, study), *doubtful_sessions(lab, tx, study)]
        notes += map(str, history.listed(tx, study))
    notes += language_notes(file, launched=study.launched_at is not None)
    for each in estimates(file):
        click.echo(
            f"Day {each.wave.day}: about {count_of(each.minutes, 'minute', 'minutes')}, at "
            f"{format_amount(each.hourly_pay, file.pay.currency)} an hour"
            + (", which is below Prolific's minimum" if each.below_minimum else "")
        )
    for wave in file.waves:
        click.echo(f"Day {wave.day} admits {devices_in_words(file, wave)}.")
    click.echo(f"One person costs at most {cost(file).one_person}.")
    for what, when in conditions_in_words(file):
        click.echo(f"{what} when {when}.")
    for note in notes:
        click.echo(note)
    if problems:
        raise StudyRefusal(f'"{name}" is not ready to launch:', problems)
    click.echo("Nothing blocks a launch.")


@command.command()
@click.argument("name")
def launch(name: str) -> None:
    """Freeze the design and let people in. Also reopens a paused or closed study."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.prolific.sync import follow_state
    from cuewave.conduct.studies.lifecycle import launch_study

    lab = open_lab()
    launch_study(lab, name)
    told = follow_state(lab, name)
    click.echo(f"{name} is live.{told} `cuewave study links {name}` gives its links and codes.")


@command.command()
@click.argument("name")
def links(name: str) -> None:
    """Show each wave's links and completion codes, and a link to pilot it."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.studies.lifecycle import find_study
    from cuewave.conduct.studies.links import wave_links

    lab = open_lab()
    with lab.db.read() as tx:
        study = find_study(tx, name)
        file = lab.file(tx, study)
    for each in wave_links(study, file, link_root(lab.settings.public_url)):
        click.echo(f"Day {each.wave.day}")
        for label, text in {**each.links, **each.codes, "Pilot": each.pilot_link}.items():
            click.echo(f"  {label}: {text}")
        for group, link in each.group_links.items():
            click.echo(f"  Pilot in {group}: {link}")


@command.command()
@click.argument("name")
def pause(name: str) -> None:
    """Turn newcomers away. Follow-ups go on."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.prolific.sync import follow_state
    from cuewave.conduct.studies.lifecycle import pause_study

    lab = open_lab()
    pause_study(lab, name)
    click.echo(f"{name} is paused.{follow_state(lab, name)}")


@command.command()
@click.argument("name")
def close(name: str) -> None:
    """Start no more sessions. Those under way may finish."""
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.prolific.sync import follow_state
    from cuewave.conduct.studies.lifecycle import close_study

    lab = open_lab()
    close_study(lab, name)
    click.echo(f"{name} is closed.{follow_state(lab, name)}")
