"""One renderer shows a study's prose, and text from a word processor keeps its shape."""

import json
import re
from hashlib import sha256

import pytest

from cuewave.study.parsing import load_study
from cuewave.study.starters import preset_text
from cuewave.study.wording import with_wording
from cuewave.web.prose import prose
from tests.support.studies import exported, live_study, prolific_link
from tests.support.visitor import Visitor

TEXT = preset_text("robot-modified")


def shown(text):
    return re.sub(r" ?(</?(?:p|ul|ol|li|br|h3)\b[^>]*>) ?", r"\1", " ".join(prose(text).split()))


def pasted(typed, into=TEXT):
    return with_wording(into, load_study(into), {"parts.consent.text": typed})


def consent(text):
    return shown(load_study(text).parts["consent"].text)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("One\nline\n\nTwo", "<p>One line</p><p>Two</p>"),
        (
            "# Head\r\nText\n- one\n  more\n- two",
            "<h3>Head</h3><p>Text</p><ul><li>one more</li><li>two</li></ul>",
        ),
        (
            "A **bold\nmove**, **Note:**this",
            "<p>A <strong>bold move</strong>, <strong>Note:</strong>this</p>",
        ),
        ("- - one\n- # two\n\n- three", "<ul><li>- one</li><li># two</li><li>three</li></ul>"),
        ("<b>x</b> &amp; <script>", "<p>&lt;b&gt;x&lt;/b&gt; &amp;amp; &lt;script&gt;</p>"),
    ],
)
def test_stored_texts_keep_their_marks(text, html):
    assert shown(text) == html


@pytest.mark.parametrize(
    "text",
    [
        "2 * 3 * 4, *a*, _b_, __c__, a\\_b and `d`",
        "1990. A good year",
        "It began in\n1990. Then it ended",
        "Press key\n1. Then wait",
        "You are over\n18. We checked",
        "* A footnote\n+ a plus\n## hashes\n#5",
        "    Indented\n---\n[a](javascript:b) ![c](d)",
        "o que acontece\n§ 3 of the act",
    ],
)
def test_what_only_looks_like_a_mark_stays_as_written(text):
    assert shown(text) == f"<p>{' '.join(text.split())}</p>"


def test_a_form_pasted_from_word_keeps_its_lines_and_lists():
    lines = [
        "Purpose",
        "We study learning.",
        "You will:",
        "•\tPlay a game",
        "o\twith robots",
        "\uf0b7\tAnswer questions",
        "Your rights",
        "1.\tYou may stop.",
        "2.\tYou may ask:",
        "a.\tby e-mail",
        "b.\tby post",
        "3.\tYou are paid.",
        "Dr A. Lab\vRoom 5",
        "lab@example.org",
    ]
    assert consent(pasted("\r\n".join(lines))) == (
        "<p>Purpose</p><p>We study learning.</p><p>You will:</p>"
        "<ul><li>Play a game<ul><li>with robots</li></ul></li><li>Answer questions</li></ul>"
        '<p>Your rights</p><ol><li value="1">You may stop.</li><li value="2">You may ask:</li></ol>'
        '<p>a. by e-mail</p><p>b. by post</p><ol start="3"><li value="3">You are paid.</li></ol>'
        "<p>Dr A. Lab<br>Room 5</p><p>lab@example.org</p>"
    )


def test_bullets_that_are_in_a_study_file_already_make_a_list():
    html = "<p>You will:</p><ul><li>Play</li><li>Rest</li></ul><p>Thank you.</p>"
    assert shown("You will:\n•\tPlay\n•\tRest\nThank you.") == html


def test_lines_that_only_wrap_are_still_joined_after_an_edit():
    wrapped = 'text = """We pay through\nProlific. Ask us.\nWe answr."""'
    start = TEXT.index("[parts.consent]")
    before = TEXT[:start] + re.sub(
        r'text = """.*?"""|text = ""', wrapped, TEXT[start:], count=1, flags=re.S
    )
    from_pdf = "This line was cut by the edge of a page, in the\nmiddle of a sentence."
    assert consent(
        pasted(f"We pay through\nProlific. Ask us.\nWe answer.\n{from_pdf}", before)
    ) == (f"<p>We pay through Prolific. Ask us. We answer.</p><p>{' '.join(from_pdf.split())}</p>")


def test_the_runner_gets_html_beside_the_text_and_the_fingerprint_is_of_the_text(lab, client):
    live_study(lab)
    visitor = Visitor(client, prolific_link()).enter()
    show = visitor.reach("consent")[0]["show"]
    assert "<strong>Withdraw</strong>" in show.pop("text_html")
    assert "**Withdraw**" in show["text"]
    assert show.pop("who_may_take_part_html") == show["who_may_take_part"]
    visitor.finish()
    fingerprint = sha256(json.dumps(show, sort_keys=True).encode()).hexdigest()[:10]
    assert exported(lab, "sessions").consent_version.tolist() == [f"v{fingerprint}"]


def link(target, words=None):
    return f'<a href="{target}" target="_blank" rel="noopener noreferrer">{words or target}</a>'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("[Help](https://example.org/a_(b))", link("https://example.org/a_(b)", "Help")),
        ("[**116** <123>](tel:116 123)", link("tel:116123", "<strong>116</strong> &lt;123&gt;")),
        (
            "**[Us](mailto:a@example.org)**",
            f"<strong>{link('mailto:a@example.org', 'Us')}</strong>",
        ),
        ("(http://example.org/?a&b).", f"({link('http://example.org/?a&amp;b')})."),
        ('https://example.org/"x="y', f"{link('https://example.org/')}&quot;x=&quot;y"),
        ("See www.example.org.", f"See {link('https://www.example.org', 'www.example.org')}."),
        ("[Help](www.example.org/a)", link("https://www.example.org/a", "Help")),
        ("Awww.so, www.so and us@www.example.org", None),
        ("[a](data:b) [c](/admin) [d](//e.org) [ ](tel:12)", None),
    ],
)
def test_links_open_apart_and_only_to_the_web_mail_or_a_telephone(text, html):
    assert shown(text) == f"<p>{html or text}</p>"
