import "./attractiveness.css";
import type { PluginFolder } from "../../plugin-folder";
import type { Reward } from "../../protocol";
import { button, card, html } from "../../runner/dom";
import { drawFigure } from "../../runner/figures";
import { _ } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { byTouch } from "../../runner/touch";
import { rewardInWords, rewardLabel } from "../money-choice/reward";
import { ATTRACTIVENESS } from "./wire";

const THUMB_PX = 26;

function scaleEnd(label: string, anchor?: Reward): HTMLElement {
  const example = anchor && html("span", { class: "small" }, rewardInWords(anchor));
  return html("div", {}, html("strong", {}, label), " ", example);
}

const attractiveness = screenPlugin(ATTRACTIVENESS, (show, finish, display) => {
  const slider = html("input", {
    type: "range",
    min: 0,
    max: 100,
    value: 50,
    "aria-label": _("From very unattractive to very attractive"),
  });
  const note = html(
    "p",
    { class: "small", role: "status" },
    byTouch() ? _("Drag the slider, or tap the line.") : _("Drag, click or use the arrow keys."),
  );

  function submit(): void {
    if (slider.classList.contains("moved")) {
      finish({ value: slider.valueAsNumber });
    } else {
      note.textContent = _("Move the slider to give your answer.");
      note.className = "complaint";
      slider.focus();
    }
  }

  // A click on the untouched thumb is a rating of exactly 50, though nothing moves.
  for (const type of ["input", "click"]) {
    slider.addEventListener(type, () => {
      slider.classList.add("moved");
      note.className = "small turned";
    });
  }
  // iOS leaves the thumb where it is when the line is tapped, which would count as that rating.
  let beforeTouch = "";
  slider.addEventListener("pointerdown", () => {
    beforeTouch = slider.value;
  });
  slider.addEventListener("pointerup", ({ pointerType, clientX }) => {
    if (pointerType === "mouse" || slider.value !== beforeTouch) return;
    const { left, width } = slider.getBoundingClientRect();
    slider.valueAsNumber = Math.round((100 * (clientX - left - THUMB_PX / 2)) / (width - THUMB_PX));
    slider.dispatchEvent(new Event("input"));
  });
  slider.addEventListener("keydown", ({ key, repeat }) => key === "Enter" && !repeat && submit());

  const [worst, best] = show.anchors;
  const thing = [show.figure && drawFigure(show.figure), show.reward && rewardLabel(show.reward)];
  const ends = [scaleEnd(_("Very unattractive"), worst), scaleEnd(_("Very attractive"), best)];
  display.append(
    card(
      "attractiveness",
      show.prompt,
      html("div", { class: "rated" }, ...thing),
      slider,
      html("div", { class: "scale-ends" }, ...ends),
      html("div", { class: "actions" }, note, button(_("Continue"), submit, "primary")),
    ),
  );
  slider.focus({ preventScroll: true });
});

export default { plugins: [attractiveness] } satisfies PluginFolder;
