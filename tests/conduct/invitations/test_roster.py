import pytest

from cuewave.conduct.invitations.roster import Invitee, read_roster, store_people
from cuewave.errors import Refusal
from cuewave.store.people import Identity

pytest_plugins = ["tests.support.outside"]

A, B = "ann@example.org", "bo@example.org"
ADDRESSES = [Invitee(A, A), Invitee(B, B)]


@pytest.mark.parametrize(
    ("text", "people"),
    [
        (f"{A}\n{B}", ADDRESSES),
        (f" {A} ; {B};\r\n\r\n", ADDRESSES),
        (f"Ann Lee <{A}>, mailto:{B}", ADDRESSES),
        (f"Example, Ann <{A}>; Sample, Bo <{B}>", ADDRESSES),
        (f'"Example, Ann" <{A}>\n"Sample, Bo" <{B}>', ADDRESSES),
        (f'"Example, Ann" <{A}>, "Bo; the second" <{B}>,\r\n', ADDRESSES),
        (f"To: Ann [Lab] O'Lée <{A}>; '{B}' <{B}>; Ann again <{A}>", ADDRESSES),
        (f'E-mail\n"Example, Ann" <{A}>\n{B} (Bo)', ADDRESSES),
        (f"E-mail:\nExample, Ann <{A}>; Sample, Bo <{B}>", ADDRESSES),
        (f"Addresses\n{A}\n{B}", ADDRESSES),
        (f"id,email\nP1,Ann <{A}>", [Invitee("P1", A)]),
        ("Participants\nP1\nP2", [Invitee("P1"), Invitee("P2")]),
        (f"\ufeffE-mail\n{A}\n{B}\n", ADDRESSES),
        (f"Our clinic\n\nName;ID;Email\nAnn;007;{A}\nBo;8;\n", [Invitee("007", A), Invitee("8")]),
        ("007\nP\xa02\n", [Invitee("007"), Invitee("P 2")]),
        ("Participant ID,age\n007,31\n", [Invitee("007")]),
    ],
)
def test_a_list_is_read_however_it_was_typed(text, people):
    assert list(read_roster(text.encode(), "The list")) == people


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{A}\nbo@example", "line 2: 'bo@example' is not an e-mail address"),
        (f"{A} {B}", "line 1: .* is not an e-mail address"),
        (f"Ann <{A}>; Sample, Bo; Cy <cy@example.org>", "line 1: 'Sample, Bo' is not an e-mail"),
        (f"Ann <{A}>\nBo <bo@example>", "line 2: 'Bo <bo@example>' is not an e-mail address"),
        (f"Ann <{A}> Bo <{B}>", "line 1: .* is not an e-mail address"),
        (f"P1\tAnn <{A}>", "line 1: 'P1' is not an e-mail address"),
        ("Teilnehmende\nP1\nP2", "line 1: 'Teilnehmende' looks like a heading"),
        (f"{A}\nP2", "line 2: 'P2' is not an e-mail address"),
        (f'email\n"{A}\nBcc: {B}"', "line 2: .* is not an e-mail address"),
        (f"id,email\n1,{A}\n1,{B}", "line 3: line 2 gives this ID or address to someone else"),
        (f"id,email\n1,{A}\n2,{A}", "line 3: line 2 gives this ID or address to someone else"),
        (f"id,Adresse\n1,{A}", "line 2: .*head that column email"),
        ("id\nP\u200b1", "line 2: the ID .* holds a line break, tab or invisible character"),
        ("id\nP1\n---", "line 3: .* is not an ID"),
        ("", "is empty"),
        ("email\n", "from 1 to 20,000 people"),
        pytest.param("P\n" * 20_001, "from 1 to 20,000 people", id="too many"),
    ],
)
def test_an_unclear_list_is_refused_with_its_line(text, cause):
    with pytest.raises(Refusal, match=cause):
        read_roster(text.encode(), "The list")


def test_someone_listed_again_gets_no_second_link(field):
    assert len(field.launch().add_people(f"id,email\nP1,{A}\nP1,{A}")) == 1
    assert field.add_people(A.upper()) == field.add_people(" p1") == []


def upload(field, text):
    return store_people(field.lab, "study", read_roster(text.encode(), "The list"))


def addresses(field):
    return {each.platform_id: each.email for each in field.rows(Identity)}


def test_an_address_for_a_known_id_is_stored_and_written_to(field, mailbox):
    field.launch().add_people("P1\nP2")
    keys = [each.link_key for each in field.rows(Identity)]
    field.add_people(f"id,email\np1,{A}\nP2,")
    field.tick()
    assert mailbox.received() == [(A, "Invitation")]
    assert [each.link_key for each in field.rows(Identity)] == keys


@pytest.mark.parametrize("bounces", [True, False])
def test_a_corrected_address_gets_the_invitation_that_went_astray(field, mailbox, bounces):
    mailbox.replies |= {B: "550 No such user"} if bounces else {}
    field.launch().add_people(f"id,email\nP1,{B}")
    field.tick()
    for _ in range(2):
        field.add_people(f"id,email\nP1,{A}")
        field.tick(minutes=1)
    assert [to for to, _ in mailbox.received()] == [B] * (not bounces) + [A]
    assert field.by_hand() == []


def test_addresses_can_be_swapped_but_not_taken_from_someone_who_keeps_theirs(field):
    field.launch().add_people(f"id,email\nP1,{A}\nP2,{B}\nP3,cy@example.org")
    assert upload(field, f"id,email\nP1,{B}\nP2,{A}").addresses_corrected == 2
    swapped = addresses(field)
    assert swapped == {"P1": B, "P2": A, "P3": "cy@example.org"}
    changes = upload(field, f"id,email\nP1,{A}\nP2,cy@example.org\nP3,\nP4,{B}")
    assert (sorted(changes.clashing_lines), changes.unchanged) == ([2, 3, 5], 1)
    assert addresses(field) == swapped


def test_an_old_list_of_bare_addresses_undoes_no_correction(field):
    field.launch().add_people(B)
    field.add_people(f"id,email\n{B},{A}")
    assert upload(field, f"{B}\n{A}").unchanged == 2
    assert addresses(field) == {B: A}
