"""What kind of device someone has, and the check that is made on every page load."""

from typing import cast

from cuewave.core.user_agents import read_user_agent
from cuewave.store.sessions import DeviceKind, DeviceReport, SessionDevice
from cuewave.study.model import Device

_SMALLEST_TABLET = 600
"""The shorter side in CSS pixels, which is where Android draws the line."""


def describe(report: DeviceReport, user_agent: str, touch_points: int = 0) -> SessionDevice:
    name, version, system = read_user_agent(user_agent)
    browser = f"{name} {version}" if version else name or "other"
    # An iPad calls itself a Mac, and with a pencil or trackpad it has a fine pointer too.
    if system == "macOS" and (touch_points > 1 or report["touch_only"]):
        system = "iOS"
    return cast(SessionDevice, {**report, "browser": browser, "system": system or "other"})


def kind_of(device: SessionDevice) -> DeviceKind:
    if not device["touch_only"] and device["system"] not in ("Android", "iOS"):
        return "computer"
    shorter_side = min(device["screen_width"], device["screen_height"])
    return "phone" if shorter_side < _SMALLEST_TABLET else "tablet"


def kinds_used(device: SessionDevice | None) -> list[DeviceKind]:
    """In a session, from the first. There are none if it was imported, or its data deleted."""
    return [kind_of(device), *device.get("later_kinds", ())] if device else []


def carried_on(began_on: SessionDevice, now_on: SessionDevice) -> SessionDevice:
    kinds = list(dict.fromkeys([*kinds_used(began_on), kind_of(now_on)]))
    return {**began_on, "later_kinds": kinds[1:]} if kinds[1:] else began_on


def is_suitable(device: SessionDevice, needed: Device, *, takes_phones: bool) -> bool:
    return takes_phones or (
        kind_of(device) == "computer"
        and device["screen_width"] >= needed.min_screen_width
        and device["screen_height"] >= needed.min_screen_height
    )
