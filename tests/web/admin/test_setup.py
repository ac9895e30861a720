import io
import re
import zipfile
from html import unescape

from cuewave.conduct.studies.lifecycle import create_study, find_study, study_text
from cuewave.study.starters import derive, preset_names, preset_text
from tests.dashboard.cast import STUDY, ruled_study
from tests.support.experiments import PAGE
from tests.support.studies import exported, short_robot
from tests.support.visitor import Visitor
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher, words


def stored_text(lab):
    with lab.db.read() as tx:
        return study_text(tx, find_study(tx, "study"))


def test_each_preset_makes_a_draft_that_says_what_blocks_it(app):
    owner = Researcher(app)
    for preset in preset_names():
        page = owner.submit("/admin/studies", name=preset, preset=preset)
        assert "Before launch" in page
        assert "that participants can write to" in page
        assert "not ready to launch" in owner.submit(f"/admin/studies/{preset}/launch")


def test_a_name_that_is_taken_or_unfit_is_refused(app, lab):
    ruled_study(lab)
    owner = Researcher(app)
    assert "already a study" in owner.submit("/admin/studies", name="study", preset="gem")
    assert "can't name a study" in owner.submit("/admin/studies", name="My Study", preset="gem")


def test_the_checklist_gives_hourly_pay_and_the_most_it_can_cost(app, lab):
    text = short_robot((0, 3), more="[recruitment]\ncapacity = 100", robot="bonus = 1.50")
    create_study(lab, "study", derive(text.replace("base_pay = 4.00", "base_pay = 0.05", 1)))
    page = Researcher(app).read(f"{STUDY}/setup")
    assert re.search(r"Day 0 \d+ \$0.05 \$[\d.]+ below \$8.00 \$1.50", page)
    assert re.search(r"Day 3 \d+ \$4.00 \$[\d.]+ meets \$8.00 \$2.50", page)
    assert "One person costs at most $8.05" in page
    assert "100 included people cost at most $805.00" in page
    # As many paid stops as places, each for at most day 0's $1.55.
    assert "the most that the study can cost is $960.00" in page


def test_a_prize_without_an_exchange_rate_is_not_added_to_pay(app, lab):
    create_study(lab, "study", preset_text("gem").replace("# capacity = 200", "capacity = 10"))
    owner = Researcher(app)
    page = owner.read(f"{STUDY}/setup")
    assert "One person costs at most £4.50 + €28.00" in page
    assert "10 included people cost at most £45.00 + €280.00" in page
    assert "£28" not in page


def test_launching_and_closing_ask_first(app, lab):
    create_study(lab, "study", derive(short_robot()))
    owner = Researcher(app)
    page = Page(owner, f"{STUDY}/setup").press("Launch", agree=False)
    assert "This freezes its waves" in page.text
    assert "Day 0 pays $4.00 for about 2 minutes, which is $120.00 an hour" in page.text
    assert "Before launch" in owner.read(f"{STUDY}/setup")
    page.press("Yes").open(f"{STUDY}/setup").press("Close", agree=False)
    assert "not even a follow-up" in page.text
    assert "Pause recruitment" in owner.read(f"{STUDY}/setup")


def test_an_error_in_the_file_names_its_line_and_keeps_what_was_typed(app, lab):
    create_study(lab, "study", derive(short_robot()))
    before = stored_text(lab)
    typed = before.replace("day = 0", 'day = "soon"')
    reply = Researcher(app).post(f"{STUDY}/file", text=typed.replace("\n", "\r\n"), version=1)
    line = typed.splitlines().index('day = "soon"') + 1
    assert reply.status_code == 422
    assert f'data-line="{line}"' in reply.text
    assert 'day = "soon"' in unescape(reply.text)
    assert stored_text(lab) == before


def test_a_file_pasted_from_windows_is_the_same_file(app, lab):
    create_study(lab, "study", derive(short_robot()))
    typed = "\ufeff" + stored_text(lab).replace("rounds = 2", "rounds = 3").replace("\n", "\r\n")
    owner = Researcher(app)
    assert "version 2" in owner.submit(f"{STUDY}/file", text=typed, version=1)
    assert stored_text(lab) == typed[1:].replace("\r\n", "\n")


def test_crossing_edits_do_not_overwrite_each_other(app, lab):
    create_study(lab, "study", derive(short_robot()))
    owner, before = Researcher(app), stored_text(lab)
    assert "version 2" in owner.submit(f"{STUDY}/wording", version=1, title="First")
    assert "Someone saved version 2" in owner.submit(f"{STUDY}/file", version=1, text=before)
    assert 'title = "First"' in stored_text(lab)


def test_a_launched_design_is_frozen(app, lab):
    ruled_study(lab)
    typed = stored_text(lab).replace("rounds = 2", "rounds = 3")
    assert "which the launch froze" in Researcher(app).submit(
        f"{STUDY}/file", text=typed, version=1
    )


def test_an_experiments_folder_is_replaced_by_a_zip(app, lab):
    owner, upload = Researcher(app), io.BytesIO()
    owner.post("/admin/studies", name="study", preset="jspsych")
    with zipfile.ZipFile(upload, "w") as archive:
        archive.writestr("index.html", PAGE)
    upload.seek(0)
    page = owner.submit(f"{STUDY}/folder", folder="experiment", file=(upload, "mine.zip"))
    assert "experiment now holds 1 file." in page
    assert "1 file experiment/index.html" in owner.read(f"{STUDY}/file")


def test_a_zip_is_taken_only_for_one_of_the_studys_folders(app, lab):
    create_study(lab, "study", derive(short_robot()))
    upload = (io.BytesIO(b"PK"), "a.zip")
    assert "Choose a zip" in Researcher(app).submit(f"{STUDY}/folder", folder="x", file=upload)


def test_pilot_links_open_any_wave_or_part_of_a_draft(app, lab, client):
    create_study(lab, "study", derive(short_robot((0, 3))))
    html = Researcher(app).get(f"{STUDY}/setup").text
    links = [unescape(link) for link in re.findall(r'href="http://localhost(/s/.*?)"', html)]
    assert len(links) == 6
    for link in (links[3], links[5]):
        assert Visitor(client, link).finish().outcome == "finished"
    pilots = exported(lab, "sessions", rehearsal=True)
    assert sorted(zip(pilots.day, pilots.parts, strict=True)) == [
        (3, "consent;robot"),
        (3, "robot"),
    ]
    assert exported(lab, "sessions").empty


def test_a_rehearsal_fills_the_dashboard_apart_from_real_data(app, lab):
    create_study(lab, "study", derive(short_robot((0, 3))))
    owner = Researcher(app)
    assert "3 simulated people have been" in owner.submit(f"{STUDY}/rehearse", people=3)
    page = owner.read(STUDY)
    assert "Rehearsal data." in page
    assert "Arrived 3" in page
    total = exported(lab, "payments", rehearsal=True).amount.sum()
    assert f"${total:.2f}" in owner.read(f"{STUDY}/payments?data=rehearsal")
    assert "robot-trials.csv?rehearsal=1" in owner.get(f"{STUDY}/exports").text
    assert "Arrived 3" not in words(owner.get(f"{STUDY}?data=real").text)
