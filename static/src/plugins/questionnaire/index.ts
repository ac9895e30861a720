import "./questionnaire.css";
import type { PluginFolder } from "../../plugin-folder";
import { actions, card, html, inline, prose } from "../../runner/dom";
import { _, ngettext } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { QUESTIONNAIRE } from "./wire";

function row(item: string, index: number, options: string[]): HTMLElement {
  const id = `item-${index}`;
  const choices = options.map((option, value) =>
    html("label", {}, html("input", { type: "radio", name: id, value }), html("span", {}, option)),
  );
  return html(
    "div",
    { class: "item", role: "radiogroup", "aria-labelledby": id, "aria-required": "true" },
    html("div", { id, "data-complaint": _("Please answer this question.") }, inline(item)),
    ...choices,
  );
}

const questionnaire = screenPlugin(QUESTIONNAIRE, (show, finish, display) => {
  const rows = show.items_html.map((item, index) => row(item, index, show.options));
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
    const left = rows.filter((item) => !chosen(item));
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

  form.addEventListener("change", () => complaint.textContent && markUnanswered());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [first] = markUnanswered();
    if (!first) return finish({ answers: rows.map((item) => Number(chosen(item)?.value)) });
    first.querySelector("input")?.focus({ preventScroll: true });
    first.scrollIntoView({ block: "center" });
  });
  form.style.setProperty("--options", String(show.options.length));
  display.append(card("questionnaire", show.title, prose(show.text_html), form));
});

export default { plugins: [questionnaire] } satisfies PluginFolder;
