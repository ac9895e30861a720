import { html, inline } from "../../runner/dom";
import { _, bothReadings, commaIsDecimal, formatNumber, parseNumber } from "../../runner/language";
import { clearButton, reminder } from "../../runner/skipping";
import { byTouch } from "../../runner/touch";
import type { FormField, FormResponse } from "./wire";

export type Answer = FormResponse["answers"][string];

export interface Field {
  name: string;
  element: HTMLElement;
  answer(): Answer;
  /** Shows what is wrong with the answer, if anything, and returns whether it will do. */
  check(): boolean;
  /** Asks for an answer that may be skipped after that, and returns whether it did. */
  askAgain(): boolean;
}

interface Control {
  element: HTMLElement;
  answer(): Answer;
  fault?(): string;
}

function choices(field: FormField, id: string): Control {
  const type = field.type === "checkboxes" ? "checkbox" : "radio";
  const inputs = field.options.map((_option, value) => html("input", { type, name: id, value }));
  const labels = field.options.map((text, i) =>
    html("label", { class: "option" }, inputs[i], text),
  );
  const element = html("div", { class: `options ${field.type}` }, ...labels);
  const clear = type === "radio" && field.required !== true && clearButton(inputs);
  return {
    element: clear ? html("div", {}, element, clear) : element,
    answer() {
      const ticked = inputs.filter((input) => input.checked).map((input) => Number(input.value));
      return (type === "checkbox" && ticked.length ? ticked : ticked[0]) ?? null;
    },
  };
}

function askForNumber(field: FormField): string {
  const [minimum, maximum] = [field.minimum, field.maximum].map(
    (limit) =>
      limit !== null && formatNumber(limit, { useGrouping: false, maximumFractionDigits: 20 }),
  );
  if (minimum && maximum) {
    return _("Please enter a number from {minimum} to {maximum}, in digits.", { minimum, maximum });
  }
  if (minimum) return _("Please enter a number of at least {minimum}, in digits.", { minimum });
  if (maximum) return _("Please enter a number of at most {maximum}, in digits.", { maximum });
  return _("Please enter a number, in digits.");
}

// A text box, because a number box changes under the scroll wheel and hides what it can't read.
function number(field: FormField, id: string): Control {
  // A phone's number pad may have no minus sign, and only the decimal mark of its own region.
  const inputmode = (field.minimum ?? -1) >= 0 ? "decimal" : "text";
  const hasComma = commaIsDecimal || (byTouch() && (0.5).toLocaleString().includes(","));
  const element = html("input", {
    id,
    class: "number",
    inputmode,
    enterkeyhint: "done",
    maxlength: 15,
  });
  const typed = () => element.value.normalize("NFKC").trim();
  const answer = () => (typed() ? parseNumber(typed(), hasComma) : null);
  return {
    element,
    answer,
    fault() {
      const value = answer();
      if (value === null) return "";
      const unclear = hasComma && bothReadings(typed());
      if (unclear) return _("Do you mean {whole} or {fraction}? Please type it that way.", unclear);
      const inRange = value >= (field.minimum ?? value) && value <= (field.maximum ?? value);
      return inRange ? "" : askForNumber(field);
    },
  };
}

function text(field: FormField, id: string): Control {
  const attributes = { id, maxlength: field.max_length };
  const element =
    field.type === "text"
      ? html("textarea", { ...attributes, rows: 3 })
      : html("input", { ...attributes, enterkeyhint: "done" });
  return { element, answer: () => element.value.trim() || null };
}

const CONTROLS = { choice: choices, scale: choices, checkboxes: choices, number, line: text, text };

export function makeField(field: FormField, index: number): Field {
  const id = `field-${index}`;
  const control = CONTROLS[field.type](field, id);
  const grouped = CONTROLS[field.type] === choices;
  const notes = [
    field.type === "checkboxes" && _("tick all that apply"),
    !field.required && _("optional"),
  ]
    .filter(Boolean)
    .join("; ");
  const label = [inline(field.label_html), notes && html("small", {}, ` (${notes})`)];
  const complaint = html("p", { class: "complaint", id: `${id}-complaint` });
  const element = html(
    grouped ? "fieldset" : "div",
    { class: "field", "data-name": field.name },
    grouped ? html("legend", {}, ...label) : html("label", { for: id }, ...label),
    control.element,
    complaint,
  );
  (grouped ? element : control.element).setAttribute("aria-describedby", complaint.id);

  function check(): boolean {
    const missing = field.required === true && control.answer() === null;
    complaint.textContent = missing ? _("Please answer this question.") : (control.fault?.() ?? "");
    if (!grouped) control.element.setAttribute("aria-invalid", String(!!complaint.textContent));
    return !complaint.textContent;
  }

  let asked = false;
  function askAgain(): boolean {
    if (field.required !== "ask-again" || control.answer() !== null) return false;
    complaint.textContent = reminder();
    const first = !asked;
    asked = true;
    return first;
  }

  element.addEventListener("input", () => complaint.textContent && check());
  return { name: field.name, element, answer: control.answer, check, askAgain };
}
