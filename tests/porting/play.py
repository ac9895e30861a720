"""Ports jsPsych experiments as a user would, plays each to its end, and checks what was saved.

    python -m tests.porting.play [--hints FILE] FOLDER_OR_ZIP...

Each becomes a study on a throwaway server, by `cuewave study new --from`, and is piloted in
Chromium with its waits skipped. It passes if the pilot ends as finished, the `custom-trials` export
equals jsPsych's own data, `custom-files` holds each text that the script sent to its old server,
and nothing then blocks a launch. The table goes to standard output, and the reasons for a failure
to standard error. The browser reaches loopback only.

The hints file is TOML, with a table named after each folder that needs one:

    [my-task]
    page = "task.html"    # given only if cuewave asks which page
    conditions = 4        # listed only if cuewave asks how many DataPipe has
    parameters = { id = "" }    # set only if cuewave points out one of those names
    answer = '(trial, {type, acts, jsPsych}) => type == "quiz" ? {choose: ["Red", "No"]} : {}'

`answer` is JavaScript. It may give `choose` (values or labels), `text` (to type), `key` (to answer
with, or null for none), `press` (a key, though jsPsych awaits none), `click` (a selector) and
`think` (milliseconds before acting).
"""

import argparse
import asyncio
import csv
import re
import secrets
import sys
import tempfile
import textwrap
import time
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZipFile

import tomlkit
from click.testing import CliRunner
from playwright.async_api import Error

from cuewave import cli
from cuewave.core.settings import Settings
from tests.browser.browsers import build_scripts
from tests.porting.browser import SCREEN, Person, open_browser
from tests.porting.comparing import differences, lost_saves
from tests.support.servers import Gunicorn, environment_for

PASSED = "passed"


@dataclass
class Result:
    folder: Path
    verdict: str = ""
    version: str = ""
    rows: int = 0
    saves: int = 0
    page_was_asked: bool = False
    details: list[str] = field(default_factory=list)


class RefusedError(Exception):
    pass


class User:
    """At the command line, with one study."""

    def __init__(self, settings, url, name):
        self.name, self.copy = name, settings.home / name
        self._runner = CliRunner(env=environment_for(settings) | {"CUEWAVE_PUBLIC_URL": url})

    def run(self, *words):
        result = self._runner.invoke(cli.main, list(map(str, words)), catch_exceptions=False)
        if result.exit_code:
            raise RefusedError(result.output.strip())
        return result.output

    def create(self, folder, page):
        """Whether it had to name the page."""
        new = ("study", "new", self.name, "--from", folder)
        try:
            self.run(*new)
        except RefusedError as refusal:
            if not page or "--page" not in str(refusal):
                raise
            self.run(*new, "--page", page)
            return True
        return False

    def fill_in(self, conditions, parameters):
        self.run("study", "pull", self.name, "-o", self.copy)
        path = self.copy / "study.toml"
        study = tomlkit.parse(path.read_text())
        study["contact"].update(name="A. Researcher", email="researcher@example.org")
        study["parts"]["consent"]["text"] = "This is a pilot."
        if conditions and "[counterbalance]" in self.blockers():
            study["counterbalance"] = {"condition": list(map(str, range(conditions)))}
        if any(f"reads `{name}`" in self.blockers() for name in parameters):
            study["parts"]["task"]["parameters"] = parameters
        path.write_text(tomlkit.dumps(study))
        self.run("study", "push", self.name, self.copy)

    def pilot_link(self):
        return re.search(r"Pilot: (\S+)", self.run("study", "links", self.name))[1]

    def export(self):
        """The columns, and the rows."""
        path = self.copy.with_suffix(".csv")
        self.run("export", self.name, "custom-trials", "--rehearsal", "-o", path)
        csv.field_size_limit(2**30)
        with path.open(newline="", encoding="utf-8-sig") as file:
            table = csv.DictReader(file)
            return table.fieldnames, list(table)

    def saved_files(self):
        path = self.copy.with_suffix(".zip")
        self.run("export", self.name, "custom-files", "--rehearsal", "-o", path)
        with ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name != "custom-saves.csv"]
            return [archive.read(name).decode(errors="replace") for name in names]

    def blockers(self):
        """What `study check` says, if it refuses."""
        try:
            self.run("study", "check", self.name)
        except RefusedError as refusal:
            return str(refusal)
        return None


