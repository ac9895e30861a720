import type { Credentials, Ending, Help, IssuedTrial } from "../protocol";
import type { Bar } from "./bar";
import type { EventLog } from "./events";
import { showUnseenHelp } from "./help";
import { _ } from "./language";
import { setStanding } from "./link-memory";
import { call } from "./network";
import { withNotice } from "./notices";
import type { Outbox } from "./outbox";
import type { TrialSource } from "./timeline";

const MOST_REPEATS = 3;
/** The frame between two trials of a run has enough to do, so saving and the bar wait this long. */
const SETTLE_MS = 150;

export interface Surroundings {
  stage: HTMLElement;
  credentials: Credentials;
  outbox: Outbox;
  log: EventLog;
  bar: Bar;
  /** By trial, how many entries this page load has queued. */
  entries: Map<number, number>;
}

/** Feeds one timeline from the server, a step at a time, and queues what comes of it. */
export class Steps implements TrialSource {
  ending: Ending | null = null;
  private step: IssuedTrial[] = [];
  private help: Help[] = [];
  private inARun = false;
  private readonly timesAnswered = new Map<number, number>();

  constructor(
    private readonly page: Surroundings,
    private readonly stop: AbortSignal,
    readonly resumes: boolean,
  ) {}

  get log(): EventLog {
    return this.page.log;
  }

  async next(): Promise<IssuedTrial | null> {
    if (!this.step.length) {
      const title = this.timesAnswered.size ? _("Saving your answers") : _("Getting ready");
      await withNotice(this.page.stage, { title }, this.fetchStep(), this.stop);
      await showUnseenHelp(this.help);
    }
    const trial = this.step.shift();
    if (!trial) return null;
    if ((this.timesAnswered.get(trial.seq) ?? 0) > MOST_REPEATS) {
      throw new Error(
        _("The server could not read the answer to screen {number}.", { number: trial.seq }),
      );
    }
    return trial;
  }

  onStart(trial: IssuedTrial): void {
    this.page.log.seq = trial.seq;
    const showProgress = () => this.page.bar.setProgress(trial.progress);
    if (this.inARun) setTimeout(showProgress, SETTLE_MS);
    else showProgress();
  }

  onEntry({ seq }: IssuedTrial, data: Record<string, unknown>): void {
    this.page.outbox.add({ response: this.nextEntry(seq, data) });
  }

  onOffer({ seq }: IssuedTrial, data: Record<string, unknown>): Promise<void> {
    return this.page.outbox.offer(this.nextEntry(seq, data));
  }

  private nextEntry(seq: number, data: Record<string, unknown>) {
    const { entries, credentials } = this.page;
    const entry = entries.get(seq) ?? 0;
    entries.set(seq, entry + 1);
    return { seq, tab: credentials.tab, entry, data };
  }

  onAnswer({ seq }: IssuedTrial, data: Record<string, unknown>, endsInMs: number): void {
    const { outbox, credentials } = this.page;
    outbox.hold({ seq, tab: credentials.tab, data }, endsInMs);
  }

  onResponse({ seq, kind }: IssuedTrial, data: Record<string, unknown>): void {
    const { log, outbox, credentials } = this.page;
    log.seq = null;
    this.inARun = this.step[0]?.kind === kind;
    this.timesAnswered.set(seq, (this.timesAnswered.get(seq) ?? 0) + 1);
    outbox.add({ response: { seq, tab: credentials.tab, data } }, this.inARun ? SETTLE_MS : 0);
  }

  private async fetchStep(): Promise<void> {
    const { outbox, credentials, bar } = this.page;
    await outbox.drain();
    const reply = await call("next", () => credentials, this.stop);
    if (this.stop.aborted) return;
    if ("ending" in reply) this.ending = reply.ending;
    else {
      this.step = reply.trials;
      this.help = reply.help;
      setStanding(reply.consented ? "under-way" : null);
      if (reply.consented) bar.show();
    }
  }
}
