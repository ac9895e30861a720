import "./pause.css";
import type { PluginFolder } from "../../plugin-folder";
import { currentTrial } from "../../runner/current-trial";
import { card, html, prose } from "../../runner/dom";
import { ngettext } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { spacePrompt } from "../../timing/pause";
import { PAUSE } from "./wire";

// A late press that was meant for the trial before must not skip the rest.
const SHORTEST_MS = 300;

const pause = screenPlugin(PAUSE, (show, finish, display) => {
  const { signal } = currentTrial();
  const countdown = html("p", { class: "prompt", role: "timer" });
  const prompt = spacePrompt();
  const panel = card("pause", show.title, prose(show.text_html), show.seconds ? countdown : prompt);
  const readyAt = performance.now() + Math.max(show.seconds * 1000, SHORTEST_MS);
  let timer = 0;

  // Read from the clock, because a hidden tab's timers run late.
  function tick(): void {
    const left = readyAt - performance.now();
    if (left > 0) {
      const seconds = Math.ceil(left / 1000);
      countdown.textContent = ngettext(
        "You can go on in {count} second",
        "You can go on in {count} seconds",
        seconds,
      );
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
