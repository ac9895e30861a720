import "./pause.css";
import type { PluginFolder } from "../../plugin-folder";
import { currentTrial } from "../../runner/current-trial";
import { card, html, prose } from "../../runner/dom";
import { screenPlugin } from "../../runner/screen-plugin";
import { PAUSE } from "./wire";

// A late press that was meant for the trial before must not skip the rest.
const SHORTEST_MS = 300;

const pause = screenPlugin(PAUSE, (show, finish, display) => {
  const { signal } = currentTrial();
  const countdown = html("p", { class: "prompt", role: "timer" });
  const prompt = html("p", { class: "prompt" }, "Press ", html("kbd", {}, "space"), " to go on");
  const panel = card("pause", show.title, prose(show.text_html), show.seconds ? countdown : prompt);
  const readyAt = performance.now() + Math.max(show.seconds * 1000, SHORTEST_MS);
  let timer = 0;

  // Read from the clock, because a hidden tab's timers run late.
  function tick(): void {
    const left = readyAt - performance.now();
    if (left > 0) {
      const seconds = Math.ceil(left / 1000);
      countdown.textContent = `You can go on in ${seconds} second${seconds > 1 ? "s" : ""}`;
      timer = setTimeout(tick, Math.ceil(left % 1000) || 1000);
    } else {
      countdown.replaceWith(prompt);
      panel.classList.add("ready");
    }
  }

  function onKey(event: KeyboardEvent): void {
    const fresh = event.key === " " && !event.repeat && !document.querySelector("dialog[open]");
    if (fresh && panel.classList.contains("ready")) finish({});
  }

  display.append(panel);
  tick();
  addEventListener("keydown", onKey, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
});

export default { plugins: [pause] } satisfies PluginFolder;
