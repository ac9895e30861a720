// Help that an answer calls for. The server says which answers do.
import type { Help, HelpOnChoice } from "../protocol";
import { openHelp } from "./dialogs";
import { html, prose } from "./dom";

/** The alerts whose help this page load has shown. */
const seen = new Set<string>();

/** Shows help under a question for as long as one of the options that call for it is chosen. */
export function helpOnChoices(
  form: HTMLElement,
  questions: HTMLElement[],
  offers: HelpOnChoice[],
): void {
  for (const { alert, text_html, question, options } of offers) {
    const inputs = questions[question]?.querySelectorAll("input");
    const isCalledFor = () =>
      !questions[question]?.hidden && options.some((index) => inputs?.[index]?.checked);
    // It is there from the start, so that a screen reader announces what comes into it.
    const panel = html("div", { class: "help-now", role: "status" });
    questions[question]?.after(panel);
    form.addEventListener("change", () => {
      if (!isCalledFor()) panel.replaceChildren();
      else if (!panel.firstChild) {
        panel.append(prose(text_html));
        panel.scrollIntoView({ block: "nearest" });
      }
    });
    form.addEventListener("submit", () => isCalledFor() && seen.add(alert));
  }
}

/** Resolves once the person has closed any that they had not seen. */
export async function showUnseenHelp(raised: Help[] = []): Promise<void> {
  const unseen = raised.filter(({ alert }) => !seen.has(alert));
  if (!unseen.length) return;
  for (const { alert } of unseen) seen.add(alert);
  const dialog = openHelp(...[...new Set(unseen.map((each) => each.text_html))].map(prose));
  await new Promise((closed) => dialog.addEventListener("close", closed));
}
