"""The gate for text that a person or a service wrote. No known ID or address passes it."""

from cuewave.store.database import Transaction
from cuewave.store.gate import AnswerGate, clean_prose

__all__ = ["AnswerGate", "clean"]


def clean(tx: Transaction, study_id: int, text: str) -> str:
    """For what a researcher or a service wrote. What a browser sent goes through `AnswerGate`."""
    tx.flush()
    return clean_prose(tx.connection(), study_id, text)
