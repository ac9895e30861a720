"""The gate for text that a person or a service wrote. No known ID or address passes it."""

from sqlalchemy import select

from cuewave.conduct.identities import without_identity
from cuewave.store.database import Transaction
from cuewave.store.people import Identity


def clean(tx: Transaction, study_id: int, text: str) -> str:
    for identity in tx.scalars(select(Identity).filter_by(study_id=study_id)):
        text = without_identity(text, identity)
    return text
