"""A study's Prolific token, which is kept encrypted because it can spend money."""

import re
import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import delete, update

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.errors import Refusal
from cuewave.platforms.prolific_api import ProlificApi
from cuewave.store import gate
from cuewave.store.database import Transaction
from cuewave.store.prolific import ProlificAccount, ProlificWave

_PLAIN = re.compile(r"[A-Za-z0-9_-]{1,500}")
_LEASE = timedelta(minutes=5)
_TRIES_FOR_THE_LEASE, _BETWEEN_TRIES_S = 50, 0.2


class Busy(Refusal):
    pass


def _cipher(lab: Lab) -> Fernet:
    return Fernet(urlsafe_b64encode(bytes.fromhex(lab.keyed_hash("sealing key"))))


def connect(lab: Lab, name: str, token: str, workspace_id: str, project_id: str = "") -> None:
    token, workspace_id, project_id = token.strip(), workspace_id.strip(), project_id.strip()
    if not (token.isascii() and token.isprintable() and token):
        raise Refusal("Paste the API token from your Prolific account's settings.")
    if not all(_PLAIN.fullmatch(each) for each in (workspace_id, project_id or "none")):
        raise Refusal("A workspace or project ID is the letters and digits in its web address.")
    with lab.db.read() as tx:
        study = find_study(tx, name)
        currency = lab.file(tx, study).pay.currency
    with _client(lab, study.id, token) as api:
        check_currency(api.balance(workspace_id).currency_code, currency)
        if project_id and project_id not in {each.id for each in api.projects(workspace_id)}:
            raise Refusal(
                "That project is not in this workspace. Correct its ID, or leave it out and "
                "cuewave makes one."
            )
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        account = ProlificAccount(study_id=study.id, workspace_id=workspace_id)
        account.sealed_token = _cipher(lab).encrypt(token.encode()).decode()
        account.project_id = project_id or None
        tx.merge(account)
        audit.record(lab, tx, "connected Prolific", study)


def check_currency(theirs: str, ours: str) -> None:
    if theirs != ours:
        raise Refusal(
            f"This Prolific workspace pays in {theirs} and the study in {ours}, so every amount "
            "would be wrong. Use a workspace and a study with the same currency."
        )


def disconnect(lab: Lab, name: str) -> None:
    with lab.db.write() as tx:
        study = find_study(tx, name)
        tx.execute(delete(ProlificAccount).filter_by(study_id=study.id))
        audit.record(lab, tx, "disconnected Prolific", study)


def stored_token(lab: Lab, tx: Transaction, study_id: int) -> str | None:
    """None if there is none, or if the server's secret has changed."""
    account = tx.get(ProlificAccount, study_id)
    try:
        return _cipher(lab).decrypt(account.sealed_token).decode() if account else None
    except InvalidToken:
        return None


def client(lab: Lab, study_id: int) -> ProlificApi:
    with lab.db.read() as tx:
        account, token = tx.get(ProlificAccount, study_id), stored_token(lab, tx, study_id)
    if account is None:
        raise Refusal("This study is not connected to Prolific. Give it your API token first.")
    if token is None:
        raise Refusal("The server's secret has changed. Give the Prolific token again.")
    return _client(lab, study_id, token)


def _client(lab: Lab, study_id: int, token: str) -> ProlificApi:
    def clean(text: str) -> str:
        with lab.db.read() as tx:
            return gate.clean(tx, study_id, text)

    return ProlificApi(lab.settings.prolific_url, token, clean=clean)


@contextmanager
def sole_client(lab: Lab, study_id: int, *, wait: bool = True) -> Iterator[ProlificApi]:
    """For looking at the studies there and then changing them, which two must not do at once."""
    with client(lab, study_id) as api:
        account = update(ProlificAccount).filter_by(study_id=study_id)
        for _ in range(_TRIES_FOR_THE_LEASE if wait else 1):
            now = lab.clock()
            free = ProlificAccount.busy_until.is_(None) | (ProlificAccount.busy_until <= now)
            with lab.db.writing() as connection:
                if connection.execute(account.where(free).values(busy_until=now + _LEASE)).rowcount:
                    break
            if wait:
                time.sleep(_BETWEEN_TRIES_S)
        else:
            raise Busy("cuewave is still waiting for Prolific. Try again in a few minutes.")
        try:
            yield api
        finally:
            ours = account.filter_by(busy_until=now + _LEASE)
            with lab.db.writing() as connection:
                connection.execute(ours.values(busy_until=None))


def remember(lab: Lab, row: ProlificAccount | ProlificWave, **values: object) -> None:
    """Stores at once what Prolific said or is about to be told, as the next call may never end."""
    if changed := {key: value for key, value in values.items() if getattr(row, key) != value}:
        key = {"wave": row.wave} if isinstance(row, ProlificWave) else {}
        change = update(type(row)).filter_by(study_id=row.study_id, **key)
        with lab.db.writing() as connection:
            connection.execute(change.values(changed))
        for name, value in changed.items():
            setattr(row, name, value)
