"""SONA's links and endings."""

from cuewave.core.language import _
from cuewave.platforms.base import Departure, Handback, Platform, with_parameter


class Sona(Platform):
    name = "sona"
    label = "SONA"
    # The survey code belongs to one sign-up, so it is the submission's ID too.
    id_parameter = submission_parameter = "sona_id"
    placeholders = "sona_id=%SURVEY_CODE%"
    submission_is_secret = False
    list_separator = "\n"

    def hand_back(self, departure: Departure) -> Handback:
        if departure.outcome != "finished":
            return Handback(
                _("You can close this page, and cancel your sign-up on SONA."), gives_up=True
            )
        if not departure.wave.sona_url:
            return Handback(_("You can close this page."), departure.own_code)
        return Handback(
            _("Your credit is granted when you press the button. Quote this code if it is not."),
            departure.own_code,
            _("Get your credit on SONA"),
            with_parameter(departure.wave.sona_url, "survey_code", departure.arrival.platform_id),
        )
