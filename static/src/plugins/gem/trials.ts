// The two frame-timed trials: a gem, and the target of an attention check.

import { _ } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { runTimedTrial } from "../../timing/timed-trial";
import { cross, gemTile, target } from "./cues";
import { centred, openStage } from "./stage";
import { CENTRE, type Feedback, feedback, label } from "./timeline";
import { GEM, GEM_TARGET } from "./wire";

export const gemTrial = screenPlugin(GEM, (show, finish, display) => {
  const stage = openStage(display, show.practice ? _("Practice") : undefined);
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
      stage.show(result.element, !won && label(_("No reward"), CENTRE.x, CENTRE.y + 13, 37, 920));
    },
    onFrame: (_, progress) => result?.draw(progress),
  }).then(finish);
});

export const targetTrial = screenPlugin(GEM_TARGET, (show, finish, display) => {
  const stage = openStage(display);
  const reminder = label(_("Wait until it disappears, then press space"), CENTRE.x, 335, 25, 920);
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
});
