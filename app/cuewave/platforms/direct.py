"""Personal links, which a lab or clinic hands out itself."""

from cuewave.core.identifiers import without_spaces
from cuewave.core.language import _
from cuewave.platforms.base import Arrival, BadLink, Departure, Handback, Platform, Query, is_id

KEY_BYTES = 16


class Direct(Platform):
    name = "direct"
    label = "Personal link"
    id_parameter = "key"
    is_personal = True
    approves = False
    list_separator = "\n"

    def read(self, query: Query) -> Arrival:
        # Mail programs take the end of a sentence for part of a link.
        key = without_spaces(query["key"].rstrip(".,;:)>]"))
        if not is_id(key) or len(key) != 2 * KEY_BYTES:
            raise BadLink(_("This link is not whole. Please copy all of it from your invitation."))
        return Arrival(self.name, key.lower(), key.lower())

    def hand_back(self, departure: Departure) -> Handback:
        if departure.own_code is None:
            return Handback(_("You can close this page."))
        return Handback(
            _("Keep this code as your receipt, then close the page."), departure.own_code
        )
