"""A zip, folder or study file that is damaged or absurd gets a sentence, quickly and cheaply."""

import io
import os
import struct
from functools import cache
from random import Random
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZIP_STORED, ZipFile, ZipInfo

import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.studies.lifecycle import create_study, find_study, push_study, study_files
from cuewave.errors import Refusal
from cuewave.study import archive, folder
from cuewave.study.folder import read_folder, read_zip, write_folder
from cuewave.study.parsing import load_study, parse_study
from cuewave.study.starters import preset_text
from tests.support.caps import capped
from tests.support.servers import environment_for
from tests.web.admin.researcher import Researcher

PRESET = preset_text("jspsych")
METHODS = {"stored": ZIP_STORED, "deflate": ZIP_DEFLATED, "bzip2": ZIP_BZIP2, "lzma": ZIP_LZMA}
FLAGS, METHOD, PACKED_SIZE, SIZE = 8, 10, 20, 24
"""Where each stands in an entry of a zip's list."""


def zipped(files, method=ZIP_STORED):
    with ZipFile(output := io.BytesIO(), "w", method) as made:
        for name, content in files.items():
            made.writestr(name, content)
    return output.getvalue()


def stating(content, place, value, shape="<L"):
    struct.pack_into(shape, changed := bytearray(content), content.rindex(b"PK\1\2") + place, value)
    return bytes(changed)


@cache
def understated(method):
    return stating(zipped({"a.js": bytes(16 * 2**20)}, METHODS[method]), SIZE, 10)


def damaged(method):
    content = zipped({"a.js": bytes(range(256))}, METHODS[method])
    return content[:44] + b"\xff" * 20 + content[64:]


def listing(count, name="a"):
    content = zipped({name: b""})
    start, end = content.index(b"PK\1\2"), content.index(b"PK\5\6")
    entries = content[start:end] * count
    return content[:start] + entries + struct.pack("<4s8xLL2x", b"PK\5\6", len(entries), start)


def with_extra_fields():
    entry = ZipInfo("a.js")
    entry.extra = b"\xff\xff\0\0" * 16_000
    return zipped({entry: b""})


ZIPS = {
    **{f"damaged-{m}": (lambda m=m: damaged(m), "not a zip file that can be") for m in METHODS},
    **{
        f"understated-{m}": (lambda m=m: understated(m), "not of the size that the zip states")
        for m in ("deflate", "bzip2", "lzma")
    },
    "overstated": (lambda: stating(zipped({"a": b"a"}), SIZE, 2**31), "limit of 25 MB a file"),
    "overlapping": (lambda: stating(zipped({"a": b"a"}), PACKED_SIZE, 999), "more than it holds"),
    "password": (lambda: stating(zipped({"a": b"a"}), FLAGS, 1, "<H"), "has a password"),
    "zstandard": (lambda: stating(zipped({"a": b"a"}), METHOD, 93, "<H"), "with the Deflate"),
    "long-name": (lambda: zipped({"a" * 256: b""}), "is too long"),
    "long-path": (lambda: zipped({("a" * 200 + "/") * 20 + "a": b""}), "is too long"),
    "deep": (lambda: zipped({"a/" * 30_000 + "a": b""}), "more than 32 folders deep"),
    "extra-fields": (with_extra_fields, "header is too long"),
}


@pytest.fixture
def owner(lab, app):
    create_study(lab, "study", PRESET)
    return Researcher(app)


def stored(lab):
    with lab.db.read() as tx:
        study = find_study(tx, "study")
        return study.version, study_files(tx, study)


@pytest.mark.parametrize(("make", "cause"), ZIPS.values(), ids=ZIPS)
def test_a_bad_zip_is_refused(make, cause):
    content = make()
    with capped(8), pytest.raises(Refusal, match=cause):
        read_zip(content, "x")


@pytest.mark.long
def test_the_dashboard_says_what_is_wrong_with_each_zip(lab, owner):
    for make, cause in ZIPS.values():
        upload = {"folder": "experiment", "file": (io.BytesIO(make()), "a.zip")}
        assert cause in owner.submit("/admin/studies/study/folder", **upload)
    assert stored(lab) == (1, {})


