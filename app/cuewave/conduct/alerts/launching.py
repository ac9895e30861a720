"""A study that promises e-mail about its alerts needs a server that can send it."""

from cuewave.conduct.lab import Lab
from cuewave.errors import Refusal
from cuewave.platforms import mail
from cuewave.study.model import StudyFile
from cuewave.study.problems import Problem


def mail_blockers(lab: Lab, file: StudyFile) -> list[Problem]:
    advice = (
        "This server can't send e-mail. Set CUEWAVE_SMTP_HOST and CUEWAVE_PUBLIC_URL, or take "
        "`email` out."
    )
    asking = (index for index, alert in enumerate(file.alerts) if alert.email)
    unable = not mail.is_set_up(lab.settings)
    return [Problem(("alerts", index, "email"), advice) for index in asking if unable]


def try_mail(lab: Lab, file: StudyFile) -> list[Problem]:
    """It waits for the mail server, so is for no transaction."""
    try:
        if file.alert_recipients:
            mail.try_out(lab.settings)
    except Refusal as failure:
        return [Problem(("alerts",), f"Alerts could not be e-mailed. {failure}")]
    return []
