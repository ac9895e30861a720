"""The links of pilots and simulated people, who come from no platform."""

import secrets

from cuewave.core.language import _
from cuewave.platforms.base import Arrival, Departure, Handback, Platform, Query, optional_id


class Rehearsal(Platform):
    name = "rehearsal"
    label = "Rehearsal"
    id_parameter = "rehearsal"

    def read(self, query: Query) -> Arrival:
        who = optional_id(query, "who") or secrets.token_hex(4)
        return Arrival(self.name, who, who)

    def hand_back(self, departure: Departure) -> Handback:
        code = "REHEARSAL" if departure.outcome == "finished" else None
        return Handback(_("This was a rehearsal. Nothing is paid, and no message is sent."), code)
