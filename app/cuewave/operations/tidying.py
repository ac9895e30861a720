"""The scheduler's share of privacy: what could not be done at once."""

from sqlalchemy import select, update

from cuewave.conduct.lab import Lab
from cuewave.store import gate, purge, sweep
from cuewave.store.people import Identity, IdentityMark
from cuewave.store.redaction import Names

_PEOPLE_A_SWEEP = 20_000


def finish_deletions(lab: Lab) -> None:
    purge.attempt(lab.db, lab.clock(), unhurried=True)


def sweep_for_new_names(lab: Lab) -> None:
    """Someone may have been named before they arrived or were invited."""
    with lab.db.writing() as connection:
        # A replica that is still on an older release enrols people without marks.
        gate.mark_the_unmarked(connection)
    with lab.db.reading() as connection:
        if not (purge.is_small(lab.db, connection) or purge.is_quiet(connection, lab.clock())):
            return
        unswept = select(IdentityMark.identity_id).filter_by(swept=False)
        query = gate.IDENTITIES.where(Identity.id.in_(unswept)).limit(_PEOPLE_A_SWEEP)
        if not (new := connection.execute(query).all()):
            return
        found = sweep.mentions(connection, Names(gate.names_of(new)))
    with lab.db.writing() as connection:
        sweep.take_back(connection, found)
        done = IdentityMark.identity_id.in_([each.id for each in new])
        connection.execute(update(IdentityMark).where(done).values(swept=True))
