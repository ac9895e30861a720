// Decides when the experiment is over, and how it ended. The end of a timeline does not settle
// that: the script may yet save, start another, turn the page, or leave something to be read.
import type { Screen, Verdict } from "../messages";
import type { Activity } from "./activity";
import { asText } from "./as-json";
import { isVersion6 } from "./finding";
import { watchExits } from "./leaving";
import { every, listen } from "./listening";
import type { Page } from "./page";
import type { Pausing } from "./pausing";
import type { Rows } from "./rows";
import type { Run } from "./run";
import { hear, tell } from "./runner";
import { controls, hasInlineHandler, isBlank, readingMs, shownText, showsACode } from "./screen";

/** How the script told its old server that it had ended. */
export type Declared = "success" | "rejection" | "error";

const LOOK_EVERY_MS = 100;
/** How many looks in a row must agree, as a script may be between two things that can be seen. */
const LOOKS_TO_END = 3;
const LOOKS_TO_FAIL = 10;
/** A timer that is due later than this only tidies up, unless the page tells people to wait. */
const SOON_MS = 10_000;
/** A request or `on_finish` left over from another server may wait for that server for ever. */
const PATIENCE_MS = 30_000;
const IDLE_MS = { afterTimeline: 30_000, inTrial: 60_000 };
const LONGEST_COUNTDOWN_MS = 600_000;
const SETTLED_MS = 1000;
const MAY_STILL_START_MS = 20_000;
const ENDS_A_TRIAL = /finishTrial|(abort|end)(Experiment|CurrentTimeline)/;
/** Other browsers tell of a redirect as it is made, but WebKit once the script has run on. */
const TELLS_LATE = navigator.vendor.startsWith("Apple");
const ENDINGS = { success: "finished", rejection: "aborted", error: "error" } as const;

type Sight = Screen | { kind: "stuck"; why: string };
const BUSY: Screen = { kind: "busy" };
const OVER: Screen = { kind: "last", readMs: 0 };

let saves = 0;
let declared: Verdict | null = null;
let pageFollows = false;
let succeeded = false;

/** The part does not end while this is at work. */
export function waitFor<T>(work: Promise<T>): Promise<T> {
  const done = () => saves--;
  saves++;
  work.then(done, done);
  return work;
}

/** Ends the part once the script's saving is done. The first declaration stands. */
export function endAs(how: Declared, message = ""): void {
  const text = how === "success" ? "" : asText(message);
  declared ??= { ending: ENDINGS[how], message: text, because: "declared" };
  tell({ type: "verdict", verdict: declared });
}

/** A success, which lets a timeline that is running play to its end. */
export function endWhenIdle(): void {
  succeeded = true;
  pageFollows = false;
  const verdict = { ending: "finished", message: "", because: "declared" } as const;
  if (!declared) tell({ type: "verdict", verdict });
}

/** While one is expected, nothing but a declaration ends the part. */
export function expectAnotherPage(yes: boolean): void {
  pageFollows = yes && !succeeded;
  if (pageFollows && !declared) tell({ type: "verdict", verdict: null });
}

export class Ending {
  hasJsPsych = false;
  /** The script called `cuewave.run`, so leaves the last page to us. */
  handedOver = false;
  private runs: Run[] = [];
  /** When the page began to go elsewhere. It stays if that turns out to be a download. */
  private leftAt = -Infinity;
  /** The latest trial left nothing under way that could redirect later. */
  private endedIdle = false;
  private exited = false;
  private offeredAnExit = false;
  private leftBehind = new Set<Element>();
  private text = "";
  private changedAt = performance.now();
  private touchedAt = 0;
  private seen = { sight: "", looks: 0 };
  private toldVerdict = "";
  private toldScreen = JSON.stringify(BUSY);

