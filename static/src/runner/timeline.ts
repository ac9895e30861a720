import { initJsPsych } from "jspsych";
import type { PluginClass } from "../plugin-folder";
import type { IssuedTrial } from "../protocol";
import { withSleep } from "../timing/frames";
import { type RunningTrial, setCurrentTrial } from "./current-trial";
import { html } from "./dom";
import { forgetHalfFilled, takeEarlierMs } from "./half-filled";
import { screenChanged } from "./input-guards";

type Data = Record<string, unknown>;

export interface TrialSource {
  readonly log: RunningTrial["log"];
  /** Whether its first trial takes up a session that had begun. */
  readonly resumes: boolean;
  /** Null ends the timeline. No frame is drawn between two trials unless this has to wait. */
  next(): Promise<IssuedTrial | null>;
  onStart(trial: IssuedTrial): void;
  onEntry(trial: IssuedTrial, data: Data): void;
  onOffer(trial: IssuedTrial, data: Data): Promise<void>;
  onAnswer(trial: IssuedTrial, data: Data, endsInMs: number): void;
  onResponse(trial: IssuedTrial, data: Data): void;
}

const JSPSYCH_FIELDS = ["trial_type", "trial_index", "plugin_version", "time_elapsed"];

function stopwatch(): () => number {
  const [started, wall] = [performance.now(), Date.now()];
  return () => withSleep(performance.now() - started, Date.now() - wall);
}

/**
 * Runs one jsPsych timeline, adding each trial as the one before it ends. A trial that `stop` cuts
 * short has no response, unless it had saved its answer.
 */
export async function runTimeline(
  stage: HTMLElement,
  plugins: PluginClass[],
  source: TrialSource,
  stop: AbortSignal,
): Promise<void> {
  const jsPsych = initJsPsych({ display_element: stage });
  const timeline: object[] = [];
  const afterimage = new Afterimage();
  let running: AbortController | null = null;

  function endTrial(): void {
    running?.abort();
    running = null;
    setCurrentTrial(null);
    // jsPsych leaves a trial's key listeners in place.
    jsPsych.pluginAPI.cancelAllKeyboardResponses();
    delete stage.dataset.kind;
    delete stage.dataset.seq;
  }

  async function addNext(): Promise<void> {
    const trial = await source.next();
    if (!trial || stop.aborted) return;
    const type = plugins.find((plugin) => plugin.info.name === trial.kind);
    if (!type) throw new Error(`This page can't show a trial of kind "${trial.kind}"`);
    const resumed = source.resumes && !timeline.length;
    let elapsedMs = () => 0;
    timeline.push({
      ...trial.show,
      type,
      on_start() {
        afterimage.watch(jsPsych.getDisplayElement());
        running = new AbortController();
        setCurrentTrial({
          seq: trial.seq,
          signal: running.signal,
          resumed,
          saveAnswer: (data, endsInMs = 0) =>
            source.onAnswer(trial, { ...data, duration_ms: null }, endsInMs),
          saveEntry: (data) => source.onEntry(trial, data),
          offerEntry: (data) => source.onOffer(trial, data),
          log: source.log,
        });
        Object.assign(stage.dataset, { kind: trial.kind, seq: trial.seq });
        source.onStart(trial);
        screenChanged();
        elapsedMs = stopwatch();
      },
      async on_finish(row: Data) {
        if (stop.aborted) return;
        const duration_ms = Math.round((elapsedMs() + takeEarlierMs()) * 10) / 10;
        const fields = Object.entries(row).filter(([name]) => !JSPSYCH_FIELDS.includes(name));
        endTrial();
        source.onResponse(trial, { ...Object.fromEntries(fields), duration_ms });
        forgetHalfFilled();
        afterimage.show(jsPsych.getDisplayElement());
        await addNext();
      },
    });
  }

  async function run(): Promise<void> {
    await addNext();
    if (!timeline.length) return;
    stage.replaceChildren();
    await jsPsych.run(timeline as Parameters<typeof jsPsych.run>[0]);
  }

  const stopped = new Promise((resolve) => stop.addEventListener("abort", resolve));
  try {
    await Promise.race([run(), stopped]);
  } finally {
    const cutShort = running !== null;
    endTrial();
    takeEarlierMs();
    if (cutShort && stop.aborted) jsPsych.abortExperiment();
  }
}

/** Leaves a finished screen up, out of use, so that the wait for the next step is not a flash. */
class Afterimage {
  private removed: Node[] = [];
  private readonly observer = new MutationObserver((records) => this.note(records));

  watch(display: HTMLElement): void {
    // Scrolling forces a layout, which is spared between timed trials.
    const scrolls = display.querySelector(".afterimage > .card");
    display.replaceChildren();
    if (scrolls) display.closest("#stage")?.scrollTo(0, 0);
    this.removed = [];
    this.observer.observe(display, { childList: true });
  }

  show(display: HTMLElement): void {
    this.note(this.observer.takeRecords());
    this.observer.disconnect();
    display.append(html("div", { class: "afterimage", inert: true }, ...this.removed));
  }

  private note(records: MutationRecord[]): void {
    for (const record of records) this.removed = [...record.removedNodes];
  }
}
