import type { TimedResponse } from "../protocol";
import { currentTrial } from "../runner/current-trial";
import { dialogIsOpen, isAway } from "./attention";
import { eachFrame, type Frame } from "./frames";
import { type PauseReason, pause } from "./pause";
import { SpaceBar } from "./space-bar";

export { TIMED_DATA, type TimedResponse } from "../protocol";

export interface TimedTrial<Phase extends string> {
  /** Gets `data-phase`, and holds the pause notice, so it must be positioned. */
  stage: HTMLElement;
  /** Each phase's name and nominal length in ms, in order. */
  phases: readonly (readonly [Phase, number])[];
  /** Any phase after it may show the outcome, so the answer is saved before one is drawn. */
  responseWindow: Phase;
  endsOnPress: boolean;
  /**
   * Draws a phase as it begins. It is called again, with `pressed` now true, if a press made in
   * the window reaches the page only after the window has closed.
   */
  onPhase(phase: Phase, pressed: boolean): void;
  /** Called on every frame, after `onPhase`. `progress` runs from 0 to 1 in each phase. */
  onFrame?(phase: Phase, progress: number, pressed: boolean): void;
  /**
   * Clears the stage when a dialog opens over it. The trial later starts again or, if it had been
   * answered, shows its outcome again.
   */
  onRest(): void;
}

interface RunListener {
  onAnswer(response: TimedResponse, endsInMs: number): void;
  onEnd(response: TimedResponse, time: number): void;
}

/** After a wait this long between frames the person was elsewhere, and may not be ready. */
const ABSENCE_MS = 2000;
/** A scene's first paint is slow, and would cut the first phase of a run short. */
const FIRST_PAINT_FRAMES = 6;

// Set only during the frame on which a trial ends. The next begins on it, so no frame is lost.
let handover: { time: number; wasAbsent: boolean } | undefined;

const tenths = (ms: number) => Math.round(ms * 10) / 10;

class Run<Phase extends string> {
  private index = -1;
  private due = -Infinity;
  private phaseBegan = 0;
  /** When each phase so far began; the last entry of a finished trial is its end. */
  private readonly onsets: number[] = [];
  private readonly windowIndex: number;
  private readonly windowMs: number;
  private focused = true;
  private longestFrameMs = 0;
  private drawnAsPressed = false;
  /** The first phase that a dialog cut off. From there on, no length is reported. */
  private cutOffFrom = Infinity;

  constructor(
    private readonly trial: TimedTrial<Phase>,
    private readonly spaceBar: SpaceBar,
    private readonly listener: RunListener,
  ) {
    this.windowIndex = trial.phases.findIndex(([name]) => name === trial.responseWindow);
    this.windowMs = trial.phases[this.windowIndex]?.[1] ?? 0;
  }

  noteAway(): void {
    if (this.index === this.windowIndex && this.cutOffFrom === Infinity) this.focused = false;
  }

  get answered(): boolean {
    return this.index > this.windowIndex || this.cutOffFrom < Infinity || this.rtMs() !== null;
  }

  /** Saves an answered trial, and winds it back so that the next frame begins its outcome. */
  suspend(): void {
    if (this.due === -Infinity) return;
    this.cutOffFrom = Math.min(this.cutOffFrom, this.index);
    this.listener.onAnswer(this.response(), 0);
    this.index = this.windowIndex;
    this.due = -Infinity;
  }

  frame(frame: Frame): void {
    const { time, gapMs } = frame;
    this.longestFrameMs = Math.max(this.longestFrameMs, gapMs);
    if (gapMs > this.windowMs / 2) this.noteAway();
    const before = this.index;
    while (this.index < this.trial.phases.length && this.phaseIsOver(frame)) this.advance(frame);

    const phase = this.trial.phases[this.index];
    if (phase === undefined) {
      this.listener.onEnd(this.response(), time);
      return;
    }
    if (this.index === this.windowIndex && isAway()) this.noteAway();
    const [name, ms] = phase;
    const pressed = this.rtMs() !== null;
    const heardLate = this.index > this.windowIndex && pressed !== this.drawnAsPressed;
    if (this.index !== before || heardLate) {
      if (this.index > this.windowIndex) this.listener.onAnswer(this.response(), this.msToGo());
      this.drawnAsPressed = pressed;
      this.trial.stage.dataset.phase = name;
      this.trial.onPhase(name, pressed);
    }
    this.trial.onFrame?.(name, Math.min(1, (time - this.phaseBegan) / ms), pressed);
  }