  constructor(
    private readonly activity: Activity,
    private readonly page: Page,
    private readonly pausing: Pausing,
    private readonly rows: Rows,
  ) {
    watchExits((handsIn) => this.onExit(handsIn));
    page.onEscape = () => this.onExit(true);
    listen("beforeunload", () => this.onLeaving(), true);
    hear(({ type }) => type === "held-back" && this.onLeaving());
    listen("pagehide", () => rows.sendAll());
    listen("load", () => (this.changedAt = performance.now()));
    for (const type of ["keydown", "pointerdown"] as const) {
      listen(type, () => (this.touchedAt = performance.now()), true);
    }
    every(() => this.look(), LOOK_EVERY_MS);
  }

  onBegin(run: Run): void {
    this.runs = [...this.running.filter(({ jsPsych }) => jsPsych !== run.jsPsych), run];
    this.exited = false;
    this.tellVerdict();
    this.tellScreen(BUSY);
  }

  onTrialEnd(run: Run): void {
    if (performance.now() - this.leftAt > SETTLED_MS) this.leftAt = -Infinity;
    this.offeredAnExit = false;
    this.endedIdle = !saves && !this.activity.requests && !this.activity.timersSince(0).length;
    if (!run.mayBeLast) return;
    // Some plugins leave their buttons on screen.
    this.leftBehind = new Set(controls().filter((each) => each.closest(".jspsych-content")));
  }

  /** `asking` is whether the script's conditions may be evaluated. */
  tellVerdict(asking = false): void {
    // What runs between a redirect and its taking effect was never meant to.
    if (!this.runs.length || declared || succeeded || this.isLeaving) return;
    const verdict = this.verdict(asking);
    const text = JSON.stringify(verdict);
    if (text !== this.toldVerdict) tell({ type: "verdict", verdict });
    this.toldVerdict = text;
  }

  private get running(): Run[] {
    return this.runs.filter((run) => run.phase !== "over");
  }

  /** A trial may run a timeline of its own, which ends before it does. */
  private get current(): Run | undefined {
    return this.running.pop() ?? [...this.runs].sort((a, b) => b.since - a.since)[0];
  }

  private get isLeaving(): boolean {
    return performance.now() - this.leftAt < PATIENCE_MS;
  }

  private verdict(asking: boolean): Verdict | null {
    if (pageFollows) return null;
    const { running, current } = this;
    const message = current?.abortMessage ?? null;
    const because = running.length ? "last-trial" : "timeline";
    if (message !== null && running.length <= 1) return { ending: "aborted", message, because };
    const isLast = (run: Run) =>
      asking || this.exited
        ? !run.trialsRemain
        : run.surelyLast && (run.looksEndless || performance.now() - run.since > SETTLED_MS);
    return running.every(isLast) ? { ending: "finished", message: "", because } : null;
  }

  private onLeaving(): void {
    this.rows.sendAll();
    if (!this.leftBeforeThisTrial()) this.tellVerdict(true);
    if (!this.isLeaving) this.leftAt = performance.now();
  }

  /** The trial has only just asked for an answer, and nothing since can have made the redirect. */
  private leftBeforeThisTrial(): boolean {
    const run = this.current;
    if (!TELLS_LATE || !this.endedIdle || run?.phase !== "trial") return false;
    const hasScript = [run.trial.on_start, run.trial.on_load].some(Boolean);
    const isFresh = performance.now() - run.since < SETTLED_MS && this.touchedAt <= run.since;
    const asks = !run.looksEndless && (run.awaitsKey || this.waitsForPerson(run.stretch));
    return isFresh && asks && !hasScript;
  }

  private onExit(handsIn: boolean): boolean {
    this.exited = !!declared || succeeded || !!this.verdict(true);
    this.offeredAnExit ||= handsIn && !this.exited;
    return this.exited;
  }

  private look(): void {
    if (document.readyState !== "complete") return;
    if (succeeded && !declared && !this.running.length) endAs("success");
    const sight = this.sight();
    const text = JSON.stringify(sight);
    this.seen = { sight: text, looks: text === this.seen.sight ? this.seen.looks + 1 : 1 };
    const isLast = sight.kind === "last";
    if (sight.kind === "stuck") {
      if (this.seen.looks === LOOKS_TO_FAIL) this.page.failOn(sight.why);
    } else if (!isLast || this.seen.looks >= LOOKS_TO_END) {
      if (isLast && text !== this.toldScreen) this.rows.sendAll();
      this.tellVerdict(isLast || sight.kind === "unsure");
      this.tellScreen(sight);
    }
  }

