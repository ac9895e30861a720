"""Finding a person by what they quote, and the list of people at its edges."""

from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

STUDY = "/admin/studies/study"


def test_a_submission_id_an_own_code_or_an_id_in_a_sentence_finds_the_person(field):
    shared = field.launch().finish("P1").handback.code
    own = field.finish({"workerid": "A1", "assignmentid": "X9"}).handback.code
    owner = Researcher(field.app)
    for typed, who in (
        ("sub-P1-0", "P1"),
        ("P1.", "P1"),
        ("“p1”", "P1"),
        (own, "A1"),
        ("x9", "A1"),
    ):
        found = owner.post(f"{STUDY}/find", who=typed).location
        assert found == f"{STUDY}/people/{field.person(who).subject}", typed
    for typed, answer in ((shared, "same for everyone on day 0"), ("it is P1", "Paste just one")):
        page = owner.submit(f"{STUDY}/find", who=typed)
        assert (answer in page, "owed nothing" in page) == (True, False)


def test_a_page_past_the_last_shows_the_last(field):
    field.launch().finish("P1")
    page = Researcher(field.app).read(f"{STUDY}/people?page=9")
    assert (field.person("P1").subject in page, "Nobody is here" in page) == (True, False)


def test_a_deleted_reason_is_not_shown_as_none(field):
    field.launch().finish("P1")
    with field.correct("P1") as person:
        person.override("include")
        person.void(1)
        person.withdraw(delete_data=True)
    assert "None" not in Researcher(field.app).read(f"{STUDY}/people/{field.person('P1').subject}")