  private phaseIsOver({ time, reachMs }: Frame): boolean {
    if (time >= this.due - reachMs) return true;
    const rtMs = this.index === this.windowIndex && this.trial.endsOnPress ? this.rtMs() : null;
    return rtMs !== null && this.onset(this.index) + rtMs <= time;
  }

  private advance({ time, reachMs }: Frame): void {
    this.index += 1;
    this.phaseBegan = time;
    this.onsets[this.index] ??= time;
    // Rounding to frames is carried over, so it never adds up. A stall is not: it would cut the
    // next phase short.
    const start = Math.abs(time - this.due) <= reachMs ? this.due : time;
    this.due = start + (this.trial.phases[this.index]?.[1] ?? 0);
  }

  private msToGo(): number {
    return this.trial.phases.slice(this.index).reduce((sum, [, ms]) => sum + ms, 0);
  }

  private onset(index: number): number {
    return this.onsets[index] ?? Infinity;
  }

  private rtMs(): number | null {
    const opened = this.onset(this.windowIndex);
    const closed = Math.min(opened + this.windowMs, this.onset(this.windowIndex + 1));
    const [press] = this.spaceBar.pressesBetween(opened, closed);
    return press === undefined ? null : press - opened;
  }

  private response(): TimedResponse {
    const rtMs = this.rtMs();
    const opened = this.onset(this.windowIndex);
    const whole = this.trial.phases.slice(0, Math.min(this.index, this.cutOffFrom));
    const shown = whole.map(([name], i) => [name, tenths(this.onset(i + 1) - this.onset(i))]);
    return {
      rt_ms: rtMs === null ? null : tenths(rtMs),
      phases_ms: Object.fromEntries(shown),
      presses: this.spaceBar.pressesBetween(this.onset(0), Infinity).length,
      early_presses: this.spaceBar.pressesBetween(this.onset(0), opened).length,
      held: this.spaceBar.wasHeldAt(opened),
      focused: this.focused,
      longest_frame_ms: tenths(this.longestFrameMs),
    };
  }
}

/**
 * Shows the phases, changing on the animation frame nearest each nominal time. If the person is
 * away or has just come back, it first waits for them, so draw the stage at rest before calling.
 * If the session is stopped under it, the promise never settles.
 */
export function runTimedTrial<Phase extends string>(
  trial: TimedTrial<Phase>,
): Promise<TimedResponse> {
  const { signal, resumed, saveAnswer, log } = currentTrial();
  return new Promise((resolve) => {
    const spaceBar = new SpaceBar(signal);
    let drawing = new AbortController();
    const listener: RunListener = {
      onAnswer: saveAnswer,
      onEnd(response, time) {
        drawing.abort();
        delete trial.stage.dataset.phase;
        handover = { time, wasAbsent: response.longest_frame_ms > ABSENCE_MS };
        setTimeout(() => {
          handover = undefined;
        });
        resolve(response);
      },
    };
    let run = new Run(trial, spaceBar, listener);
    signal.addEventListener("abort", () => drawing.abort());
    // These can come and go between two frames.
    window.addEventListener("blur", () => run.noteAway(), { signal });
    document.addEventListener("visibilitychange", () => run.noteAway(), { signal });

    function start(time?: number): void {
      drawing = new AbortController();
      let framesToWait = time === undefined ? FIRST_PAINT_FRAMES : 0;
      if (framesToWait) trial.stage.dataset.phase = "ready";
      const draw = (frame: Frame) => {
        if (dialogIsOpen()) giveWay();
        else if (framesToWait-- <= 0) run.frame(frame);
      };
      eachFrame(draw, drawing.signal, time);
    }

    function waitFor(reason: PauseReason): void {
      pause(reason, trial.stage, spaceBar, signal, start);
    }

    function giveWay(): void {
      drawing.abort();
      if (run.answered) run.suspend();
      else run = new Run(trial, spaceBar, listener);
      log.record("paused-for-dialog", trial.stage.dataset.phase);
      trial.onRest();
      waitFor("dialog");
    }

    if (resumed) waitFor("resumed");
    else if (isAway() || handover?.wasAbsent) waitFor(dialogIsOpen() ? "dialog" : "away");
    else start(handover?.time);
  });
}
