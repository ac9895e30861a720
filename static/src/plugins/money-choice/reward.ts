import type { Reward } from "../../protocol";
import { html } from "../../runner/dom";

export function rewardLabel({ money, when }: Reward): HTMLElement {
  return html("span", { class: "reward" }, html("strong", {}, money), " ", html("span", {}, when));
}
