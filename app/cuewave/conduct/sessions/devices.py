"""The device check, made on every page load."""

from cuewave.core.user_agents import read_user_agent
from cuewave.store.sessions import DeviceReport, SessionDevice
from cuewave.study.model import Device


def describe(report: DeviceReport, user_agent: str) -> SessionDevice:
    name, version, system = read_user_agent(user_agent)
    browser = f"{name} {version}" if version else name or "other"
    return SessionDevice(**report, browser=browser, system=system or "other")


def is_suitable(device: SessionDevice, needed: Device) -> bool:
    return (
        not device["touch_only"]
        and device["system"] not in ("Android", "iOS")
        and device["screen_width"] >= needed.min_screen_width
        and device["screen_height"] >= needed.min_screen_height
    )
