import type { PluginClass } from "../plugin-folder";
import type { Credentials, Ending } from "../protocol";
import { Bar } from "./bar";
import { closeDialogs, openDeletion, openWithdrawal, type Withdrawal } from "./dialogs";
import { showEnding } from "./ending";
import { EventLog } from "./events";
import { forgetHalfFilled, keepHalfFilledFor } from "./half-filled";
import { setStanding } from "./link-memory";
import { showProblem, withNotice } from "./notices";
import { Outbox } from "./outbox";
import { Steps, type Surroundings } from "./steps";
import { taskScripts } from "./task-files";
import { runTimeline } from "./timeline";
import { withdraw, withdrawalNotice } from "./withdrawal";

/** The session goes on after these, in another tab or on another device. */
const PASSING_ENDINGS = ["other-tab", "wrong-device"];

const ownScripts = [document.currentScript as HTMLScriptElement, ...taskScripts];

function isOurs(error: unknown): error is Error {
  return error instanceof Error && ownScripts.some(({ src }) => error.stack?.includes(src));
}

/** One page load's part in a session, from its first step to an ending. */
export class Session {
  private readonly page: Surroundings;
  private readonly ended = new AbortController();
  /** Stops whatever the stage is doing, so that `run` decides afresh what comes next. */
  private interruption = new AbortController();
  private withdrawal: Withdrawal | null = null;
  private failure: Error | null = null;
  private hasPlayed = false;

  constructor(
    stage: HTMLElement,
    credentials: Credentials,
    private readonly plugins: PluginClass[],
  ) {
    const outbox = new Outbox(credentials, {
      onNotLive: () => this.stage.dataset.kind && this.interruption.abort(),
      onRefused: (seq, reason) => log.record("refused", reason, seq),
    });
    const log: EventLog = new EventLog(outbox, credentials.tab);
    const bar = new Bar(stage, () => openWithdrawal(this.onWithdrawal));
    this.page = { stage, credentials, outbox, log, bar, entries: new Map() };
    keepHalfFilledFor(credentials.token);
  }

  private get stage(): HTMLElement {
    return this.page.stage;
  }

  /** Starts from an `ending` if the link has already led to one. */
  async run(known: Ending | null): Promise<void> {
    let ending = known;
    if (!ending) this.watchPage();
    for (;;) {
      this.interruption = new AbortController();
      const stop = this.interruption.signal;
      const interrupted = new Promise((resolve) => stop.addEventListener("abort", resolve));
      try {
        if (this.withdrawal) ending = await this.withdraw(this.withdrawal);
        ending ??= await this.play(stop);
        if (ending && !this.withdrawal) {
          this.end(ending);
          if (!stop.aborted) await interrupted;
        }
      } catch (error) {
        this.page.log.recordError(error);
        this.interruption = new AbortController();
        await showProblem(this.stage, error, this.interruption.signal);
      }
    }
  }

  private async play(stop: AbortSignal): Promise<Ending | null> {
    const steps = new Steps(this.page, stop, this.hasPlayed || this.page.credentials.tab > 1);
    this.hasPlayed = true;
    this.failure = null;
    await runTimeline(this.stage, this.plugins, steps, stop);
    if (this.failure) throw this.failure;
    return steps.ending;
  }

  private end(ending: Ending): void {
    this.ended.abort();
    if (!PASSING_ENDINGS.includes(ending.name)) {
      setStanding(ending.name === "finished" ? "finished" : null);
      forgetHalfFilled();
    }
    if (ending.name === "gone") this.page.outbox.erase();
    this.page.bar.hide();
    if (!ending.can_withdraw) closeDialogs();
    const open = ending.withdrawn ? openDeletion : openWithdrawal;
    showEnding(this.stage, ending, () => open(this.onWithdrawal));
  }

  private readonly onWithdrawal = (withdrawal: Withdrawal): void => {
    this.withdrawal = withdrawal;
    this.interruption.abort();
  };

  private async withdraw(withdrawal: Withdrawal): Promise<Ending> {
    const { outbox, credentials, bar } = this.page;
    bar.hide();
    this.stage.replaceChildren();
    const sent = withdraw({ ...credentials, ...withdrawal }, outbox);
    const ending = await withNotice(this.stage, withdrawalNotice(), sent);
    this.withdrawal = null;
    return ending;
  }

  private watchPage(): void {
    const { outbox, log } = this.page;
    const options = { signal: this.ended.signal };
    log.watchPage(this.ended.signal);
    const lastTry = () => document.hidden && outbox.sendBeforeClosing();
    document.addEventListener("visibilitychange", lastTry, options);
    const unsent = () => outbox.overdue || this.withdrawal;
    addEventListener("beforeunload", (event) => unsent() && event.preventDefault(), options);
    // A page back from the browser's cache knows nothing of what has happened since.
    addEventListener("pageshow", (event) => event.persisted && this.interruption.abort(), options);
    addEventListener("error", (event) => this.onError(event.error ?? event.message), options);
    addEventListener("unhandledrejection", (event) => this.onError(event.reason), options);
  }

  /** An error from elsewhere, such as a browser extension, is no reason to stop a trial. */
  private onError(error: unknown): void {
    if (this.stage.dataset.kind && isOurs(error)) {
      this.failure = error;
      this.interruption.abort();
    } else this.page.log.recordError(error);
  }
}
