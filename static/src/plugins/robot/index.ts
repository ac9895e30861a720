import type { PluginFolder } from "../../plugin-folder";
import type { TimedResponse } from "../../protocol";
import { runTimedTrial } from "../../timing/timed-trial";
import { lineupFigure, sceneFigure } from "./figures";
import { Scene } from "./scene";
import { findSymbol } from "./symbols";
import { ROBOT, type RobotShow } from "./wire";

const PHASES = ["belt", "still", "fade", "window", "feedback"] as const;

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
    if ((stage.dataset.kind ?? ROBOT.name) === ROBOT.name) return;
    scene.element.remove();
    observer.disconnect();
  }).observe(stage, { attributeFilter: ["data-kind"] });
  standingScene = scene;
  return scene;
}

class RobotPlugin {
  static info = ROBOT;

  trial(display: HTMLElement, parameters: object, onLoad?: () => void): Promise<TimedResponse> {
    const trial = parameters as RobotShow;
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
