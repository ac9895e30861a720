"""The manual's examples, and model files made from them."""

import re
from pathlib import Path

from cuewave.analysis.own_models import load_model

MANUAL = (Path(__file__).parents[3] / "docs/own-models.md").read_text("utf-8")
M3, NOTEBOOK = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
[R_SCRIPT] = re.findall(r"```r\n(.*?)```", MANUAL, re.DOTALL)


def loaded(folder, text, name="mine.py"):
    (folder / name).write_text(text, "utf-8")
    return load_model(folder / name)
