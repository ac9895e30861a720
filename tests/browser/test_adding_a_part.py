"""Follows docs/adding-a-part.md in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys

from tests.browser.browsers import ROOT

FILE_AND_CODE = re.compile(r"^`(\S+)`\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


def follow_the_page(copy):
    for folder in ("app", "static", "templates", "migrations", "tests"):
        shutil.copytree(ROOT / folder, copy / folder)
    for name in ("pyproject.toml", "tsconfig.json"):
        shutil.copy(ROOT / name, copy)
    (copy / "node_modules").symlink_to(ROOT / "node_modules")
    files = dict(FILE_AND_CODE.findall((ROOT / "docs/adding-a-part.md").read_text("utf-8")))
    for path, code in files.items():
        (copy / path).parent.mkdir(exist_ok=True)
        (copy / path).write_text(code, "utf-8")
    return list(files)


def test_the_pages_part_works_with_no_other_change(tmp_path):
    *_, its_test = follow_the_page(tmp_path)
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'scratch'}", its_test],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "app")},
        capture_output=True,
        text=True,
    )
    assert "2 passed" in run.stdout, run.stdout + run.stderr
