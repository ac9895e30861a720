import type { PluginFolder } from "../../plugin-folder";
import { currentTrial } from "../../runner/current-trial";
import { card, html } from "../../runner/dom";
import { _ } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { byTouch } from "../../runner/touch";
import { after } from "../../timing/after";
import { rewardPair } from "./pair";
import { MONEY_CHOICE } from "./wire";

// Long enough to see what was chosen, and to absorb a key that bounces.
const CHOICE_SHOWN_MS = 250;

// Nobody reads two offers in less, so an earlier press was meant for the screen before.
const UNREAD_MS = 300;

const moneyChoice = screenPlugin(MONEY_CHOICE, (show, finish, display) => {
  const { signal } = currentTrial();
  const pair = rewardPair(show.options, (choice) =>
    after(CHOICE_SHOWN_MS, signal, () => finish(choice)),
  );
  const offer = (open: boolean) => {
    for (const button of pair.querySelectorAll("button")) button.disabled = !open;
  };
  offer(false);
  after(UNREAD_MS, signal, () => offer(true));
  const how = byTouch() ? _("Tap one.") : _("Click one, or use the arrow keys.");
  const hint = html("p", { class: "small" }, how);
  display.append(card("money-choice", _("Which would you rather have?"), pair, hint));
});

export default { plugins: [moneyChoice] } satisfies PluginFolder;
