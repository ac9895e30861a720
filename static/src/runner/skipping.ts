// What forms and questionnaires share, for questions that need no answer.
import { button } from "./dom";
import { _ } from "./language";

export function reminder(): string {
  return _("You have not answered this. To skip it, go on again.");
}

/** A radio button can't be unticked, so a slip would take away the choice to skip. */
export function clearButton(inputs: HTMLInputElement[]): HTMLElement {
  const clear = () => {
    for (const input of inputs) input.checked = false;
    inputs[0]?.focus();
    inputs[0]?.dispatchEvent(new Event("change", { bubbles: true }));
  };
  return button(_("Clear answer"), clear, "quiet clear");
}
