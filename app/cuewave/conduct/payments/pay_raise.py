"""Base pay that was raised after launch. A platform pays the reward that it published."""

from cuewave.conduct.prolific.account import published_reward
from cuewave.core.money import format_amount, from_minor
from cuewave.parts.base import Award
from cuewave.platforms.prolific import Prolific
from cuewave.store.database import Transaction
from cuewave.store.sessions import Session
from cuewave.store.studies import Study, StudyVersion
from cuewave.study.model import StudyFile
from cuewave.study.parsing import load_study


def beyond_reward(
    tx: Transaction, session: Session, file: StudyFile, platform: str
) -> Award | None:
    """The share of the session's base pay that approving its submission does not pay."""
    first = tx.get_one(Study, session.study_id).launched_version or session.version
    currency, doubt = file.pay.currency, ""
    published = published_reward(tx, session.study_id, session.wave)
    if platform == Prolific.name and published is not None:
        reward = from_minor(published, currency)
    elif session.version > first:
        launched = load_study(tx.get_one(StudyVersion, (session.study_id, first)).text)
        reward = launched.wave(session.wave).base_pay
        doubt = (
            f"Pay was raised after launch. Release this if the platform's reward is still "
            f"{format_amount(reward, currency)}, and write it off if that was raised too"
        )
    else:
        return None
    more = file.wave(session.wave).base_pay - reward
    return Award("raise", more, doubt=doubt) if more > 0 else None
