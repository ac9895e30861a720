"""Fills a database quickly with realistic sessions, on SQLite or PostgreSQL.

A few people are simulated by the real code and then copied, as Prolific participants who arrived
over the last six weeks. So some have done every wave, and others have a window open or to come.
"""

import secrets
from collections import defaultdict
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from random import Random

from sqlalchemy import bindparam, func, insert, select, text

from cuewave.conduct.sessions import places
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.store.base import Base
from cuewave.store.states import Cohort
from tests.support.studies import live_study

TABLES = Base.metadata.tables
RECRUITING = timedelta(days=42)
_OF_A_SESSION = ("part_runs", "verdicts", "ledger", "screen_outs", "alerts")


def populated_study(lab, sessions, name="study", changes='based_on = "robot-modified"', models=12):
    """Launches a study with exactly so many finished real sessions, and gives its name."""
    live_study(lab, changes, name)
    simulate(lab, name, models, seed=1)
    copy_rehearsal(lab, name, sessions, Cohort.SIMULATED)
    return name


def copy_rehearsal(lab, name, sessions, cohort):
    """Those who were screened out are copied too, and don't count towards `sessions`."""
    with lab.db.write() as tx:
        study_id, connection = find_study(tx, name).id, tx.connection()
        rows, copied = _copies(connection, study_id, cohort, sessions, lab.clock())
        _store(lab, tx, study_id, rows, copied)


def copy_players(lab, tokens, wanted):
    """Copies people as they are, mid-session. Gives each copy's token with its model's."""
    with lab.db.write() as tx:
        connection, rows, copied, pairs = tx.connection(), defaultdict(list), [], []
        person_ids, session_ids = _next_ids(connection)
        for number, token in enumerate(tokens):
            (session,) = _stored(connection, "sessions", token=token)
            (person,) = _stored(connection, "participants", id=session["participant_id"])
            (identity,) = _stored(connection, "identities", participant_id=person["id"])
            runs = _stored(connection, "part_runs", session_id=session["id"])
            for _ in range(number, wanted, len(tokens)):
                name, own = secrets.token_hex(12), {"participant_id": next(person_ids)}
                own |= {"session_id": next(session_ids), "subject": name}
                own["token"] = secrets.token_hex(len(token))[: len(token)]
                own |= {"platform_id": name, "match": name, "submissions": {}}
                copy = partial(_moved, shift=timedelta(0), **own)
                rows["participants"].append(copy(person, id=own["participant_id"]))
                rows["identities"].append(copy(identity))
                rows["sessions"].append(copy(session, id=own["session_id"]))
                rows["part_runs"] += map(copy, runs)
                copied.append({"old": session["id"], "new": own["session_id"]})
                pairs.append((own["token"], token))
        _store(lab, tx, session["study_id"], rows, copied)
    return pairs


def _store(lab, tx, study_id, rows, copied):
    connection = tx.connection()
    for table in ("participants", "identities", "sessions", *_OF_A_SESSION):
        if rows[table]:
            connection.execute(insert(TABLES[table]), rows[table])
    for table in ("trials", "responses", "entries"):
        connection.execute(_copy_in_sql(TABLES[table]), copied)
    places.recount(tx, study_id, Cohort.REAL)
    if not lab.db.is_sqlite:
        for table in ("participants", "sessions"):
            last = f"SELECT max(id) FROM {table}"
            tx.execute(text(f"SELECT setval('{table}_id_seq', ({last}))"))
        tx.execute(text("ANALYZE"))


def _next_ids(connection):
    return (
        count(connection.scalar(select(func.max(TABLES[table].c.id))) + 1)
        for table in ("participants", "sessions")
    )


def _stored(connection, table, **where):
    return connection.execute(select(TABLES[table]).filter_by(**where)).mappings().all()


def _moved(row, shift, **changes):
    """Without its id, unless `changes` gives one."""
    kept = {key: value for key, value in row.items() if key != "id"}
    times = {key: value + shift for key, value in kept.items() if isinstance(value, datetime)}
    return kept | times | {key: changes[key] for key in changes.keys() & row.keys()}


def _copies(connection, study_id, cohort, wanted, now):
    """The new rows of each small table, and which session each new one is a copy of."""
    people = _stored(connection, "participants", study_id=study_id, cohort=cohort)
    visits, details = defaultdict(list), {}
    for session in _stored(connection, "sessions", study_id=study_id, cohort=cohort):
        visits[session["participant_id"]].append(session)
        for table in _OF_A_SESSION:
            details[table, session["id"]] = _stored(connection, table, session_id=session["id"])
    person_ids, session_ids = _next_ids(connection)
    random, rows, copied, finished = Random(wanted), defaultdict(list), [], 0
    while finished < wanted:
        model, person_id = random.choice(people), next(person_ids)
        shift = now - RECRUITING * random.random() - (model["anchor_at"] or model["enrolled_at"])
        subject, submissions = f"c{random.getrandbits(44):011x}", {}
        person = _moved(
            model, shift, id=person_id, cohort=Cohort.REAL, subject=subject, traits=None
        )
        rows["participants"].append(person)
        for session in sorted(visits[model["id"]], key=lambda session: session["wave"]):
            if (
                session["finished_at"] or session["started_at"]
            ) + shift > now or finished == wanted:
                break
            finished += session["status"] == "finished"
            new_id = next(session_ids)
            own = {"cohort": Cohort.REAL, "participant_id": person_id, "session_id": new_id}
            token = secrets.token_urlsafe(24)
            rows["sessions"].append(_moved(session, shift, **own, id=new_id, token=token))
            for table in _OF_A_SESSION:
                rows[table] += [_moved(row, shift, **own) for row in details[table, session["id"]]]
            copied.append({"old": session["id"], "new": new_id})
            submissions[str(new_id)] = {"id": random.randbytes(12).hex(), "details": {}}
        prolific_id = random.randbytes(12).hex()
        rows["identities"].append(
            {"study_id": study_id, "participant_id": person_id, "platform": "prolific"}
            | {"platform_id": prolific_id, "match": prolific_id, "submissions": submissions}
            | {"created_at": person["enrolled_at"]}
        )
    for row in rows["ledger"]:
        row["route"] = "approval" if row["kind"] == "base" else row["route"]
    return rows, copied


def _copy_in_sql(table):
    new_id = bindparam("new", type_=table.c.session_id.type)
    columns = [new_id if column.name == "session_id" else column for column in table.columns]
    source = select(*columns).where(table.c.session_id == bindparam("old")).order_by(table.c.seq)
    return insert(table).from_select(table.columns.keys(), source)
