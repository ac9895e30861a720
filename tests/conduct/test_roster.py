import pytest

from cuewave.conduct.roster import Invitee, read_roster
from cuewave.errors import Refusal

pytest_plugins = ["tests.support.outside"]

A, B = "ann@example.org", "bo@example.org"
ADDRESSES = [Invitee(A, A), Invitee(B, B)]


@pytest.mark.parametrize(
    ("text", "people"),
    [
        (f"{A}\n{B}", ADDRESSES),
        (f" {A} ; {B};\r\n\r\n", ADDRESSES),
        (f"Ann Lee <{A}>, mailto:{B}", ADDRESSES),
        (f"\ufeffE-mail\n{A}\n{B}\n", ADDRESSES),
        (f"Our clinic\n\nName;ID;Email\nAnn;007;{A}\nBo;8;\n", [Invitee("007", A), Invitee("8")]),
        ("007\nP 2\n", [Invitee("007"), Invitee("P 2")]),
        ("Participant ID,age\n007,31\n", [Invitee("007")]),
    ],
)
def test_a_list_is_read_however_it_was_typed(text, people):
    assert read_roster(text.encode(), "The list") == people


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{A}\nbo@example", "line 2: 'bo@example' is not an e-mail address"),
        (f"{A} {B}", "line 1: .* is not an e-mail address"),
        (f"{A}\nP2", "line 2: 'P2' is not an e-mail address"),
        (f'email\n"{A}\nBcc: {B}"', "line 2: .* is not an e-mail address"),
        (f"id,email\n1,{A}\n1,{B}", "line 3: line 2 gives this ID or address to someone else"),
        (f"id,email\n1,{A}\n2,{A}", "line 3: line 2 gives this ID or address to someone else"),
        (f"id,Adresse\n1,{A}", "line 2: .*head that column email"),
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