  private tellScreen(screen: Screen): void {
    const text = JSON.stringify(screen);
    if (text !== this.toldScreen) tell({ type: "screen", screen });
    this.toldScreen = text;
  }

  private sight(): Sight {
    const run = this.current;
    const isPreloading = run?.pluginName === "preload";
    const inFullSwing = run && run.phase !== "over" && !run.mayBeLast && !isPreloading;
    // Reading the page could cost a timed trial a frame.
    if (inFullSwing && !declared && !succeeded && !this.exited && !this.page.error)
      return this.carryOn();
    const text = shownText();
    if (text !== this.text) this.changedAt = performance.now();
    this.text = text;
    if (saves || (this.isLeaving && !this.exited)) return this.carryOn();
    if (declared || this.exited) return this.afterEndingItself(run);
    if (!run) return this.withoutTimeline();
    return run.phase === "over" ? this.afterTimeline(run) : this.inTimeline(run);
  }

  private get unchangedMs(): number {
    return performance.now() - this.changedAt;
  }

  private carryOn(mayShowCode = false): Screen {
    return this.offeredAnExit || (mayShowCode && showsACode(this.text)) ? { kind: "code" } : BUSY;
  }

  private unsure(afterMs: number): Screen {
    const idleMs = Math.min(this.unchangedMs, performance.now() - this.touchedAt);
    const stays = this.toldScreen.includes("unsure") && this.unchangedMs > LOOK_EVERY_MS;
    return idleMs >= afterMs || stays ? { kind: "unsure" } : this.carryOn(true);
  }

  private lastPage(): Screen {
    return isBlank(this.text) ? OVER : { kind: "last", readMs: readingMs(this.text) };
  }

  private waitsForPerson(stretch: number): boolean {
    const usable = controls().some((each) => !this.leftBehind.has(each));
    return usable || hasInlineHandler() || this.activity.listenersSince(stretch).length > 0;
  }

  private hasTimerSoon(stretch: number): boolean {
    const horizon = this.changedAt + SOON_MS;
    const timers = this.activity.timersSince(stretch);
    return performance.now() < horizon && timers.some(({ due }) => due <= horizon);
  }

  private hasLongTimer(stretch: number): boolean {
    return this.activity.timersSince(stretch).some(({ due }) => due > this.changedAt + SOON_MS);
  }

  private afterEndingItself(run: Run | undefined): Screen {
    if (this.activity.requests && this.unchangedMs < PATIENCE_MS) return BUSY;
    const wasRead = this.exited || this.handedOver || declared?.ending === "error";
    const isLastPage = !run || run.phase === "over" || run.mayBeLast;
    return wasRead || declared?.message || !isLastPage ? OVER : this.lastPage();
  }

  private afterTimeline(run: Run): Screen {
    this.changedAt = Math.max(this.changedAt, run.since);
    const atWork = this.activity.requests > 0 || run.finishing;
    const showsNothing = this.handedOver || !!run.abortMessage || isBlank(this.text);
    if (atWork && this.unchangedMs < PATIENCE_MS) return this.carryOn(true);
    if (this.hasTimerSoon(run.stretch)) {
      const isOverdue = performance.now() - run.since > LONGEST_COUNTDOWN_MS;
      return isOverdue ? this.unsure(0) : this.carryOn(true);
    }
    if (showsNothing) return OVER;
    if (!this.hasLongTimer(run.stretch) && !this.waitsForPerson(this.activity.stretch)) {
      return this.lastPage();
    }
    return this.unsure(showsACode(this.text) ? 0 : IDLE_MS.afterTimeline);
  }

