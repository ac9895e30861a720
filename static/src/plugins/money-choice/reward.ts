import { html } from "../../runner/dom";

/** An amount and its wait, already worded by the server: "€28", "in 120 days". */
export interface Reward {
  money: string;
  when: string;
}

export function rewardLabel({ money, when }: Reward): HTMLElement {
  return html("span", { class: "reward" }, html("strong", {}, money), " ", html("span", {}, when));
}
