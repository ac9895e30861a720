import type { Reward } from "../../protocol";
import { html } from "../../runner/dom";
import { _ } from "../../runner/language";

export function rewardInWords({ money, when }: Reward): string {
  // Translators: a reward, such as "€28 in 120 days".
  return _("{money} {when}", { money, when });
}

export function rewardLabel({ money, when }: Reward): HTMLElement {
  return html("span", { class: "reward" }, html("strong", {}, money), " ", html("span", {}, when));
}
