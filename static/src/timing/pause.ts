import "./pause.css";
import { card, html } from "../runner/dom";
import { _, withElements } from "../runner/language";
import { isAway } from "./attention";
import type { SpaceBar } from "./space-bar";

const NOTICES = {
  away: [
    _("The game is paused"),
    _("It waits while you are away. Click anywhere on it to come back."),
  ],
  dialog: [_("The game is paused"), _("You have missed nothing.")],
  resumed: [
    _("Welcome back"),
    _("Your progress was kept, and the game goes on from where you left it."),
  ],
} as const;

export type PauseReason = keyof typeof NOTICES;

export function spacePrompt(): HTMLElement {
  const space = html("kbd", {}, _("space"));
  return html("p", { class: "prompt" }, ...withElements(_("Press {space} to go on"), { space }));
}

/**
 * Covers the stage with a notice, and calls `resume` once the person is back. Only the space bar
 * ends it, as a hand on the mouse would be too late for the next trial.
 */
export function pause(
  reason: PauseReason,
  stage: HTMLElement,
  spaceBar: SpaceBar,
  signal: AbortSignal,
  resume: () => void,
): void {
  const [title, text] = NOTICES[reason];
  const prompt = spacePrompt();
  const notice = card("pause", title, html("p", {}, text), prompt);
  const cover = html("div", { class: "timing-pause", role: "alert" }, notice);
  stage.dataset.phase = "paused";
  stage.append(cover);
  signal.addEventListener("abort", () => cover.remove());
  spaceBar.onPress = () => {
    if (isAway()) return;
    spaceBar.onPress = null;
    cover.remove();
    resume();
  };
}