def test_a_huge_list_of_entries_is_not_read(monkeypatch):
    content = listing(200_000)
    with capped(8), pytest.raises(Refusal, match="lists too many files"):
        read_zip(content, "x")
    monkeypatch.setattr(archive, "MAX_ENTRIES", 10)
    with pytest.raises(Refusal, match="lists too many files"):
        read_zip(listing(11, ".hidden"), "x")


def test_an_lzma_header_that_asks_for_4_gb_is_not_given_it():
    content = zipped({"a.js": b"text" * 99}, ZIP_LZMA)
    with capped(8):
        assert read_zip(content[:39] + b"\xff" * 4 + content[43:], "x") == {"x/a.js": b"text" * 99}


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_whichever_byte_is_damaged_no_wrong_content_comes_out(method):
    files = {"a.js": Random(1).randbytes(50) * 3, "empty": b""}
    content = zipped(files, method)
    assert read_zip(content, "x") == {f"x/{name}": held for name, held in files.items()}
    refused = 0
    for place, byte in enumerate(content):
        try:
            found = read_zip(content[:place] + bytes([byte ^ 255]) + content[place + 1 :], "x")
        except Refusal:
            refused += 1
        else:
            assert set(found.values()) <= set(files.values())
    assert refused > 100


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 3), ("MAX_FOLDER_BYTES", 35)])
def test_zips_that_pass_the_limits_only_together_are_refused(
    lab, owner, monkeypatch, tmp_path, limit, value
):
    monkeypatch.setattr(folder, limit, value)
    text = PRESET + '\n[parts.second]\ntype = "custom"\nfolder = "second"\ntypical_minutes = 1\n'
    push_study(lab, "study", text)
    content = zipped({"index.html": b"a" * 10, "b": b"b" * 10})
    both = {f"zip:{name}": (io.BytesIO(content), "a.zip") for name in ("experiment", "second")}
    refused = "in all its folders together"
    assert refused in owner.submit("/admin/studies/study/file", text=text, version=2, **both)
    for name, said in (
        ("experiment", "now holds 2"),
        ("second", refused),
        ("experiment", "holds 2"),
    ):
        upload = {"folder": name, "file": (io.BytesIO(content), "a.zip")}
        assert said in owner.submit("/admin/studies/study/folder", **upload)
    version, files = stored(lab)
    write_folder(tmp_path / "pulled", text, files, force=False)
    assert push_study(lab, "study", *read_folder(tmp_path / "pulled")) == version == 3


def _deep(path):
    (path / ("a/" * 40)).mkdir(parents=True)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: os.mkfifo(path / "pipe"), "no ordinary file"),
        (lambda path: (path / "link").symlink_to("gone"), "broken link"),
        (lambda path: (path / "link").symlink_to("link"), "broken link"),
        (_deep, "more than 32 folders deep"),
        (lambda path: os.truncate(path.parent / "study.toml", 2**32), "longer than 500,000"),
    ],
    ids=["pipe", "broken-link", "loop", "deep", "huge-study-file"],
)
def test_a_folder_that_cannot_be_stored_is_refused(tmp_path, spoil, cause):
    write_folder(tmp_path, PRESET, {"experiment/index.html": b""}, force=False)
    spoil(tmp_path / "experiment")
    with capped(8), pytest.raises(Refusal, match=cause):
        read_folder(tmp_path)


def test_a_name_that_is_not_text_is_refused(lab):
    with pytest.raises(Refusal, match="is not UTF-8"):
        create_study(lab, "study", PRESET, {os.fsdecode(b"experiment/caf\xe9.png"): b""})


def _with_rate(rate):
    return PRESET.replace("[pay]", f"[pay]\nexchange_rates = {{ EUR = {rate} }}")