  /** A page before the experiment's timeline, or between two, or after the last. */
  private withoutTimeline(): Sight {
    const { error } = this.page;
    const blank = isBlank(this.text);
    const atWork = this.activity.requests > 0 || this.page.files.arePending;
    if (atWork || this.hasTimerSoon(0)) return BUSY;
    const meansToRun = this.hasJsPsych || "initJsPsych" in window || /jspsych/i.test(error ?? "");
    if (blank) {
      if (error) return { kind: "stuck", why: error };
      const why = "The task's page stayed empty, and started no jsPsych timeline";
      return this.unchangedMs > PATIENCE_MS ? { kind: "stuck", why } : BUSY;
    }
    if (this.waitsForPerson(0) || this.hasLongTimer(0)) {
      // A page that has jsPsych is there to start it.
      return meansToRun ? BUSY : this.unsure(showsACode(this.text) ? 0 : IDLE_MS.afterTimeline);
    }
    if (meansToRun) return error ? { kind: "stuck", why: error } : this.unsure(IDLE_MS.inTrial);
    // A module that is still being fetched can't be seen.
    const mayStart = document.querySelector("script[type=module]") ? MAY_STILL_START_MS : 0;
    return { kind: "last", readMs: Math.max(readingMs(this.text), mayStart) };
  }

  private inTimeline(run: Run): Sight {
    const { activity, page } = this;
    const gaveUp = run.pluginName === "preload" && asText(run.trial.error_message).split("\n")[0];
    if (gaveUp && run.phase === "trial" && this.text.includes(gaveUp)) {
      return { kind: "stuck", why: "The task could not load its files" };
    }
    const atWork = activity.requests > 0 || page.files.arePending;
    const hasTimer = run.phase !== "starting" && activity.timersSince(run.stretch).length > 0;
    if (page.error && !atWork && !hasTimer && !this.pausing.paused && this.isDead(run)) {
      return { kind: "stuck", why: page.error };
    }
    const mayBeLast = succeeded || this.running.every((each) => each.mayBeLast);
    if (run.phase !== "trial" || !mayBeLast) return this.carryOn();
    const isTimed = activity.timersSince(run.stretch).some(({ due }) => due > 0);
    if (atWork || isTimed || run.awaitsKey) return this.carryOn(true);
    const takesInput = this.waitsForPerson(run.stretch);
    // A survey or a plugin with listeners of its own ends when it is answered.
    if (takesInput && !run.looksEndless) return this.carryOn(true);
    const isSure = run.looksEndless && !takesInput && !hasTimer && !this.mayEndItself(run);
    const patienceMs = run.looksEndless && showsACode(this.text) ? 0 : IDLE_MS.inTrial;
    const last: Screen = { kind: "last", readMs: readingMs(this.text) };
    const screen = isSure ? last : this.unsure(patienceMs);
    const ends = !succeeded && (screen.kind === "last" || screen.kind === "unsure");
    return ends && this.running.some((each) => each.trialsRemain) ? this.carryOn() : screen;
  }

  /** jsPsych 6 and 7 just stop where an error is thrown. */
  private isDead(run: Run): boolean {
    if (run.phase === "between") return true;
    // Later versions may wait long for an extension, and report an error at the start themselves.
    if (run.phase === "starting") return isVersion6(run.jsPsych) && isBlank(this.text);
    const leadsNowhere = isBlank(this.text) || (run.looksEndless && !run.mayBeLast);
    return leadsNowhere && !run.awaitsKey && !this.waitsForPerson(run.stretch);
  }

  private mayEndItself({ trial }: Run): boolean {
    // The call-function plugin hands its function the means to end the trial.
    if (typeof trial.func === "function" && trial.func.length) return true;
    const { activity } = this;
    const waiting = [...activity.timersSince(0), ...activity.listenersSince(0)];
    const scripts = [trial.on_start, trial.on_load, ...waiting.map(({ callback }) => callback)];
    return scripts.some((script) => ENDS_A_TRIAL.test(String(script)));
  }
}
