import { actions, button, type Child, html } from "./dom";
import { screenChanged } from "./input-guards";
import { _ } from "./language";

export interface Withdrawal {
  delete_data: boolean;
  reason: string;
}

const LONGEST_REASON = 1000;

/** A timed trial pauses while a native dialog is open. */
function open(label: string, ...children: Child[]): HTMLDialogElement {
  const heading = html("h2", { tabindex: -1, autofocus: true }, label);
  const dialog = html("dialog", { "aria-label": label }, heading, ...children);
  dialog.addEventListener("close", () => {
    dialog.remove();
    screenChanged();
  });
  document.body.append(dialog);
  // Focus starts on the heading, where a space meant for the task can't press anything.
  dialog.showModal();
  screenChanged();
  return dialog;
}

export function closeDialogs(): void {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export function openConsentForm(): void {
  const template = document.querySelector<HTMLTemplateElement>("#consent-text");
  const text = html("div", { class: "prose" }, template?.content.cloneNode(true));
  const back = button(_("Back to the study"), () => dialog.close(), "primary");
  const dialog = open(_("Consent form"), text, actions(back));
}

export function openHelp(...texts: Child[]): HTMLDialogElement {
  const back = button(_("Back to the study"), () => dialog.close(), "primary");
  const dialog = open(_("Help"), ...texts, actions(back));
  return dialog;
}

function option(value: string, label: string): HTMLElement {
  const input = html("input", { type: "radio", name: "data", value, required: true });
  return html("label", { class: "option" }, input, label);
}

export function openWithdrawal(confirm: (withdrawal: Withdrawal) => void): void {
  const reason = html("textarea", { id: "withdrawal-reason", rows: 2, maxlength: LONGEST_REASON });
  const form = html(
    "form",
    {},
    html(
      "fieldset",
      { class: "field" },
      html("legend", {}, _("What should happen to your answers?")),
      html(
        "div",
        { class: "options" },
        option("keep", _("The researchers may keep them")),
        option("delete", _("Delete them")),
      ),
    ),
    html(
      "div",
      { class: "field" },
      html(
        "label",
        { for: reason.id },
        _("Why are you leaving?"),
        " ",
        html("small", {}, _("(optional)")),
      ),
      reason,
    ),
    actions(
      button(_("Stay in the study"), () => dialog.close()),
      html("button", { type: "submit", class: "danger" }, _("Withdraw")),
    ),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!dialog.open) return;
    dialog.close();
    confirm({ delete_data: new FormData(form).get("data") === "delete", reason: reason.value });
  });
  const effect = _(
    "You keep what you have earned so far, and you will get no more invitations to this study. This can't be undone.",
  );
  const dialog = open(_("Withdraw from the study?"), html("p", {}, effect), form);
}

/** For someone who has withdrawn, and let the researchers keep their answers. */
export function openDeletion(confirm: (withdrawal: Withdrawal) => void): void {
  const remove = () => {
    dialog.close();
    confirm({ delete_data: true, reason: "" });
  };
  const dialog = open(
    _("Delete your answers?"),
    html("p", {}, _("You keep what you have earned. Your answers can't be brought back.")),
    actions(
      button(_("Keep them"), () => dialog.close()),
      button(_("Delete them"), remove, "danger"),
    ),
  );
}
