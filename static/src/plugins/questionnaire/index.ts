import "./questionnaire.css";
import type { PluginFolder } from "../../plugin-folder";
import { actions, card, html, inline, prose } from "../../runner/dom";
import { keepHalfFilled } from "../../runner/half-filled";
import { helpOnChoices } from "../../runner/help";
import { screenChanged } from "../../runner/input-guards";
import { _, ngettext } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { clearButton, reminder } from "../../runner/skipping";
import { QUESTIONNAIRE } from "./wire";

function row(item: string, index: number, options: string[], required: boolean, note: string) {
  const id = `item-${index}`;
  const inputs = options.map((_option, value) => html("input", { type: "radio", name: id, value }));
  return html(
    "div",
    { class: "item", role: "radiogroup", "aria-labelledby": id, "aria-required": `${required}` },
    html(
      "div",
      { "data-complaint": _("Please answer this question.") },
      html("span", { id }, inline(item), note && html("small", {}, ` (${note})`)),
      !required && clearButton(inputs),
    ),
    ...options.map((option, i) => html("label", {}, inputs[i], html("span", {}, option))),
  );
}

const questionnaire = screenPlugin(QUESTIONNAIRE, (show, finish, display) => {
  const need = (index: number) => show.required[index] ?? true;
  const allOptional = show.items.every((_item, i) => !need(i));
  const rows = show.items_html.map((item, i) =>
    row(item, i, show.options, need(i) === true, need(i) || allOptional ? "" : _("optional")),
  );
  let asked_again = false;
  const headings = show.options.map((option) => html("div", {}, option));
  const complaint = html("p", { class: "complaint", role: "alert" });
  const form = html(
    "form",
    // The browser must not fill in what it remembers from another person or day.
    { autocomplete: "off" },
    html("div", { class: "headings", "aria-hidden": "true" }, html("div"), ...headings),
    ...rows,
    actions(html("button", { class: "primary" }, _("Continue")), complaint),
  );
  const chosen = (item: HTMLElement) => item.querySelector<HTMLInputElement>(":checked");

  function markUnanswered(): HTMLElement[] {
    const left = rows.filter((item, i) => need(i) === true && !chosen(item));
    for (const item of rows) item.setAttribute("aria-invalid", String(left.includes(item)));
    complaint.textContent = left.length
      ? ngettext(
          "{count} question still needs an answer.",
          "{count} questions still need an answer.",
          left.length,
        )
      : "";
    return left;
  }

  function markSkipped(): HTMLElement[] {
    const skipped = rows.filter((item, i) => need(i) === "ask-again" && !chosen(item));
    for (const item of rows) {
      if (skipped.includes(item)) item.firstElementChild?.setAttribute("data-skip", reminder());
      else item.firstElementChild?.removeAttribute("data-skip");
    }
    if (skipped.length)
      complaint.textContent ||= _("Some questions have no answer. To skip them, go on again.");
    return skipped;
  }

  form.addEventListener("change", () => {
    if (!complaint.textContent) return;
    markUnanswered();
    markSkipped();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [left, skipped] = [markUnanswered(), markSkipped()];
    const first = left[0] ?? (asked_again ? undefined : skipped[0]);
    asked_again ||= skipped.length > 0;
    const answers = rows.map(chosen).map((input) => input && Number(input.value));
    if (!first) return finish({ answers, asked_again });
    // The second half of a double click must not skip the questions.
    screenChanged();
    first.querySelector("input")?.focus({ preventScroll: true });
    first.scrollIntoView({ block: "center" });
  });
  const note = allOptional && html("p", { class: "small" }, _("You may skip any of these."));
  helpOnChoices(form, rows, show.help);
  form.style.setProperty("--options", String(show.options.length));
  display.append(card("questionnaire", show.title, prose(show.text_html), note, form));
  keepHalfFilled(form);
});

export default { plugins: [questionnaire] } satisfies PluginFolder;
