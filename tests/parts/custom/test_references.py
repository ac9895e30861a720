import pytest

from cuewave.parts.base import Outline
from cuewave.parts.custom.references import problems, remarks

PLAIN = "<script>initJsPsych().run(timeline)</script>"
OTHERS = {"task/img/my blue.png": "", "other/a.js": "", "task/old.html": "<img src=gone.png>"}


def check(page, more=None):
    files = {"task/templates/page.html": page} | OTHERS | (more or {})
    outline = Outline("task", {}, [], {}, "USD", frozenset(files), lambda p: files[p].encode())
    return [find(outline, "task", "templates/page.html") for find in (problems, remarks)]


@pytest.mark.parametrize(
    ("markup", "named"),
    [
        ('<script src="../js/gone.js"></script>', "task/js/gone.js, which is missing"),
        ('<script src="../dist/jspsych.js"></script>', "missing. That is jsPsych itself"),
        ('<script src="jspsych/jspsych-grid.js"></script>', "missing. If it is needed, add it"),
        ('<LINK REL="Stylesheet" HREF=gone.css>', "task/templates/gone.css, which is missing"),
        ('<script src="/static/a.js"></script>', "task/static/a.js, which is missing"),
        ('<script src="../../other/a.js"></script>', "task/other/a.js, which is missing"),
        ("<script type=module>import {a} from './b.js'</script>", "task/templates/b.js, which"),
        ("<script>preload(['../img/red.png'])</script>", "names task/img/red.png, which is"),
        ('<script src="https://example.org/a.js"></script>', "a.js, but nothing is loaded from"),
        ("<link rel=stylesheet href=a.css>", "task/templates/b.css loads //example.org/a.png, but"),
        ("<script>show('https://example.org/a.jpg')</script>", "Put the file into task/"),
        ("<script>load('https://unpkg.com/' + name)</script>", "Write the whole address"),
        ('<script src="https://unpkg.com/jspsych"></script>', "Push the folder again"),
        ("<p><?php echo $name ?>", "holds PHP"),
    ],
)
def test_what_may_not_load_is_named_and_left_to_the_pilot(markup, named):
    styles = {"a": "@import 'b.css';", "b": "p { background: url(//example.org/a.png) }"}
    styles = {f"task/templates/{name}.css": text for name, text in styles.items()}
    blocking, (remark,) = check(PLAIN + markup, styles)
    assert named in remark
    assert blocking == []


@pytest.mark.parametrize(
    "markup",
    [
        '<img src="../img/my%20blue.png?v=2#top"><img src="data:image/png;base64,AA">',
        '<img src="../IMG//My blue.PNG"><img src="/img/my blue.png"><img src="{{ logo }}">',
        '<!-- <script src="gone.js"></script> --><link rel="icon" href="gone.ico">',
        "<script>\n  // show('img/old.png')\n  show(base + 'img/x.png', `img/${n}.png`)</script>",
        "<script>const names = ['img/my blue.png'].map(withBase), file = 'data.png'</script>",
        "<style>@import url(https://fonts.googleapis.com/css?family=A); /* url(a.png) */</style>",
        "<style>@font-face { src: url(a.woff2), url(../fonts/a.svg#a) }</style>",
        "<script src=cuewave.js></script><script>location = 'https://example.org/done'</script>",
        "<script>\n// Qualtrics.SurveyEngine.addOnload(run)\n</script>",
    ],
)
def test_nothing_is_said_of_what_works_or_cannot_be_known(markup):
    assert check(PLAIN + markup) == [[], []]


@pytest.mark.parametrize(
    ("page", "why"),
    [
        ("<script>new lab.flow.Sequence().run()</script>", "does not use jsPsych"),
        (f"{PLAIN}<script>const n = <?php echo $n ?>;</script>", "needs PHP"),
        (f"{PLAIN}<script>\nQualtrics.SurveyEngine.addOnload(run)</script>", "inside a Qualtrics"),
        (
            f"{PLAIN}<script src='https://www.gstatic.com/firebasejs/8.0.0/firebase-app.js'>"
            "</script><script>firebase.initializeApp(config)</script>",
            "needs Firebase",
        ),
    ],
)
def test_an_experiment_that_cannot_work_is_told_why(page, why):
    (problem,), _ = check(page)
    assert why in problem


def test_jspsych_is_found_in_a_script_that_another_adds():
    assert check("<script>add('task' + '.js')</script>", {"task/task.js": "initJsPsych()"})[0] == []
