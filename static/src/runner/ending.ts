import type { Ending } from "../protocol";
import { button, html } from "./dom";
import { showScreen } from "./notices";

const LOCAL_TIME: Intl.DateTimeFormatOptions = {
  weekday: "long",
  day: "numeric",
  month: "long",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "long",
};

export function localizeTimes(root: ParentNode): void {
  // The sentence around it is English, so only the regional habits are the browser's.
  const locale = navigator.languages.find((language) => /^en-[A-Z]{2}$/.test(language)) ?? "en-GB";
  for (const time of root.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    if (moment.getTime()) time.textContent = moment.toLocaleString(locale, LOCAL_TIME);
  }
}

export function showEnding(stage: HTMLElement, ending: Ending, withdraw?: () => void): void {
  const template = html("template");
  template.innerHTML = ending.html;
  localizeTimes(template.content);
  if (ending.can_withdraw && withdraw) {
    const label = ending.withdrawn ? "Have my answers deleted" : "Withdraw from the study";
    const offer = html("p", { class: "leave" }, button(label, withdraw, "quiet"));
    template.content.querySelector(".card")?.append(offer);
  }
  document.body.classList.remove("running");
  showScreen(stage, template.content);
  if (document.fullscreenElement) void document.exitFullscreen();
}
