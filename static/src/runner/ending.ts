import type { Ending } from "../protocol";
import { button, html } from "./dom";
import { _, locale } from "./language";
import { showScreen } from "./notices";
import { byTouch } from "./touch";

const LOCAL_TIME: Intl.DateTimeFormatOptions = {
  weekday: "long",
  day: "numeric",
  month: "long",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "long",
};

export function localizeTimes(root: ParentNode): void {
  // The sentence around it is in the study's language, so only the regional habits are the browser's.
  const regional = navigator.languages.find(
    (each) => each.replace(/-[A-Z]{2}$/, "-") === `${locale}-`,
  );
  const habits = regional ?? (locale === "en" ? "en-GB" : locale);
  // A browser that lacks the language would write its own, so the server's words stay.
  if (!Intl.DateTimeFormat.supportedLocalesOf(habits).length) return;
  for (const time of root.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    if (moment.getTime()) time.textContent = moment.toLocaleString(habits, LOCAL_TIME);
  }
}

/** Selecting text with a finger is fiddly, and a slip in the code holds up their pay. */
function offerToCopy(code: Element): void {
  async function copy(): Promise<void> {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
    } catch {
      // As in a platform's frame. If this fails too, the code is left selected.
      if (!document.execCommand("copy")) return;
    }
    status.textContent = _("Copied.");
  }
  const status = html("span", { role: "status" });
  code.parentElement?.after(html("p", {}, button(_("Copy the code"), copy), status));
}

export function showEnding(stage: HTMLElement, ending: Ending, withdraw?: () => void): void {
  const template = html("template");
  template.innerHTML = ending.html;
  localizeTimes(template.content);
  if (byTouch()) template.content.querySelectorAll(".code code").forEach(offerToCopy);
  if (ending.can_withdraw && withdraw) {
    const label = ending.withdrawn ? _("Have my answers deleted") : _("Withdraw from the study");
    const offer = html("p", { class: "leave" }, button(label, withdraw, "quiet"));
    template.content.querySelector(".card")?.append(offer);
  }
  document.body.classList.remove("running");
  showScreen(stage, template.content);
  if (document.fullscreenElement) void document.exitFullscreen();
}
