"""Which devices each wave admits, and why, in words for the researcher."""

from collections.abc import Iterator, Sequence

from cuewave.parts.custom.part import Custom
from cuewave.study.model import StudyFile, Wave


def devices_in_words(study: StudyFile, wave: Wave) -> str:
    if study.takes_phones(wave):
        return "computers, tablets and phones"
    needing = study.needing_a_computer(wave)
    return "computers only" + f", because of {', '.join(needing)}" * bool(needing)


def _days(waves: Sequence[Wave]) -> str:
    return f"day{'s' * (len(waves) > 1)} {', '.join(str(wave.day) for wave in waves)}"


def device_advice(study: StudyFile, *, launched: bool) -> Iterator[str]:
    able = [wave for wave in study.waves if not study.needing_a_computer(wave)]
    if able and "phones" not in study.device.model_fields_set:
        how = "amend the study with" if launched else "add"
        yield (
            f"Phones are turned away, though the parts of {_days(able)} work on them. To admit "
            f"them, {how} `phones = true` under `[device]`."
        )
    if launched or not study.device.phones:
        return
    if able and {"min_screen_width", "min_screen_height"} & study.device.model_fields_set:
        yield f"The least screen size is not asked for on {_days(able)}, as phones are admitted."
    if study.takes_phones(study.waves[0]) and len(able) < len(study.waves):
        later = [wave for wave in study.waves if not study.takes_phones(wave)]
        yield (
            f"People can join on a phone, but need a computer for {_days(later)}. They are told "
            "so before consent, yet some may have none. To admit only those who have, set "
            "`phones = false` under `[device]`."
        )
    for name in dict.fromkeys(name for wave in able for name in wave.part_names):
        if isinstance(study.parts[name], Custom):
            yield f"{name} says that it works on phones. cuewave can't check that: pilot it on one."


def about_devices(before: StudyFile, after: StudyFile) -> Iterator[str]:
    """What an amendment does to the devices that are admitted."""
    kept = after.waves[: len(before.waves)]
    pairs = list(zip(before.waves, kept, strict=False))
    opened = [new for old, new in pairs if after.takes_phones(new) > before.takes_phones(old)]
    closed = [new for old, new in pairs if after.takes_phones(new) < before.takes_phones(old)]
    added = [wave for wave in after.waves[len(kept) :] if not after.takes_phones(wave)]
    if opened:
        yield f"Phones and tablets are admitted on {_days(opened)}, for sessions begun from now on."
    if closed:
        yield (
            f"Phones and tablets are turned away on {_days(closed)}, though earlier participants "
            "were told that they could use one. A session under way can be finished on one."
        )
    if opened or closed:
        yield "A study that is already published on a platform keeps the devices that it lists."
    if added and before.takes_phones(before.waves[0]):
        yield f"People who joined on a phone may have no computer for {_days(added)}."
