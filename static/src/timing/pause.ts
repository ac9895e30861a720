import "./pause.css";
import { isAway } from "./attention";
import type { SpaceBar } from "./space-bar";

function element(tag: string, text: string): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** Covers the stage with a notice, and calls `resume` once the person is back and says so. */
export function pause(
  stage: HTMLElement,
  spaceBar: SpaceBar,
  signal: AbortSignal,
  resume: () => void,
): void {
  const button = element("button", "Continue");
  const card = document.createElement("div");
  card.setAttribute("role", "alert");
  card.append(
    element("h2", "The game is paused"),
    element("p", "It waits while you are away. When you are ready, click Continue or press space."),
    button,
  );
  const cover = Object.assign(document.createElement("div"), { className: "timing-pause" });
  cover.append(card);
  stage.append(cover);
  signal.addEventListener("abort", () => cover.remove());

  const goOn = () => {
    if (isAway()) return;
    spaceBar.onPress = () => {};
    cover.remove();
    resume();
  };
  spaceBar.onPress = goOn;
  button.addEventListener("click", goOn);
}
