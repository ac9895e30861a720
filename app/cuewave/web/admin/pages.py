"""What the pages of one study share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import g, render_template, request
from sqlalchemy import select

from cuewave.conduct.studies.lifecycle import find_study
from cuewave.dashboard.view import View, view_of
from cuewave.errors import Refusal
from cuewave.store.people import REAL, REHEARSAL, Participant
from cuewave.web.admin.posted import files


@contextmanager
def viewing(name: str, data: str | None = None) -> Iterator[View]:
    """Real data unless the address asks for the rehearsal, or there is nothing else to show."""
    data = data or request.args.get("data")
    with g.lab.db.read() as tx:
        study = find_study(tx, name)
        if data not in ("real", "rehearsal"):
            anyone = select(Participant.id).filter_by(study_id=study.id).limit(1)
            only_rehearsed = tx.scalar(anyone) and not tx.scalar(anyone.filter_by(cohort=REAL))
            data = "rehearsal" if only_rehearsed else "real"
        yield view_of(g.lab, tx, study, REHEARSAL if data == "rehearsal" else (REAL,))


def study_page(template: str, view: View, **values: Any) -> str:
    data = "real" if view.is_real else "rehearsal"
    shared = {"view": view, "study": view.study, "file": view.file, "data": data}
    return render_template(f"admin/{template}.html", **shared, **values)


def public_root() -> str:
    return str(g.lab.settings.public_url or request.url_root).rstrip("/")


def typed_number(field: str, low: float = 0, high: float = 10**9) -> float:
    typed = request.values.get(field, "").strip()
    try:
        number = float(typed)
    except ValueError:
        number = low - 1
    if not low <= number <= high:
        raise Refusal(
            f'The {field} must be a number from {low:g} to {high:,.0f}, not "{typed[:20]}".'
        )
    return number


def typed_wave(name: str) -> int:
    with g.lab.db.read() as tx:
        waves = len(g.lab.file(tx, find_study(tx, name)).waves)
    return int(typed_number("wave", 1, waves))


def confirmed(expected: str, what: str) -> None:
    if request.form.get("confirm", "").strip().lower() != expected.lower():
        raise Refusal(f"Nothing was changed. To {what}, type {expected} into the box.")


def uploaded(field: str = "file") -> tuple[bytes, str] | None:
    return files().get(field)
