"""Walks the routes and templates, so that a new form is covered without anyone remembering it."""

import re

from flask import redirect
from jinja2 import Environment, nodes

from cuewave.core.resources import TEMPLATES
from cuewave.web.admin import once, refilling
from tests.web.admin.researcher import Researcher

# What does not ask first, and why it need not. After a colon comes the button's value.
NEED_NOT_ASK = {
    "sign_in": "harmless",
    "sign_out": "harmless",
    "find_person": "only looks",
    "check_before_review": "only looks",
    "check_balance": "only looks",
    "settle_batch": "records what Prolific says",
    "reconcile": "records what Prolific says",
    "enter_code": "harmless",
    "turn_on_codes": "turn them off",
    "turn_off_codes": "it takes a password and a code; set them up again",
    "end_own_sign_ins": "sign in again",
    "end_sign_ins": "they sign in again",
    "change_studies": "change them back",
    "change_codes:optional": "require them again",
    "change_password": "change it back",
    "grant_access": "remove the account, or revoke the token",
    "new_study": "a draft is seen by nobody",
    "new_from_upload": "a draft is seen by nobody",
    "copy_study": "a draft is seen by nobody",
    "load_study": "a draft is seen by nobody",
    "bring_back_version": "every version is kept, and after launch it only proposes",
    "choose_page": "choose again",
    "add_measure": "every version is kept",
    "edit_file": "every version is kept",
    "edit_settings": "every version is kept",
    "arrange": "every version is kept; deleting a part and removing a wave ask",
    "add_experiment": "delete the part",
    "replace_folder": "every version is kept",
    "edit_wording": "every version is kept",
    "upload_sentences": "every version is kept",
    "propose_amendment": "real participants get nothing of it",
    "drop_amendment": "propose it again",
    "make_amendment": "its page is the question",
    "rehearse": "touches only simulated people",
    "stop_rehearsal": "rehearse again",
    "change_state:pause": "reopen",
    "launch": "a reopening is undone by pausing; the first launch asks",
    "add_people": "remove the link",
    "retry_invitations": "only what was certainly not sent",
    "connect_prolific": "delete the token",
    "disconnect_prolific": "connect again",
    "create_drafts": "drafts cost nothing, and can be deleted",
    "confirm_batch": "its page is the question, and the batch can be cancelled",
    "batch_list": "the batch can be cancelled",
    "correct:include": "remove the override",
    "correct:exclude": "remove the override",
    "correct:follow-rules": "override again",
    "correct:keep-session": "hand it back to the rules",
    "correct:drop-session": "hand it back to the rules",
    "correct:session-follows-rules": "override again",
    "correct:undo-void": "void again",
    "correct:reinstate": "withdraw again",
    "correct:add-pay": "write it off",
}
# Where the forms without an address go.
OWN_ROUTE = {
    "file.html": "edit_file",
    "amend.html": "propose_amendment",
    "settings.html": "edit_settings",
    "wording.html": "edit_wording",
    "recruitment.html": "add_people",
    "corrections.html": "correct",
    "person_pay.html": "correct",
}
SOURCES = {path.name: path.read_text() for path in (TEMPLATES / "admin").glob("*.html")}


def calls_of(macro, tree):
    """The arguments of each call, by name."""
    names = [each.name for each in macro.args]
    defaults = dict(zip(names[::-1], macro.defaults[::-1], strict=False))
    for call in tree.find_all(nodes.Call):
        if getattr(call.node, "name", None) == macro.name:
            yield defaults | dict(zip(names, call.args, strict=False)) | keywords(call)


def keywords(call):
    return {each.key: each.value for each in call.kwargs}


def known(node, given):
    """A constant's value, or else the expression itself."""
    node = given.get(node.name, node) if isinstance(node, nodes.Name) else node
    return node.value if isinstance(node, nodes.Const) else node


def changes_of(block, given, template):
    """Each change that the form can make, and whether it asks first."""
    call, route, values = block.call, OWN_ROUTE.get(template), []
    if call.args and isinstance(address := known(call.args[0], given), nodes.Call):
        route = known(address.args[0], given).rpartition(".")[2]
        values = [known(v, given) for key, v in keywords(address).items() if key == "change"]
    pieces = (piece for output in block.find_all(nodes.Output) for piece in output.nodes)
    body = "".join(str(getattr(piece, "data", None) or known(piece, given)) for piece in pieces)
    ask = known(keywords(call).get("ask"), given)
    # Typing a name or ticking a box is an answer too.
    has_box = re.search(r"""'confirm'|name="(checked|agreed)" required""", body)
    for value in values or re.findall(r'<button[^>]* value="(.*?)"', body) or [None]:
        asks = (
            value in {each.key.value for each in ask.items} if isinstance(ask, nodes.Dict) else ask
        )
        yield f"{route}:{value}" if value else route, bool(asks or has_box)


def every_change():
    for template, source in SOURCES.items():
        tree = Environment().parse(source)
        for block in tree.find_all(nodes.CallBlock):
            if getattr(block.call.node, "attr", None) != "form" or template == "question.html":
                continue
            macros = tree.find_all(nodes.Macro)
            around = [m for m in macros if any(b is block for b in m.find_all(nodes.CallBlock))]
            for given in calls_of(around[0], tree) if around else [{}]:
                yield from changes_of(block, given, template)


def post_rules(app):
    rules = app.url_map.iter_rules()
    return [rule for rule in rules if rule.rule.startswith("/admin") and "POST" in rule.methods]


def test_every_form_asks_first_or_is_listed_as_needing_no_question():
    silent = {change for change, asks in every_change() if not asks}
    unlisted = [each for each in silent if not {each, each.split(":")[0]} & NEED_NOT_ASK.keys()]
    assert not unlisted, f"Give these `ask=`, or list how each is undone: {sorted(unlisted)}"


def test_every_route_that_takes_a_form_has_one_made_by_the_macro(app):
    routes = {rule.endpoint.removeprefix("admin.") for rule in post_rules(app)}
    assert routes == {change.split(":")[0] for change, _ in every_change()}
    by_hand = re.compile(r'method="post"|hx-(post|put|patch|delete)|formaction', re.IGNORECASE)
    assert [name for name, source in SOURCES.items() if by_hand.search(source)] == ["parts.html"]


def test_no_secret_is_among_what_is_kept_of_a_form():
    fields = re.findall(
        r'ui\.field\(".*?", "(\w+)", (?:type=)?"password"', "".join(SOURCES.values())
    )
    assert {*fields, "code"} == refilling.SECRET_FIELDS


def test_every_route_waits_for_the_answer_and_acts_once(app):
    owner, acted = Researcher(app), []
    apart = {*once.REPEATABLE, *refilling.SIGNING_IN}
    rules = [rule for rule in post_rules(app) if rule.endpoint not in apart]
    for rule in rules:
        app.view_functions[rule.endpoint] = lambda **_: acted.append(1) or redirect("/admin/", 303)
        values = {name: "close" if name == "change" else 1 for name in rule.arguments}
        path = app.url_map.bind("").build(rule.endpoint, values, "POST")
        acted.clear()
        owner.post(path, _once="a stamp", _ask="Sure?")
        assert not acted, path
        owner.post(path, _once="a stamp")
        owner.post(path, _once="a stamp")
        assert len(acted) == 1, path
    assert len(rules) > 20
