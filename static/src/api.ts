// All that a task's script may use of the runner. The first page offers it as `cuewaveRunner`, so
// every script shares one running trial and one frame clock. docs/adding-a-part.md describes it.
export { ParameterType } from "jspsych";
export { CHOICE_DATA, rewardInWords, rewardPair } from "./plugins/money-choice/pair";
export { currentTrial } from "./runner/current-trial";
export { actions, button, card, html, inline, prose, svg } from "./runner/dom";
export { drawFigure } from "./runner/figures";
export { screenChanged } from "./runner/input-guards";
export { _, formatNumber, ngettext, withElements } from "./runner/language";
export { register } from "./runner/registry";
export { screenPlugin } from "./runner/screen-plugin";
export { dialogIsOpen, isAway } from "./timing/attention";
export { eachFrame } from "./timing/frames";
export { runTimedTrial, TIMED_DATA } from "./timing/timed-trial";
