"""What little is kept of a browser's description, as all of it can single a person out."""

import re
from typing import NamedTuple

# In this order, as each one's header also names those that it descends from.
_BROWSERS = {
    "Edge": r"Edg(?:A|iOS)?/",
    "Opera": "OPR/",
    "Firefox": "(?:Firefox|FxiOS)/",
    "Chrome": "(?:Chrome|CriOS)/",
}
_SYSTEMS = {
    "Android": "Android",
    "iPhone": "iOS",
    "iPad": "iOS",
    "Windows": "Windows",
    "CrOS": "ChromeOS",
    "Mac OS X": "macOS",
    "Linux": "Linux",
}


class UserAgent(NamedTuple):
    browser: str | None
    major_version: str | None
    system: str | None


def read_user_agent(header: str) -> UserAgent:
    system = next((name for mark, name in _SYSTEMS.items() if mark in header), None)
    for name, mark in _BROWSERS.items():
        if found := re.search(rf"{mark}(\d{{1,4}})", header):
            return UserAgent(name, found[1], system)
    return UserAgent("Safari" if "Safari/" in header else None, None, system)
