import { ParameterType } from "jspsych";
import { currentTrial } from "../../runner/current-trial";
import { card, html } from "../../runner/dom";
import { screenPlugin } from "../../runner/screen-plugin";
import { dialogIsOpen } from "../../timing/attention";
import { CHOICE_DATA, type Choice, rewardPair } from "../money-choice/pair";
import type { Reward } from "../money-choice/reward";
import type { Edge } from "./cues";
import { gemPicture } from "./figures";
import { openStage } from "./stage";

declare module "../../protocol" {
  interface CommonTrials {
    "gem-query": {
      show: { gem: string; edge: Edge; options: Reward[]; answer: number };
      response: Choice;
    };
  }
}

export const query = screenPlugin(
  {
    name: "gem-query",
    version: "1.0.0",
    parameters: {
      gem: { type: ParameterType.STRING },
      edge: { type: ParameterType.STRING },
      /** The reward today, then the later one. */
      options: { type: ParameterType.COMPLEX, array: true },
      /** The index of the right option, which is shown afterwards as a reminder. */
      answer: { type: ParameterType.INT },
    },
    data: CHOICE_DATA,
  },
  (show, finish, display) => {
    const { signal, saveAnswer } = currentTrial();
    const verdict = html("p", { role: "status" }, "Click one, or use the arrow keys.");

    // Ending on the space bar brings the hand back to it before the next gem.
    function remind(choice: Choice): void {
      saveAnswer(choice);
      const right = show.options[show.answer];
      for (const [index, button] of pair.querySelectorAll("button").entries()) {
        button.classList.toggle("chosen", index === show.answer);
      }
      verdict.replaceChildren(
        `${choice.choice === show.answer ? "Right" : "Not quite"}: it pays `,
        html("strong", {}, `${right?.money} ${right?.when}`),
        ". Press ",
        html("kbd", {}, "space"),
        " to go on.",
      );
      const goOn = ({ key, repeat }: KeyboardEvent) =>
        key === " " && !repeat && !dialogIsOpen() && finish(choice);
      addEventListener("keydown", goOn, { signal });
    }

    const gem = gemPicture(show.gem, show.edge);
    const pair = rewardPair(show.options, remind);
    const question = card("gem-query", "Which reward can this gem pay?", gem, pair, verdict);
    openStage(display).element.append(question);
  },
);
