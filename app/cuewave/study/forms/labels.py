"""What forms call keys and their values. One that is not listed is called by its own words."""

import re

_KEYS = {
    "after_abort": "If the experiment aborts",
    "attention": "Attention item",
    "base_pay": "Base pay",
    "cap": "Largest bonus",
    "capacity": "People to keep",
    "completion_url": "Completion address",
    "connect_url": "CloudResearch Connect address",
    "counterbalance": "Factors",
    "days": "Waves",
    "eligible": "Options that let people go on",
    "email": "E-mail address",
    "filter_id": "Filter",
    "filters": "Prescreening filters",
    "follow_up_effect": "Effect after day 0",
    "holds_bonus": "Hold the bonus for review",
    "idle_minutes": "Minutes until a silent person's place is free",
    "in_rehearsals": "Judge pilots and simulated people too",
    "item_required": "Items that differ",
    "label": "Question",
    "low_end": "Word of the lowest option",
    "max_missing": "Skipped items allowed",
    "missing": "A row without a value",
    "not_after": "Turn away people from",
    "of": "Field",
    "only_after": "Let in only people from",
    "only_when": "Only at these levels",
    "paid_stops": "Most paid stops",
    "phones": "Admit phones and tablets",
    "reminder_hours": "Reminder, in hours before closing",
    "required": "Must be answered",
    "reversed": "Reversed items",
    "selected_range": "Range",
    "selected_values": "Values",
    "set": "Rule set",
    "sham_probability": "Misleading feedback",
    "sham_share": "Misleading feedback",
    "show": "Help to show",
    "shuffle": "Shuffle the items",
    "sona_url": "SONA address",
    "subscales": "Scores",
    "table": "Export table",
    "type": "Kind",
    "when": "Condition",
    "where": "Only rows where",
    "window_hours": "Hours that it stays open",
    "window_ms": "Response window (ms)",
}
_VALUES = {
    "platforms": {"mturk": "MTurk", "connect": "CloudResearch Connect", "sona": "SONA"},
    "required": {"true": "Yes", "false": "No", "ask-again": "No, but remind once"},
    "effect": {
        "exclude": "Exclude the person",
        "drop-session": "Leave out the session",
        "drop-part": "Leave out the part",
        "flag": "Only flag it",
    },
    "type": {
        "choice": "One of several options",
        "scale": "A rating scale",
        "checkboxes": "Any of several options",
        "number": "A number",
        "line": "A line of text",
        "text": "A longer text",
    },
    "take": {"sd": "Standard deviation", "min": "Smallest", "max": "Largest"},
    "missing": {"skip": "Is left out", "zero": "Counts as 0"},
}
_VALUES |= {"follow_up_effect": _VALUES["effect"], "item_required": _VALUES["required"]}
_PART_TYPES = {
    "consent": "Consent form",
    "custom": "Your own experiment",
    "form": "Page of questions",
    "gem": "Gem game",
    "mood": "Mood slider",
    "robot": "Robot task",
    "text": "Page of text",
}
_ROWS = {
    "counterbalance": ("factor", "Name", "Levels"),
    "exchange_rates": ("rate", "Currency", "Is worth"),
    "item_required": ("item", "Item number", "Must be answered"),
    "max_missing": ("allowance", "Score", "Items"),
    "only_when": ("level", "Factor", "Level"),
    "subscales": ("score", "Name", "Sums the items"),
    "where": ("field", "Field", "Is"),
}
RARE = frozenset(
    """after_abort completion_code completion_url connect_url devices feedback_ms
    idle_minutes in_rehearsals item_required low_end max_missing min_screen_height
    min_screen_width only_when parameters practice_cap public_fields reminder_hours
    robots_per_block rounds set showings signed_links simulated_outcomes sona_url source table
    window_ms""".split()  # noqa: SIM905
)
"""Keys that few studies set, so they wait under "More settings"."""

_EXAMPLE_IN_BRACES = re.compile(r"(?:, such as|, as in|:) `[^`]*(?:\{ | = )[^`]*`")
_MARKED = re.compile(r"`\[*([\w.-]+)\]*`|`\"([^`\"]+)\"`|`([a-z_]+) = \"?([\w.-]+)\"?`")
_TABLE = re.compile(r"\[(pay|groups|counterbalance|recruitment|prolific|device)\]")


def _in_words(key: str) -> str:
    words = re.sub("_ms$", " (ms)", key).replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]


def label(key: str) -> str:
    return _KEYS.get(key) or _in_words(key)


def value_label(key: str, value: str) -> str:
    usual = {"true": "Yes", "false": "No"}.get(value)
    return _VALUES.get(key, {}).get(value) or usual or _in_words(value)


def part_label(part_type: str) -> str:
    return _PART_TYPES.get(part_type) or _in_words(part_type)


def row_labels(key: str) -> tuple[str, str, str]:
    """What one of its rows is called, and that row's name and value."""
    return _ROWS.get(key) or (key.replace("_", " ").removesuffix("s"), "Name", "Value")


def without_a_condition(name: str) -> str:
    """What holds while the control of this name has no test."""
    if ".groups." in name:
        return "Everyone who fits no earlier group."
    return "Everyone gets it." if name.startswith(("part.", "wave.")) else ""


def for_a_form(said: str, key: str = "") -> str:
    """Help and errors are written once, for the study file. This names things as a form does."""

    def named(found: re.Match[str]) -> str:
        if found[3]:
            return f"“{label(found[3])}” as “{value_label(found[3], found[4])}”"
        word = found[1] or found[2]
        if found[2] or word in _VALUES.get(key, ()):
            return f"“{_VALUES.get(key, {}).get(word, word)}”"
        return f"“{label(word)}”" if re.fullmatch("[a-z_]+", word) else found[0]

    text = _EXAMPLE_IN_BRACES.sub("", " ".join(said.split()))
    text = _TABLE.sub(lambda found: _in_words(found[1]), _MARKED.sub(named, text))
    text = re.sub(r"(?<![\w.`{/\"“-])[a-z]+(?:_[a-z]+)+(?![\w.`}/\"”-])", _key_in_a_sentence, text)
    return text[:1].upper() + text[1:]


def _key_in_a_sentence(found: re.Match[str]) -> str:
    return f"“{_KEYS[found[0]]}”" if found[0] in _KEYS else found[0]
