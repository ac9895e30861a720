"""Finished studies, kept on disk one by one under the settings that made them."""

import hashlib
import json
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from zlib import crc32

import pandas as pd

from cuewave.analysis.power.studies import Place, Studies
from cuewave.analysis.power.verdicts import Verdict

FOLDER = "kept-studies"


class Journal:
    """Each line stands alone and has a checksum, so a crash can lose a study but spoil none."""

    def __init__(self, studies: Studies) -> None:
        folder, self._settings = studies.plan.folder, _fingerprint(studies)
        self._path = folder and folder / FOLDER / f"{self._settings[:16]}.txt"
        self.verdicts: dict[Place, Verdict] = {}
        if self._path and self._path.exists():
            for line in self._path.read_bytes().splitlines():
                check, _, text = line.partition(b" ")
                if text and check == self._checksum(text):
                    place, verdict = json.loads(text)
                    self.verdicts[Place(*place)] = Verdict(*verdict)

    def add(self, place: Place, verdict: Verdict) -> None:
        self.verdicts[place] = verdict
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            text = json.dumps([place, verdict]).encode()
            with self._path.open("ab") as file:
                # The line break comes first, to end any line that a crash cut short.
                file.write(b"\n" + self._checksum(text) + b" " + text)

    def _checksum(self, text: bytes) -> bytes:
        return b"%08x" % crc32(self._settings.encode() + text)


def _fingerprint(studies: Studies) -> str:
    """The code counts too, as a clone's version number stays the same when it is updated."""
    simulator = studies.simulator
    libraries = ["cuewave", "numpy", "scipy", *simulator.about.libraries]
    digest = hashlib.sha256(repr((studies.settings, [*map(version, libraries)])).encode())
    digest.update(pd.util.hash_pandas_object(simulator.schedules).to_numpy().tobytes())
    sources = set(Path(__file__).parents[1].rglob("*.py"))
    with suppress(AttributeError):  # a notebook has no file
        sources.add(Path(str(sys.modules[type(simulator).__module__].__file__)))
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()
