import io
from zipfile import ZipFile

import pytest

from cuewave.errors import Refusal
from cuewave.study import folder
from cuewave.study.folder import read_folder, read_zip, write_folder
from cuewave.study.starters import preset_text

FILES = {"experiment/index.html": b"page", "experiment/img/a.png": b"image"}


@pytest.fixture
def pulled(tmp_path):
    write_folder(tmp_path / "study", preset_text("jspsych"), FILES, force=False)
    return tmp_path / "study"


def zipped(files):
    with ZipFile(output := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


def test_only_the_folders_that_parts_name_are_read_and_no_hidden_file(pulled):
    (pulled / "payments.csv").write_text("IDs")
    (pulled / "experiment/.env").write_text("secret")
    assert read_folder(pulled) == (preset_text("jspsych"), FILES)


def test_a_link_to_a_file_outside_is_refused(pulled, tmp_path):
    (tmp_path / "private").write_text("secret")
    (pulled / "experiment/link").symlink_to(tmp_path / "private")
    with pytest.raises(Refusal, match="link to outside"):
        read_folder(pulled)


def test_an_accent_as_a_mac_stores_it_is_read_as_a_script_spells_it(pulled):
    (pulled / "experiment/cafe\u0301.png").write_bytes(b"")
    assert "experiment/caf\u00e9.png" in read_folder(pulled)[1]
    assert list(read_zip(zipped({"cafe\u0301.png": b""}), "task")) == ["task/caf\u00e9.png"]


@pytest.mark.parametrize("wrapper", ["", "My task/", "task\\"])
def test_a_zip_gives_the_same_files_however_it_was_made(wrapper):
    files = {f"{wrapper}index.html": b"page", f"{wrapper}img/a.png": b"image"}
    litter = {"__MACOSX/._index.html": b"", f"{wrapper}.DS_Store": b""}
    assert read_zip(zipped(files | litter), "experiment") == FILES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"../a.js": b""}), "lies outside it"),
        (zipped({".DS_Store": b""}), "holds no files"),
        (zipped({"big.wav": bytes(11)}), r"big\.wav is larger than the limit"),
        (b"not a zip", "not a zip file"),
    ],
    ids=["outside", "empty", "large", "other"],
)
def test_a_zip_that_cannot_be_used_is_refused(content, message, monkeypatch):
    monkeypatch.setattr(folder, "MAX_FILE_BYTES", 10)
    with pytest.raises(Refusal, match=message):
        read_zip(content, "experiment")
