"""Which files make up the manual, and the address of each."""

import posixpath
from pathlib import Path

from cuewave.core.resources import MANUAL, PACKAGE

FRONT = ""


def addresses() -> dict[str, str]:
    """By each file's path in the repository, which is how the pages link to one another."""
    inside = [*MANUAL.rglob("*.md"), *MANUAL.glob("images/**/*.*")]
    paths = (file.relative_to(MANUAL).as_posix() for file in inside)
    found = {f"docs/{path}": path.removesuffix(".md") for path in paths}
    for model in PACKAGE.glob("analysis/own_models/classic/m*.py"):
        found[f"app/cuewave/{model.relative_to(PACKAGE).as_posix()}"] = f"models/{model.name}"
    beside = {"CHANGELOG.md": "changelog", "CONTRIBUTING.md": "contributing"}
    return found | beside | {"docs/index.md": FRONT}


def path_at(address: str) -> str | None:
    return next((path for path, at in addresses().items() if at == address), None)


def on_disk(path: str) -> Path:
    in_package = path.removeprefix("app/cuewave/")
    return MANUAL.parent / path if in_package == path else PACKAGE / in_package


def linked_from(path: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
