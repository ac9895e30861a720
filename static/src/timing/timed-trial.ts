import { ParameterType } from "jspsych";
import { isAway } from "./attention";
import { eachFrame, type Frame } from "./frames";
import { pause } from "./pause";
import { SpaceBar } from "./space-bar";

/** `TimedResponse` of parts/timed.py, which describes the fields. */
export type TimedResponse = {
  rt_ms: number | null;
  phases_ms: Record<string, number>;
  presses: number;
  early_presses: number;
  held: boolean;
  focused: boolean;
  longest_frame_ms: number;
};

/** The `info.data` of a plugin that finishes with a `TimedResponse`. */
export const TIMED_DATA = {
  rt_ms: { type: ParameterType.FLOAT },
  phases_ms: { type: ParameterType.OBJECT },
  presses: { type: ParameterType.INT },
  early_presses: { type: ParameterType.INT },
  held: { type: ParameterType.BOOL },
  focused: { type: ParameterType.BOOL },
  longest_frame_ms: { type: ParameterType.FLOAT },
} as const;

export interface TimedTrial<Phase extends string> {
  /** Gets `data-phase`, and holds the pause notice, so it must be positioned. */
  stage: HTMLElement;
  /** Each phase's name and nominal length in ms, in order. */
  phases: readonly (readonly [Phase, number])[];
  responseWindow: Phase;
  endsOnPress: boolean;
  /**
   * Draws a phase as it begins. It is called again, with `pressed` now true, if a press made in
   * the window reaches the page only after the window has closed.
   */
  onPhase(phase: Phase, pressed: boolean): void;
  /** Called on every frame, after `onPhase`. `progress` runs from 0 to 1 in each phase. */
  onFrame?(phase: Phase, progress: number, pressed: boolean): void;
  /** Stops the trial for good: its promise then never settles, so nothing is saved. */
  signal?: AbortSignal;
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
  /** When each phase so far began; the last entry of a finished trial is its end. */
  private readonly onsets: number[] = [];
  private readonly windowIndex: number;
  private readonly windowMs: number;
  private focused = true;
  private longestFrameMs = 0;
  private drawnAsPressed = false;

  constructor(
    private readonly trial: TimedTrial<Phase>,
    private readonly spaceBar: SpaceBar,
    private readonly finish: (response: TimedResponse, time: number) => void,
  ) {
    this.windowIndex = trial.phases.findIndex(([name]) => name === trial.responseWindow);
    this.windowMs = trial.phases[this.windowIndex]?.[1] ?? 0;
  }

  noteAway(): void {
    if (this.index === this.windowIndex) this.focused = false;
  }

  frame(frame: Frame): void {
    const { time, gapMs } = frame;
    this.longestFrameMs = Math.max(this.longestFrameMs, gapMs);
    if (gapMs > this.windowMs / 2) this.noteAway();
    const before = this.index;
    while (this.index < this.trial.phases.length && this.phaseIsOver(frame)) this.advance(frame);

    const phase = this.trial.phases[this.index];
    if (phase === undefined) {
      this.finish(this.response(), time);
      return;
    }
    if (this.index === this.windowIndex && isAway()) this.noteAway();
    const [name, ms] = phase;
    const pressed = this.rtMs() !== null;
    const heardLate = this.index > this.windowIndex && pressed !== this.drawnAsPressed;
    if (this.index !== before || heardLate) {
      this.drawnAsPressed = pressed;
      this.trial.stage.dataset.phase = name;
      this.trial.onPhase(name, pressed);
    }
    this.trial.onFrame?.(name, Math.min(1, (time - this.onset(this.index)) / ms), pressed);
  }

  private phaseIsOver({ time, reachMs }: Frame): boolean {
    if (time >= this.due - reachMs) return true;
    const rtMs = this.index === this.windowIndex && this.trial.endsOnPress ? this.rtMs() : null;
    return rtMs !== null && this.onset(this.index) + rtMs <= time;
  }

  private advance({ time, reachMs }: Frame): void {
    this.index += 1;
    this.onsets.push(time);
    // Rounding to frames is carried over, so it never adds up. A stall is not: it would cut the
    // next phase short.
    const start = Math.abs(time - this.due) <= reachMs ? this.due : time;
    this.due = start + (this.trial.phases[this.index]?.[1] ?? 0);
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
    const shown = this.trial.phases.map(([name], i) => [
      name,
      tenths(this.onset(i + 1) - this.onset(i)),
    ]);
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
 * away it first waits for them, so draw the stage at rest before calling.
 */
export function runTimedTrial<Phase extends string>(
  trial: TimedTrial<Phase>,
): Promise<TimedResponse> {
  return new Promise((resolve) => {
    if (trial.signal?.aborted) return;
    const running = new AbortController();
    const { signal } = running;
    trial.signal?.addEventListener("abort", () => running.abort(), { signal });

    const spaceBar = new SpaceBar(signal);
    const run = new Run(trial, spaceBar, (response, time) => {
      running.abort();
      delete trial.stage.dataset.phase;
      handover = { time, wasAbsent: response.longest_frame_ms > ABSENCE_MS };
      setTimeout(() => {
        handover = undefined;
      });
      resolve(response);
    });
    // These can come and go between two frames.
    window.addEventListener("blur", () => run.noteAway(), { signal });
    document.addEventListener("visibilitychange", () => run.noteAway(), { signal });

    const start = (time?: number) => {
      let framesToWait = time === undefined ? FIRST_PAINT_FRAMES : 0;
      if (framesToWait) trial.stage.dataset.phase = "ready";
      eachFrame((frame) => framesToWait-- <= 0 && run.frame(frame), signal, time);
    };
    if (isAway() || handover?.wasAbsent) {
      trial.stage.dataset.phase = "paused";
      pause(trial.stage, spaceBar, signal, () => start());
    } else {
      start(handover?.time);
    }
  });
}
