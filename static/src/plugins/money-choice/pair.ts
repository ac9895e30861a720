import "./pair.css";
import type { ChoiceResponse, Reward } from "../../protocol";
import { currentTrial } from "../../runner/current-trial";
import { html } from "../../runner/dom";
import { _ } from "../../runner/language";
import { dialogIsOpen } from "../../timing/attention";
import { rewardLabel } from "./reward";

export { CHOICE_DATA } from "../../protocol";
export { rewardInWords } from "./reward";

const ARROWS = [
  { key: "ArrowLeft", sign: "←" },
  { key: "ArrowRight", sign: "→" },
];

/** Two rewards side by side, of which a click or an arrow key picks one, once. */
export function rewardPair(
  options: Reward[],
  onChoice: (choice: ChoiceResponse) => void,
): HTMLElement {
  const shownAt = performance.now();
  const buttons = options.map((option, index) => {
    const hint = html("kbd", { "aria-hidden": "true" }, ARROWS[index]?.sign);
    const attributes = { type: "button", "aria-keyshortcuts": ARROWS[index]?.key };
    const button = html("button", attributes, rewardLabel(option), hint);
    button.addEventListener("click", () => {
      for (const each of buttons) each.disabled = true;
      button.classList.add("chosen");
      onChoice({ choice: index, rt_ms: Math.round((performance.now() - shownAt) * 10) / 10 });
    });
    return button;
  });

  function onKey(event: KeyboardEvent): void {
    if (event.repeat || event.altKey || event.metaKey || dialogIsOpen()) return;
    buttons[ARROWS.findIndex(({ key }) => key === event.key)]?.click();
  }

  addEventListener("keydown", onKey, { signal: currentTrial().signal });
  return html("div", { class: "reward-pair" }, buttons[0], html("span", {}, _("or")), buttons[1]);
}
