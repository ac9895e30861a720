"""Signing in, accounts, tokens and the audit log."""

from flask import flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import login_user
from sqlalchemy import select

from cuewave.conduct import accounts
from cuewave.errors import Refusal
from cuewave.store.access import AuditEntry, Token, User
from cuewave.web.admin.guard import back, blueprint, for_analysts, for_strangers, signed_in

_AUDIT_PAGE = 100


@blueprint.route("/sign-in", methods=["GET", "POST"])
@for_strangers
def sign_in() -> ResponseReturnValue:
    problem, status = None, 200
    if request.method == "POST":
        try:
            user = accounts.sign_in(g.lab, request.form["email"], request.form["password"])
            problem, status = "That address and password do not match.", 401
        except accounts.Throttled as refusal:
            user, problem, status = None, str(refusal), 429
        if user:
            _begin_session(user)
            wanted = request.args.get("next", "")
            ours = wanted.startswith("/admin/") and wanted.isprintable()
            return redirect(request.script_root + wanted if ours else url_for(".home"), 303)
    with g.lab.db.read() as tx:
        nobody = tx.scalar(select(User.id).limit(1)) is None
    return render_template("admin/sign_in.html", problem=problem, nobody=nobody), status


def _begin_session(user: User) -> None:
    session.clear()
    session.permanent = True
    login_user(signed_in(user))


@blueprint.post("/sign-out")
@for_analysts
def sign_out() -> ResponseReturnValue:
    session.clear()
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
    if not accounts.sign_in(g.lab, g.user.email, request.form["current"]):
        raise Refusal("That is not your current password.")
    _begin_session(accounts.set_password(g.lab, g.user.email, request.form["new"]))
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
