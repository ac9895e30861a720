import "./mood.css";
import type { PluginFolder } from "../../plugin-folder";
import { currentTrial } from "../../runner/current-trial";
import { card, html, svg } from "../../runner/dom";
import { _ } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { byTouch } from "../../runner/touch";
import { after } from "../../timing/after";
import { MOOD } from "./wire";

const INACTIVE_MS = 500;
const CHOICE_SHOWN_MS = 1000;
const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -0.02,
  ArrowDown: -0.02,
  ArrowRight: 0.02,
  ArrowUp: 0.02,
  PageDown: -0.1,
  PageUp: 0.1,
  Home: -1,
  End: 1,
};

/** The two differ only in expression, so that colour pulls neither way. */
function face(label: string, features: string): SVGElement {
  return svg(
    "svg",
    { class: "face", viewBox: "0 0 64 64", role: "img", "aria-label": label },
    svg("rect", { x: 3, y: 3, width: 58, height: 58, rx: 25 }),
    svg("path", { d: `M23 26v4M41 26v4${features}` }),
  );
}

const mood = screenPlugin(MOOD, (show, finish, display) => {
  const { signal } = currentTrial();
  const thumb = html("div", { class: "thumb" });
  const track = html(
    "div",
    { class: "track", role: "slider", tabindex: 0, "aria-label": _("From sad to happy") },
    thumb,
  );
  const scale = html(
    "div",
    { class: "mood-scale" },
    face(_("Sad"), "M21 47q11-11 22 0M17 22q5 0 9-4M47 22q-5 0-9-4"),
    track,
    face(_("Happy"), "M19 39q13 14 26 0M17 20q5-4 10-2M47 20q-5-4-10-2"),
  );
  const hint = byTouch()
    ? _("Tap the line to answer.")
    : _("Click on the line to answer. Or use the arrow keys, then press Enter.");
  const panel = card("mood", show.prompt, scale, html("p", { class: "small" }, hint));
  let value = 0.5;
  let moved = false;

  const active = () => panel.dataset.state === "ready" && !document.querySelector("dialog[open]");

  function moveTo(share: number): void {
    value = Math.round(Math.min(Math.max(share, 0), 1) * 1000) / 1000;
    thumb.style.left = `${value * 100}%`;
    track.setAttribute("aria-valuenow", String(Math.round(value * 100)));
  }

  function follow(event: MouseEvent): void {
    const { left, width } = track.getBoundingClientRect();
    if (active()) moveTo((event.clientX - left) / width);
  }

  function choose(): void {
    if (!active()) return;
    panel.dataset.state = "chosen";
    after(CHOICE_SHOWN_MS, signal, () => finish({ value }));
  }

  function onKey(event: KeyboardEvent): void {
    const step = KEY_STEPS[event.key];
    if (!active() || event.altKey || event.metaKey) return;
    if (step) {
      event.preventDefault();
      track.focus();
      moveTo(value + step);
      moved = true;
    }
    // An Enter left over from the screen before is not a rating of exactly one half.
    const meant = moved || event.target === track;
    if (event.key === "Enter" && !event.repeat && meant && !onBar(event)) choose();
  }

  panel.addEventListener("pointermove", (event) => {
    // A finger elsewhere is scrolling.
    if (event.pointerType !== "touch" || track.contains(event.target as Node)) follow(event);
  });
  // A finger that has slid along the line makes no click, and one that scrolls is cancelled.
  track.addEventListener("pointerup", (event) => {
    if (event.pointerType !== "touch") return;
    follow(event);
    choose();
  });
  track.addEventListener("pointercancel", () => active() && moveTo(0.5));
  track.addEventListener("click", (event) => {
    // A click from assistive software has no position.
    if (event.detail) follow(event);
    choose();
  });
  addEventListener("keydown", onKey, { signal });
  moveTo(value);
  display.append(panel);
  after(INACTIVE_MS, signal, () => {
    panel.dataset.state = "ready";
  });
});

function onBar(event: Event): boolean {
  return event.target instanceof HTMLButtonElement;
}

export default { plugins: [mood] } satisfies PluginFolder;
