import { type JsPsychPlugin, ParameterType } from "jspsych";
import type { PluginFolder } from "../../plugin-folder";
import { runTimedTrial, TIMED_DATA, type TimedResponse } from "../../timing/timed-trial";
import { lineupFigure, sceneFigure } from "./figures";
import { LIGHT_NAMES } from "./scanner-light";
import { type Cue, Scene } from "./scene";
import { findSymbol } from "./symbols";

const PHASES = ["belt", "still", "fade", "window", "feedback"] as const;

interface RobotTrial extends Cue {
  go_points: number;
  nogo_points: number;
  timing: Record<(typeof PHASES)[number], number>;
}

const info = {
  name: "robot",
  version: "1.0.0",
  parameters: {
    /** The symbol on the robot's chest: "set1-A" to "set4-X", or "practice-A" to "practice-D". */
    symbol: { type: ParameterType.STRING },
    light: { type: ParameterType.SELECT, options: LIGHT_NAMES },
    /** "win" adds a star to the light, "lose" a warning triangle, and null nothing. */
    domain: { type: ParameterType.STRING, default: null },
    /** The feedback after a press, and after none. */
    go_points: { type: ParameterType.INT },
    nogo_points: { type: ParameterType.INT },
    /** The length of each phase, in ms. A press ends the window early. */
    timing: { type: ParameterType.OBJECT },
    /** A hint shown under the scene, or null for none. */
    caption: { type: ParameterType.STRING, default: null },
    /** The scanner starts empty, with no earlier robot to ride away. */
    first: { type: ParameterType.BOOL, default: false },
  },
  data: TIMED_DATA,
};

let standingScene: Scene | undefined;

/**
 * jsPsych empties its display after every trial, and painting the hall afresh would cost a frame.
 * So the scene stands on the stage around the display, until a trial of another kind begins.
 */
function sceneAround(display: HTMLElement): Scene {
  if (standingScene?.element.isConnected) return standingScene;
  const stage = display.closest<HTMLElement>("#stage") ?? display;
  const scene = new Scene();
  stage.append(scene.element);
  new MutationObserver((_, observer) => {
    if ((stage.dataset.kind ?? info.name) === info.name) return;
    scene.element.remove();
    observer.disconnect();
  }).observe(stage, { attributeFilter: ["data-kind"] });
  standingScene = scene;
  return scene;
}

class RobotPlugin implements JsPsychPlugin<typeof info> {
  static info = info;

  trial(display: HTMLElement, parameters: object, onLoad?: () => void): Promise<TimedResponse> {
    const trial = parameters as RobotTrial;
    const scene = sceneAround(display);
    // Refused now, because an error inside an animation frame would not stop the session.
    findSymbol(trial.symbol);
    scene.reset(trial);
    onLoad?.();
    let arrived = false;
    return runTimedTrial({
      stage: scene.element,
      phases: PHASES.map((phase) => [phase, trial.timing[phase]] as const),
      responseWindow: "window",
      endsOnPress: true,
      onRest() {
        scene.reset(trial);
        arrived = false;
      },
      onPhase(phase, pressed) {
        // The frame between two trials has enough to do, so the cue is drawn in this quiet one.
        if (phase !== "belt" && !arrived) {
          arrived = true;
          scene.setRide(1);
          scene.loadCue(trial);
        }
        if (phase === "window" || phase === "feedback") scene.setCue(1);
        if (phase === "feedback") {
          scene.showPoints(pressed ? trial.go_points : trial.nogo_points, trial.light);
        }
      },
      onFrame(phase, progress) {
        if (phase === "belt") scene.setRide(progress);
        if (phase === "fade") scene.setCue(progress);
      },
    });
  }
}

export default {
  plugins: [RobotPlugin],
  figures: { "robot-scene": sceneFigure, "robot-lineup": lineupFigure },
} satisfies PluginFolder;
