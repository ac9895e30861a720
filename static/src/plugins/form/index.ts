import "./form.css";
import type { PluginFolder } from "../../plugin-folder";
import { actions, card, html, prose } from "../../runner/dom";
import { keepHalfFilled } from "../../runner/half-filled";
import { helpOnChoices } from "../../runner/help";
import { screenChanged } from "../../runner/input-guards";
import { screenPlugin } from "../../runner/screen-plugin";
import { byTouch } from "../../runner/touch";
import { makeField } from "./fields";
import { askedFields } from "./shown";
import { FORM } from "./wire";

const form = screenPlugin(FORM, (show, finish, display) => {
  const fields = show.fields.map(makeField);
  const element = html(
    "form",
    { autocomplete: "off", novalidate: true },
    ...fields.map((field) => field.element),
    actions(html("button", { class: "primary" }, show.button)),
  );
  element.addEventListener("keydown", (event) => {
    // Enter in one box would send the form with the optional questions below it unseen.
    if (event.key === "Enter" && event.target instanceof HTMLInputElement && fields.length > 1) {
      event.preventDefault();
      // This puts the on-screen keyboard away.
      if (byTouch()) event.target.blur();
    }
  });
  function reveal() {
    const names = askedFields(show.fields, (index) => fields[index]?.answer() ?? null);
    for (const field of fields) field.element.hidden = !names.has(field.name);
    return fields.filter((field) => names.has(field.name));
  }
  reveal();
  // An answer is cleared by a click.
  for (const change of ["input", "click"]) element.addEventListener(change, reveal);
  helpOnChoices(
    element,
    fields.map((field) => field.element),
    show.help,
  );
  let asked_again = false;
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const shown = reveal();
    const faulty = shown.filter((field) => !field.check());
    const asked = shown.filter((field) => field.askAgain());
    const wrong = faulty[0] ?? asked[0];
    asked_again ||= asked.length > 0;
    if (wrong) {
      // The second half of a double click must not skip the question.
      screenChanged();
      wrong.element.querySelector<HTMLElement>("input, textarea")?.focus({ preventScroll: true });
      wrong.element.scrollIntoView({ block: "center" });
    } else {
      const answers = shown.map((field) => [field.name, field.answer()] as const);
      finish({ answers: Object.fromEntries(answers), asked_again });
    }
  });
  display.append(card("form", show.title, prose(show.text_html), element));
  keepHalfFilled(element);
});

export default { plugins: [form] } satisfies PluginFolder;
