"""The waves that cuewave has published on a platform, and what can be done through them. It is
all that payments and invitations know of this package."""

from sqlalchemy import select

from cuewave.platforms.prolific import Prolific
from cuewave.store.database import Transaction
from cuewave.store.prolific import ProlificAccount, ProlificWave


def reachable(tx: Transaction, study_id: int) -> dict[tuple[str, int], ProlificWave]:
    """By platform and wave, while we have the token. A mere draft says nothing of who took part,
    as its wave may be running in a study that was made by hand."""
    query = select(ProlificWave).filter_by(study_id=study_id).where(ProlificWave.remote_id != "")
    query = query.join(ProlificAccount, ProlificAccount.study_id == ProlificWave.study_id)
    return {(Prolific.name, each.wave): each for each in tx.scalars(query) if each.published_at}
