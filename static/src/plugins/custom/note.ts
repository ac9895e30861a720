// What the runner says beneath the experiment's last page, whose own directions no longer hold.
import { button, html } from "../../runner/dom";
import { _ } from "../../runner/language";
import type { Screen } from "./messages";

const OWN_CODE = _("Ignore any completion code or link above: yours comes at the very end.");
const WORDS = {
  code: [_("Please carry on."), OWN_CODE],
  unsure: [_("If the task has ended, press Continue."), OWN_CODE],
  last: [_("Please keep this window open, and continue when you are ready."), OWN_CODE],
};

export function noteFor(kind: Screen["kind"], onContinue: () => void): HTMLElement | null {
  if (kind === "busy") return null;
  const [advice, more] = WORDS[kind];
  return html(
    "div",
    { class: "task-note", "data-note": kind },
    html("p", { role: "status" }, html("strong", {}, advice), ` ${more}`),
    kind !== "code" && button(_("Continue"), onContinue, "primary"),
  );
}
