"""Who is waiting for a message, what has been sent, and who has a personal link."""

from collections import defaultdict

from sqlalchemy import func, select

from cuewave.conduct.invitations.planning import Mailing
from cuewave.conduct.prolific import published
from cuewave.dashboard.view import View
from cuewave.platforms.links import PLATFORMS
from cuewave.store.invitations import Invitation
from cuewave.store.people import Identity
from cuewave.store.states import InvitationRoute, InvitationState

MOST_SHOWN = 50


class Recruitment:
    def __init__(self, view: View) -> None:
        tx, study = view.tx, view.study
        mailing, reachable = Mailing(view.lab, tx, study), published.reachable(tx, study.id)
        personal = [name for name, platform in PLATFORMS.items() if platform.is_personal]
        self.to_send, self.open_now = defaultdict(list), defaultdict(list)
        for due, kind in mailing.outstanding():
            if mailing.route(due) == InvitationRoute.LIST:
                self.to_send[due.wave, due.platform, kind].append(due)
        for due in mailing.due:
            by_hand = due.platform not in personal and (due.platform, due.wave) not in reachable
            if by_hand and due.window:
                self.open_now[due.wave, due.platform].append(due)
        self.unsent = mailing.in_trouble(InvitationState.FAILED, InvitationState.PENDING)
        self.in_doubt = mailing.in_trouble(InvitationState.UNKNOWN)

        key = (Invitation.wave, Invitation.kind)
        sent = select(*key, func.count()).filter_by(study_id=study.id, state=InvitationState.SENT)
        self.sent = {(wave, kind): count for wave, kind, count in tx.execute(sent.group_by(*key))}
        listed = (Identity.study_id == study.id, Identity.platform.in_(personal))
        self.listed = tx.scalar(select(func.count()).select_from(Identity).where(*listed))
        unused = select(Identity).where(*listed).filter_by(participant_id=None)
        self.unused = tx.scalars(unused.order_by(Identity.id.desc()).limit(MOST_SHOWN)).all()
