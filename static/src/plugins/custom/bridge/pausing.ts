// Keeps the timeline from running on behind the runner's dialogs, where nobody can answer it.
import type { ToFrame } from "../messages";

export interface Pausable {
  pauseExperiment(): void;
  resumeExperiment(): void;
}

export class Pausing {
  private covered = false;
  private onChange = () => {};

  constructor() {
    addEventListener("message", ({ source, data }: MessageEvent<ToFrame>) => {
      if (source !== parent || data?.type !== "dialog" || data.covered === this.covered) return;
      this.covered = data.covered;
      this.onChange();
    });
  }

  /** Resolves once the timeline may start. The script's own pauses last until it ends them. */
  async control(jsPsych: Pausable): Promise<void> {
    if (this.covered) await new Promise<void>((uncovered) => (this.onChange = uncovered));
    const { pauseExperiment, resumeExperiment } = jsPsych;
    let byScript = false;
    this.onChange = () =>
      (byScript || this.covered ? pauseExperiment : resumeExperiment).call(jsPsych);
    const setByScript = (paused: boolean) => () => {
      byScript = paused;
      this.onChange();
    };
    jsPsych.pauseExperiment = setByScript(true);
    jsPsych.resumeExperiment = setByScript(false);
  }
}
