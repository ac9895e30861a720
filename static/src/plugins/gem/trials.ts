// The two frame-timed trials: a gem, and the target of an attention check.
import { ParameterType } from "jspsych";
import { screenPlugin } from "../../runner/screen-plugin";
import { runTimedTrial, TIMED_DATA, type TimedResponse } from "../../timing/timed-trial";
import { cross, gemTile, target } from "./cues";
import { centred, openStage } from "./stage";
import { CENTRE, type Feedback, feedback, label, type Stakes } from "./timeline";

interface GemShow extends Stakes {
  gem: string;
  rewarded: "go" | "no-go";
  practice: boolean;
  fixation_ms: number;
  cue_ms: number;
  feedback_ms: number;
}

declare module "../../protocol" {
  interface CommonTrials {
    gem: { show: GemShow; response: TimedResponse };
    "gem-target": { show: { target_ms: number; window_ms: number }; response: TimedResponse };
  }
}

export const gemTrial = screenPlugin(
  {
    name: "gem",
    version: "1.0.0",
    parameters: {
      gem: { type: ParameterType.STRING },
      edge: { type: ParameterType.STRING },
      /** Which chest a win goes into: immediate or delayed. */
      reward: { type: ParameterType.STRING },
      money: { type: ParameterType.STRING },
      later: { type: ParameterType.STRING },
      /** The response that opens the chest. On a sham trial it is the wrong one. */
      rewarded: { type: ParameterType.STRING },
      practice: { type: ParameterType.BOOL, default: false },
      fixation_ms: { type: ParameterType.INT },
      cue_ms: { type: ParameterType.INT },
      feedback_ms: { type: ParameterType.INT },
    },
    data: TIMED_DATA,
  },
  (show, finish, display) => {
    const stage = openStage(display, show.practice ? "Practice" : undefined);
    const cue = centred(gemTile(show.gem, show.edge));
    let result: Feedback | undefined;
    runTimedTrial({
      stage: stage.element,
      phases: [
        ["fixation", show.fixation_ms],
        ["cue", show.cue_ms],
        ["feedback", show.feedback_ms],
      ],
      responseWindow: "cue",
      endsOnPress: false,
      onRest: () => stage.show(),
      onPhase(phase, pressed) {
        if (phase !== "feedback") return stage.show(phase === "cue" ? cue : centred(cross()));
        const won = pressed === (show.rewarded === "go");
        result = feedback(show, won);
        stage.show(result.element, !won && label("No reward", CENTRE.x, CENTRE.y + 13, 37));
      },
      onFrame: (_, progress) => result?.draw(progress),
    }).then(finish);
  },
);

export const targetTrial = screenPlugin(
  {
    name: "gem-target",
    version: "1.0.0",
    parameters: {
      target_ms: { type: ParameterType.INT },
      /** The time to press, from when the target disappears. */
      window_ms: { type: ParameterType.INT },
    },
    data: TIMED_DATA,
  },
  (show, finish, display) => {
    const stage = openStage(display);
    const reminder = label("Wait until it disappears, then press space", CENTRE.x, 335, 25);
    runTimedTrial({
      stage: stage.element,
      phases: [
        ["target", show.target_ms],
        ["window", show.window_ms],
      ],
      responseWindow: "window",
      endsOnPress: true,
      onRest: () => stage.show(),
      onPhase: (phase) => stage.show(...(phase === "target" ? [centred(target()), reminder] : [])),
    }).then(finish);
  },
);
