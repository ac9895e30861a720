"""What Methods says of how a study came to be as it is: its amendments, and its copies from npm."""

from collections.abc import Iterator

from cuewave.conduct.amendments import history, rejudging
from cuewave.conduct.studies.pilots import own_parts
from cuewave.conduct.studies.versions import file_digests
from cuewave.core.words import count_of
from cuewave.dashboard.attention import Notice
from cuewave.dashboard.view import View
from cuewave.parts.custom.pins import PINS, Pins
from cuewave.store import blobs


class Provenance:
    def __init__(self, view: View) -> None:
        self.amendments = history.listed(view.tx, view.study, view.cohorts)
        self.unfinished = next(about_amendments(view), None) if view.is_real else None
        versions = [each.amendment.version for each in self.amendments]
        first = view.study.launched_version if versions else None
        self.packages = _packages(view, first or view.study.version)
        """Each as `name version`, at launch."""
        self.later_packages: dict[int, list[str]] = {}
        """By the number of each amendment that changed them."""
        last = self.packages
        for number, version in enumerate(versions, 1):
            if first and version > first and (now := _packages(view, version)) != last:
                self.later_packages[number] = last = now


def _packages(view: View, version: int) -> list[str]:
    digests = file_digests(view.tx, view.study, version)
    parts = own_parts(view.lab.version(view.tx, view.study.id, version)).values()
    held = filter(None, (digests.get(f"{part.folder}/{PINS}") for part in parts))
    pins = (Pins.model_validate_json(blobs.read(view.tx.connection(), each)) for each in held)
    return sorted({package for each in pins for package in each.packages})


def about_amendments(view: View) -> Iterator[Notice]:
    if count := len(rejudging.waiting(view.tx, view.study, view.now)):
        text = (
            f"{count_of(count, 'session has', 'sessions have')} yet to be judged by the corrected "
            "rules, so figures and exports may still change. The server is working on it."
        )
        yield Notice("late", text, "overview")
