"""Signing in, accounts, tokens and the audit log."""

from flask import flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from cuewave.errors import Refusal
from cuewave.operations import accounts
from cuewave.store.access import AuditEntry, Token, User
from cuewave.web.admin import cookies, refilling
from cuewave.web.admin.guard import after_sign_in, back, blueprint, for_analysts, for_strangers

_AUDIT_PAGE = 100


@blueprint.route("/sign-in", methods=["GET", "POST"])
@for_strangers
def sign_in() -> ResponseReturnValue:
    problem, status = None, 200
    if request.method == "POST":
        try:
            user = _checked(request.form["email"], request.form["password"])
            problem, status = "That address and password do not match.", 401
        except accounts.Throttled as refusal:
            user, problem, status = None, str(refusal), 429
        if user:
            cookies.begin_sign_in(user)
            return after_sign_in()
    with g.lab.db.read() as tx:
        nobody = tx.scalar(select(User.id).limit(1)) is None
    held = refilling.held_fields()
    return render_template("admin/sign_in.html", problem=problem, nobody=nobody, held=held), status


def _checked(email: str, password: str) -> User | None:
    return accounts.sign_in(g.lab, email, password, cookies.device_marks())


@blueprint.post("/sign-out")
@for_analysts
def sign_out() -> ResponseReturnValue:
    cookies.end_sign_in()
    return redirect(url_for(".sign_in"), 303)


@blueprint.get("/access")
@for_analysts
def access(secret: tuple[str, str] | None = None) -> str:
    """`secret` is a password or token that was just made, with what it is for."""
    with g.lab.db.read() as tx:
        users = tx.scalars(select(User).order_by(User.email)).all()
        tokens = tx.scalars(select(Token).filter_by(revoked_at=None).order_by(Token.id)).all()
    return render_template("admin/access.html", users=users, tokens=tokens, secret=secret)


def _back_to_access(message: str, level: str = "fine") -> ResponseReturnValue:
    flash(message, level)
    return redirect(url_for(".access"), 303)


@blueprint.post("/password")
@for_analysts
def change_password() -> ResponseReturnValue:
    if not _checked(g.user.email, request.form["current"]):
        raise Refusal("That is not your current password.")
    cookies.begin_sign_in(accounts.set_password(g.lab, g.user.email, request.form["new"]))
    return _back_to_access("Your password is changed, and you are signed out everywhere else.")


@blueprint.post("/access")
def grant_access() -> ResponseReturnValue:
    """Answers with the page itself, so that the secret is in no cookie or address."""
    if "label" in request.form:
        label = request.form["label"]
        return access((f"The token “{label}”", accounts.new_token(g.lab, label)))
    email, password = request.form["email"], accounts.new_password()
    accounts.add_user(g.lab, email, password, request.form["role"])
    return access((f"The password of {email}", password))


@blueprint.post("/access/remove")
def remove_access() -> ResponseReturnValue:
    if "label" in request.form:
        accounts.revoke_token(g.lab, request.form["label"])
        return back("The token no longer works.")
    accounts.remove_user(g.lab, request.form["email"])
    return back("The account is removed.")


@blueprint.get("/audit")
def audit_log() -> str:
    query = select(AuditEntry).order_by(AuditEntry.id.desc()).limit(_AUDIT_PAGE + 1)
    if 0 < (before := request.args.get("before", 0, type=int)) < 2**31:
        query = query.where(AuditEntry.id < before)
    with g.lab.db.read() as tx:
        entries = tx.scalars(query).all()
    more = len(entries) > _AUDIT_PAGE
    return render_template("admin/audit.html", entries=entries[:_AUDIT_PAGE], more=more)
