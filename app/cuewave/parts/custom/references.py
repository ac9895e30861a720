"""Reads an experiment's files for what would fail once a participant loads them.

Only what can't work blocks a launch. The rest is remarked on, and a pilot shows if it matters."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from cuewave.parts.base import Outline
from cuewave.parts.custom.addresses import ELSEWHERE, Address, addresses, without_comments
from cuewave.parts.custom.cdns import is_font_file, is_font_service, wanted_by
from cuewave.parts.custom.folder import FROM_ROOT, Folder, kind_of, subfolder
from cuewave.parts.custom.pins import Pins, is_copy
from cuewave.parts.custom.reach import Used, used_by
from cuewave.parts.custom.serving import stand_in

_MOST_SAID = 50
_JSPSYCH = re.compile(r"jspsych|\bcuewave\s*\.\s*run\b", re.IGNORECASE)
_PHP = re.compile(r"<\?(?:php\b|=)", re.IGNORECASE)
_PHP_AS_A_VALUE = re.compile(r"[=(,:]\s*<\?(?:php\b|=)", re.IGNORECASE)
_QUALTRICS = re.compile(r"^Qualtrics\s*\.\s*SurveyEngine\b", re.MULTILINE)
_FIREBASE = re.compile(r"gstatic\.com/firebasejs/|cdn\.firebase\.com/|^/__/firebase/")
_STARTS_FIREBASE = re.compile(r"\binitializeApp\s*\(|\bnew Firebase\s*\(|/__/firebase/init")
_FIREBASE_PROJECT = re.compile(r"[\w-]\.(?:firebaseapp\.com|firebaseio\.com|firebasedatabase\.app)")
_MEDIA = r"png|jpe?g|gif|svg|webp|mp3|wav|ogg|m4a|mp4|webm"
# A whole quoted path with a folder in it. What is joined to other text can't be known.
_MEDIA_IN_A_SCRIPT = re.compile(
    rf"""(?<!\+)(?<!\+ )(["'`])(?=[^"'`\n]{{0,200}}/)([\w./ -]{{1,200}}\.(?:{_MEDIA}))\1(?! ?\+)""",
    re.IGNORECASE,
)
_A_FILE = re.compile(rf"//[^/]+/[^?#]*\.(?:{_MEDIA}|m?js|css|json|csv|wasm)(?:[?#]|$)", re.I)
_SAVED_HERE = "cuewave saves every trial itself, so take out"


def problems(outline: Outline, folder: str, page: str) -> list[str]:
    """Why it can't work."""
    files = subfolder(outline.files, outline.read, folder)
    if not files.find(page):
        pages = sorted(path for path in files.paths if kind_of(path) == "page")
        others = ", ".join([path for path in pages if not is_copy(path)][:5])
        remedy = f"Set `page` to one of: {others}." if others else "Add it, and push again."
        return [f"The experiment starts from {folder}/{page}, which is missing. {remedy}"]
    return _shortened(_problems(used_by(files, [page]), folder))


def _problems(used: list[Used], folder: str) -> Iterator[str]:
    if not any(_JSPSYCH.search(file.text) for file in used):
        yield (
            f"{folder}/{used[0].path} does not use jsPsych, and nor does any script that it loads, "
            "so nothing would be saved. Only jsPsych 6, 7 and 8 run here. Check that `page` names "
            "the experiment, and that its scripts are in the folder."
        )
    sure = [(file, without_comments(file.text)) for file in used if file.is_sure]
    starts_firebase = any(_STARTS_FIREBASE.search(text) for _, text in sure)
    for file, text in sure:
        name = f"{folder}/{file.path}"
        if kind_of(file.path) == "page" and _PHP_AS_A_VALUE.search(text):
            yield f"{name} needs PHP, and no code is run on the server. Write its values out."
        if _QUALTRICS.search(text):
            yield (
                f"{name} runs only inside a Qualtrics survey. {_SAVED_HERE} the calls to "
                "Qualtrics, and start the timeline from the page itself."
            )
        loaded = (each.text for each in file.addresses if each.is_sure)
        if starts_firebase and any(map(_FIREBASE.search, loaded)):
            yield (
                f"{name} needs Firebase, which is on another host. {_SAVED_HERE} its scripts and "
                "the calls to them."
            )


def remarks(outline: Outline, folder: str, page: str) -> list[str]:
    """What will not load, or may not, each with what to do."""
    files = subfolder(outline.files, outline.read, folder)
    return _shortened(_remarks(files, folder, page))


def _remarks(files: Folder, folder: str, page: str) -> Iterator[str]:
    pins, used = Pins.of(files), used_by(files, [page])
    # A script may put a base in front of a path, so any file that ends like it will do.
    steps = (path.casefold().split("/") for path in files.paths)
    endings = {"/".join(each[n:]) for each in steps for n in range(len(each))}
    for file in used:
        name = f"{folder}/{file.path}"
        for address in file.addresses:
            if said := _remark(address, file, files, folder, pins):
                yield f"{name} {'loads' if file.is_sure and address.is_sure else 'names'} {said}"
        if not file.is_sure or kind_of(file.path) == "style":
            continue
        text, loaded = without_comments(file.text), {each.text for each in file.addresses}
        if kind_of(file.path) == "page" and _PHP.search(text):
            yield f"{name} holds PHP, which is not run. Write out what it would have given."
        if _FIREBASE_PROJECT.search(text):
            yield f"{name} names a Firebase project, which can't be reached. {_SAVED_HERE} its use."
        for _, path in _MEDIA_IN_A_SCRIPT.findall(text):
            ending = re.sub(r"^(\.*/)+", "", posixpath.normpath(normalize("NFC", path)))
            is_there = ending.casefold() in endings or files.find(f"{FROM_ROOT}/{ending}")
            if not (is_there or path in loaded or path.startswith("//")):
                near = posixpath.join(posixpath.dirname(page), path.lstrip("/"))
                yield f"{name} names {_missing(folder, posixpath.normpath(near))}"
    for path in sorted(path for path in files.paths if is_copy(path) and kind_of(path) == "style"):
        for address in addresses(files.text(path), "style"):
            if ELSEWHERE.match(address.text) and (said := _elsewhere(address, folder, pins)):
                yield f"npm's {path.partition('/')[2]} loads {said}"


def _remark(address: Address, file: Used, files: Folder, folder: str, pins: Pins) -> str | None:
    if stand_in(address.text.partition("?")[0]):
        return None
    is_on_npm = address.text in pins.copied or address.text in pins.not_copied
    if is_on_npm or ELSEWHERE.match(address.text):
        return _elsewhere(address, folder, pins)
    path = address.within(file.path) if address.is_sure and file.is_sure else None
    if not path or re.search(r"\{\{|\{%|\$\{", path) or address.text[-1] == "/":
        return None
    path = re.sub(r"^(\.\./)+", "", path)
    if files.find(path) or is_font_file(address.text):
        return None
    return _missing(folder, path.rpartition(f"{FROM_ROOT}/")[2])


def _elsewhere(address: Address, folder: str, pins: Pins) -> str | None:
    text = address.text
    shown, put_in = text[:200], f"Put the file into {folder}/, and load it from there."
    if text in pins.copied or address.way == "hint" or is_font_service(text) or is_font_file(text):
        return None
    if refused := pins.not_copied.get(text):
        again = "" if refused.lasting else "Push again to try once more. Otherwise: "
        return f"{shown}, which could not be copied in. {refused.why} {again}{put_in}"
    if address.way == "beginning" and (wanted_by(text) or wanted_by(f"{text}name")):
        return f"{shown} and adds to it, so it could not be copied in. Write the whole address."
    if wanted_by(text):
        return f"{shown}, which has not been copied in yet. Push the folder again."
    # Most other addresses in scripts are links, or a library's notes.
    if address.is_sure or _A_FILE.search(text):
        return f"{shown}, but nothing is loaded from another host. {put_in}"
    return None


def _missing(folder: str, path: str) -> str:
    remedy = "If it is needed, add it and push again."
    # Its address has no version, and a wrong one could run and measure differently.
    if posixpath.basename(path).lower() == "jspsych.js":
        remedy = (
            "That is jsPsych itself, which a repository often leaves out. Download the release "
            "that the experiment was written for, add its files there, and push again."
        )
    return f"{folder}/{path}, which is missing. {remedy}"


def _shortened(sentences: Iterable[str]) -> list[str]:
    found = list(dict.fromkeys(sentences))
    more = len(found) - _MOST_SAID
    return found[:_MOST_SAID] + [f"There are {more} more like these."] * (more > 0)