_LEVELS = [f"l{n}" for n in range(24)]
_GEM = preset_text("gem")
TEXTS = {
    "digits": ("title = " + "9" * 5000, "line 1: 99999999999999999999… has more than 100 digits"),
    "hexadecimal": ("title = 0x" + "f" * 5000, "more than 100 digits"),
    "fraction": ("title = 1." + "1" * 5000, "more than 100 digits"),
    "exponent": ("title = 1e" + "9" * 30, "more than 100 digits"),
    "whole-exponent": (PRESET.replace("day = 0", "day = 1e999999999"), "more than 100 digits"),
    "rate": (_with_rate("1e99"), "pay.exchange_rates.EUR: 1E+99 is too large"),
    "quoted-rate": (_with_rate('"1e999999999"'), "too large or too small"),
    "tiny-rate": (_with_rate('"1e-999999999"'), "too large or too small"),
    "dotted-key": ("\n" + "a." * 40_000 + "a = 1", "line 2: a key has more than 20 steps"),
    "quoted-key": ('"a" . ' * 20_000 + "a = 1", "more than 20 steps"),
    "dotted-table": ("[" + "a." * 40_000 + "a]", "more than 20 steps"),
    "nested-tables": ("a = " + "{a=" * 200 + "1" + "}" * 200, "nest too deeply"),
    "spaces": (" " * 100_000 + "\nx = 1", "unknown key"),
    "address": (PRESET.replace('email = ""', f'email = "a@{"." * 200_000} "'), "one e-mail"),
    "rules": (PRESET + '[[rules]]\nname = "a"\nmeasure = "a.b"\nbelow = 1\n' * 501, "limit is 500"),
    "cells": (
        PRESET.replace("[counterbalance]", f"[counterbalance]\na = {_LEVELS}\nb = {_LEVELS}")
        + '[[waves]]\nday = 1\nparts = ["consent"]\n' * 390,
        "limit is 200,000",
    ),
    "short-pair": (_GEM.replace('type = "gem"', 'type = "gem"\ntarget_ms = [500]'), "required"),
    "nan": (PRESET + '[parts.g]\ntype = "gem"\nlottery_chance = nan', "parts.g.lottery_chance"),
}


@pytest.mark.parametrize(("text", "cause"), TEXTS.values(), ids=TEXTS)
def test_an_absurd_study_file_is_refused(text, cause):
    parse_study(PRESET)
    with capped(16), pytest.raises(Refusal) as refusal:
        parse_study(text)
    assert cause in str(refusal.value)


def test_the_command_and_the_dashboard_say_what_is_wrong_with_each(lab, owner, tmp_path):
    runner, path = CliRunner(env=environment_for(lab.settings)), tmp_path / "study.toml"
    for text, cause in TEXTS.values():
        path.write_text(text)
        result = runner.invoke(main, ["study", "push", "study", str(path)], catch_exceptions=False)
        assert (result.exit_code, cause in result.output) == (1, True), cause
        page = owner.submit("/admin/studies/study/file", text=text, version=1)
        assert cause.rpartition(": ")[2] in page
    assert stored(lab) == (1, {})


@pytest.mark.parametrize("quotes", ['"', "'", '"""', "'''"])
def test_wording_and_comments_may_hold_anything(quotes):
    odd = "[{" * 50 + "a." * 50 + " " + "9" * 200 + " 1e999 #"
    text = f"# it's {odd}\n" + PRESET.replace(
        "\ntitle = ", f"\ntitle = {quotes}{odd}{quotes} # ", 1
    )
    assert parse_study(text).title == odd


def test_a_stored_study_is_not_held_to_these_limits():
    assert load_study(_with_rate("1e101")).pay.exchange_rates["EUR"] == 10**101


def test_crossing_edits_of_a_very_long_file_are_compared_quickly(lab, owner):
    random = Random(1)
    first, second, mine = (
        PRESET + "".join(f"#{random.randrange(150)}\n" for _ in range(20_000)) for _ in range(3)
    )
    push_study(lab, "study", first)
    push_study(lab, "study", second + "# theirs\n")
    with capped(64):
        page = owner.submit("/admin/studies/study/file", text=mine, version=2)
    assert "would undo some of that work" in page
    assert "+# theirs" in page
