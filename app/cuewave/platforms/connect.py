"""CloudResearch Connect's links and endings."""

from cuewave.core.language import _
from cuewave.platforms.base import Departure, Handback, Platform


class Connect(Platform):
    name = "connect"
    label = "CloudResearch Connect"
    id_parameter = "participantid"
    list_separator = "\n"

    def hand_back(self, departure: Departure) -> Handback:
        if departure.outcome != "finished":
            return Handback(_("Please return the project on Connect."), gives_up=True)
        url = departure.wave.connect_url
        advice = _("If Connect asks for a completion code, it is this one.")
        return Handback(advice, departure.shared_code, url and _("Return to Connect"), url)
