import { ParameterType } from "jspsych";
import type { PluginFolder } from "../../plugin-folder";
import { currentTrial } from "../../runner/current-trial";
import { card, html } from "../../runner/dom";
import { screenPlugin } from "../../runner/screen-plugin";
import { CHOICE_DATA, type Choice, rewardPair } from "./pair";
import type { Reward } from "./reward";

declare module "../../protocol" {
  interface CommonTrials {
    "money-choice": { show: { options: Reward[] }; response: Choice };
  }
}

// Long enough to see what was chosen, and to absorb a key that bounces.
const CHOICE_SHOWN_MS = 250;

const moneyChoice = screenPlugin(
  {
    name: "money-choice",
    version: "1.0.0",
    /** The reward today, then the later one. */
    parameters: { options: { type: ParameterType.COMPLEX, array: true } },
    data: CHOICE_DATA,
  },
  (show, finish, display) => {
    const { signal } = currentTrial();
    const pair = rewardPair(show.options, (choice) => {
      const timer = setTimeout(() => finish(choice), CHOICE_SHOWN_MS);
      signal.addEventListener("abort", () => clearTimeout(timer));
    });
    const hint = html("p", { class: "small" }, "Click one, or use the arrow keys.");
    display.append(card("money-choice", "Which would you rather have?", pair, hint));
  },
);

export default { plugins: [moneyChoice] } satisfies PluginFolder;