async def pilot(browser, link, hint, options):
    """The person who played, and the ending that they reached."""
    async with await browser.new_context(viewport=SCREEN, screen=SCREEN) as context:
        page = await context.new_page()
        person = Person(page, hint, options.patience)
        await person.open(link)
        await page.click("#begin")
        await page.click(".consent .primary")
        last = page.locator(".ending, .problem")
        if not await person.play(last.count, options.limit):
            shown = " ".join((await page.frames[-1].inner_text("body")).split())
            return person, f"stuck at {person.at}, showing {shown[:200]!r}"
        ending = await last.first.get_attribute("data-ending")
        return person, ending or " ".join((await last.first.inner_text()).split())


async def port(browser, user, result, hints, options):
    result.page_was_asked = user.create(result.folder, hints.get("page"))
    user.fill_in(hints.get("conditions"), hints.get("parameters", {}))
    our_columns, _ = user.export()
    person, ending = await pilot(browser, user.pilot_link(), hints.get("answer"), options)
    result.version, result.rows = person.version, len(person.rows)
    result.saves = len(set(person.sent))
    wrong = differences(person.rows, user.export()[1], our_columns)
    blockers = user.blockers()
    faults = {
        "did not finish": [ending] * (ending != "finished"),
        "no data": ["jsPsych made no row"] * (not person.rows),
        "data differ": wrong[:5],
        "a save is lost": lost_saves(person.sent, user.saved_files())[:5],
        "asked another host": person.other_hosts[:5],
        "can't launch": [blockers] * bool(blockers),
    }
    result.verdict = next((name for name, found in faults.items() if found), PASSED)
    if result.verdict != PASSED:
        result.details = [line for found in [*faults.values()][:-1] for line in found]
        result.details += [f"browser: {error:.300}" for error in dict.fromkeys(person.errors)][:5]
        result.details.append(f"study check: {blockers or 'nothing blocks a launch'}")


async def port_all(settings, url, options):
    hints = tomllib.loads(options.hints.read_text()) if options.hints else {}
    results = [Result(folder) for folder in options.folders]
    print(
        "| Experiment | jsPsych | Page | Rows | Saves | Seconds | Result |\n" + "| --- " * 7 + "|"
    )
    async with open_browser() as browser:
        for result in results:
            user, began = User(settings, url, f"ported-{secrets.token_hex(4)}"), time.monotonic()
            try:
                await port(browser, user, result, hints.get(result.folder.name, {}), options)
            except RefusedError as refusal:
                result.verdict, result.details = "refused", [str(refusal)]
            except Error as error:
                result.verdict, result.details = "browser failed", [str(error)]
            page = "asked" if result.page_was_asked else "found"
            seconds = round(time.monotonic() - began)
            counts = result.rows, result.saves, seconds
            cells = (result.folder.name, result.version, page, *counts, result.verdict)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            for line in result.details:
                print(textwrap.indent(line, "    "), file=sys.stderr, flush=True)
    return results


def summarize(results):
    """Gives the exit status."""
    failed = [result for result in results if result.verdict != PASSED]
    print(f"\n{len(results) - len(failed)} of {len(results)} passed with no edit.")
    return 1 if failed else 0


def parse(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--hints", type=Path)
    parser.add_argument("--patience", type=float, default=60, help="seconds for one trial")
    parser.add_argument("--limit", type=float, default=900, help="seconds for one experiment")
    return parser.parse_args(arguments)


def main():
    options = parse()
    build_scripts()
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(home=Path(folder), database_url=None, daily_backups=False)
        with Gunicorn(settings) as server:
            return summarize(asyncio.run(port_all(settings, server.url, options)))


if __name__ == "__main__":
    sys.exit(main())
