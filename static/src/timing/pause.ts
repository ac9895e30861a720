import "./pause.css";
import { button, card, html } from "../runner/dom";
import { isAway } from "./attention";
import type { SpaceBar } from "./space-bar";

const TEXT = "It waits while you are away. When you are ready, click Continue or press space.";

/** Covers the stage with a notice, and calls `resume` once the person is back and says so. */
export function pause(
  stage: HTMLElement,
  spaceBar: SpaceBar,
  signal: AbortSignal,
  resume: () => void,
): void {
  const goOn = () => {
    if (isAway()) return;
    spaceBar.onPress = () => {};
    cover.remove();
    resume();
  };
  const cover = html(
    "div",
    { class: "timing-pause", role: "alert" },
    card("", "The game is paused", html("p", {}, TEXT), button("Continue", goOn, "primary")),
  );
  stage.append(cover);
  signal.addEventListener("abort", () => cover.remove());
  spaceBar.onPress = goOn;
}
