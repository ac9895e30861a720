"""Whether answers can be stored, and would outlast the machine."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from rich.filesize import decimal as in_units

from cuewave.conduct.lab import Lab
from cuewave.operations.backups import backup_state
from cuewave.operations.doctor.finding import Finding
from cuewave.store.health import SPARE_BYTES
from cuewave.store.waiting import OUTAGES, cause_of

DATABASE, DISK, BACKUPS = "Database", "Disk space", "Backups"


def check_database(lab: Lab) -> Iterator[Finding]:
    url = lab.db.engine.url
    where = url.database if lab.db.is_sqlite else f"{url.database} on {url.host or 'this machine'}"
    try:
        lab.db.health.check()
    except OUTAGES as outage:
        remedy = "See that it is running, that this user may write to it, and that it has room."
        if "database is locked" in cause_of(outage):
            remedy = (
                "Close whatever is changing that file, such as a database browser, a script or a "
                "suspended command. Don't delete the files beside it, which hold recent saves."
            )
        yield Finding(DATABASE, "wrong", f"Saves to {where} fail ({cause_of(outage)}).", remedy)
    else:
        yield Finding(DATABASE, "fine", f"{where} takes saves.")


def check_disk(lab: Lab) -> Iterator[Finding]:
    """Clearing erased data from the files takes twice the database's size, and a backup once."""
    if lab.db.is_sqlite:
        file = Path(str(lab.db.engine.url.database))
        yield _room(file.parent, "the database", 2 * file.stat().st_size)
    else:
        yield _room(lab.settings.home_folder, "temporary files", 0)
        text = "PostgreSQL does not tell how much room it has left."
        yield Finding(DISK, "unknown", text, "Look with `df -h` on its machine.")
    state = backup_state(lab)
    if state.last_good and state.folder.is_dir():
        yield _room(state.folder, "backups", 2 * state.last_good.size)


def _room(folder: Path, holding: str, working_bytes: int) -> Finding:
    free, wanted = shutil.disk_usage(folder).free, working_bytes + SPARE_BYTES
    text = f"{in_units(free)} is free for {holding}, in {folder}."
    if free >= wanted:
        return Finding(DISK, "fine", text)
    return Finding(DISK, "wrong", text, f"Enlarge the disk, or free {in_units(wanted - free)}.")


def check_backups(lab: Lab) -> Iterator[Finding]:
    state = backup_state(lab)
    if not state.daily:
        remedy = "See that something else makes them, or unset `CUEWAVE_DAILY_BACKUPS`."
        yield Finding(BACKUPS, "unknown", "cuewave's daily backups are turned off.", remedy)
    elif state.problem or not state.last_good:
        remedy = f"`cuewave backup` makes one now, in {state.folder}."
        yield Finding(BACKUPS, "wrong", state.problem or "There is none.", remedy)
    else:
        text = f"The last good one is from {state.last_good.made_at:%-d %B, %H:%M} UTC"
        text += f", in {state.last_good.elsewhere or state.folder}."
        advice = "If this disk fails they are lost too, so download one now and then, or set "
        advice += "`CUEWAVE_BACKUP_FOLDER` to another disk."
        yield Finding(BACKUPS, "fine", text, advice * _shares_a_disk(lab, state.folder))


def _shares_a_disk(lab: Lab, folder: Path) -> bool:
    return folder.is_dir() and folder.stat().st_dev == lab.settings.home_folder.stat().st_dev
