import type { ChoiceResponse } from "../../protocol";
import { currentTrial } from "../../runner/current-trial";
import { card, html } from "../../runner/dom";
import { _, withElements } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { dialogIsOpen } from "../../timing/attention";
import { rewardInWords, rewardPair } from "../money-choice/pair";
import { gemPicture } from "./figures";
import { openStage } from "./stage";
import { GEM_QUERY } from "./wire";

export const query = screenPlugin(GEM_QUERY, (show, finish, display) => {
  const { signal, saveAnswer } = currentTrial();
  const verdict = html("p", { role: "status" }, _("Click one, or use the arrow keys."));

  // Ending on the space bar brings the hand back to it before the next gem.
  function remind(choice: ChoiceResponse): void {
    saveAnswer(choice);
    const right = show.options[show.answer];
    for (const [index, button] of pair.querySelectorAll("button").entries()) {
      button.classList.toggle("chosen", index === show.answer);
    }
    const sentence =
      choice.choice === show.answer
        ? _("Right: it pays {reward}. Press {space} to go on.")
        : _("Not quite: it pays {reward}. Press {space} to go on.");
    const reward = html("strong", {}, right && rewardInWords(right));
    const space = html("kbd", {}, _("space"));
    verdict.replaceChildren(...withElements(sentence, { reward, space }));
    const goOn = ({ key, repeat }: KeyboardEvent) =>
      key === " " && !repeat && !dialogIsOpen() && finish(choice);
    addEventListener("keydown", goOn, { signal });
  }

  const gem = gemPicture(show.gem, show.edge);
  const pair = rewardPair(show.options, remind);
  const question = card("gem-query", _("Which reward can this gem pay?"), gem, pair, verdict);
  openStage(display).element.append(question);
});
