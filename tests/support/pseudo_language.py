"""A made-up language, added to a study as a researcher would add one. It is written in Cyrillic, a
third longer than the English, and with Russian's formats, so any Latin word is untranslated."""

import json
import re
from functools import reduce
from operator import getitem
from string import ascii_lowercase

import tomlkit

from cuewave.study.parsing import read_study
from cuewave.study.sentences import known_sentences, needed_sentences, wording_of

_LETTERS = "абцдефгхийклмнопщрстувшжыз"
_CYRILLIC = str.maketrans(ascii_lowercase + ascii_lowercase.upper(), _LETTERS + _LETTERS.upper())
# Names, addresses, codes and units, which no language changes.
_NO_WORDS = re.compile(
    r"https?://\S+|\S+@example\.org|\b(The test lab|Prolific|UTC|USD|GBP|runner\.js)\b"
)


def pseudo(english):
    def word(found):
        return found[1] or (found[0] + "ж" * (len(found[0]) // 3 + 1)).translate(_CYRILLIC)

    return re.sub(r"(\{\w+\}|https?://[^\s)]+)|[A-Za-z]+", word, english)


def in_pseudo_language(text):
    """A whole study file, whose own wording is put into it too."""
    document, study = tomlkit.parse(text), read_study(text)
    for (*outer, last), wording in wording_of(study):
        if wording not in known_sentences():
            reduce(getitem, outer, document)[last] = pseudo(wording)
    document["language"] = "ru"
    lines = (
        f"{_toml(each.english)} = "
        + _toml([pseudo(each.plural)] * 3 if each.plural else pseudo(each.english))
        for each in needed_sentences(study)
    )
    return "\n".join([tomlkit.dumps(document), "[sentences]", *lines])


def _toml(value):
    return json.dumps(value, ensure_ascii=False)


def english_in(text):
    return re.findall(r"[A-Za-z]{2,}", _NO_WORDS.sub("", text))
