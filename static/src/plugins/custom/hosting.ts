// The runner's side of the conversation with an experiment's frame.
import type { RunningTrial } from "../../runner/current-trial";
import { dialogIsOpen } from "../../timing/attention";
import { Attempt } from "./attempt";
import { isOnPlatform } from "./completion";
import { keepFocusIn, removeFrame } from "./focus";
import type { FromFrame, Screen, ToFrame } from "./messages";
import { noteFor } from "./note";
import { pieces } from "./pieces";
import { answer } from "./requests";
import type { CustomResponse, CustomShow } from "./wire";

// A page's last messages, and the next one's first, can come after the next one has loaded.
const STRAGGLERS_MS = 1000;
const HELLO_WITHIN_MS = 5000;
const BUSY_PAGE_MS = 30_000;
const PROBE_WITHIN_MS = 10_000;
const NOT_LOADED = "The task's page did not load, or it tried to leave the study before its end.";
const NEVER_REACHED =
  "to which the task sends people on. Nobody gets there, so a survey on that site is skipped. " +
  "Ask its questions in a part of this study.";
const SENT_BACK = { ending: "aborted", message: "", because: "declared" } as const;

export class Hosting {
  readonly ended: Promise<CustomResponse>;
  private resolve!: (response: CustomResponse) => void;
  private reject!: (error: Error) => void;
  private attempt: Attempt;
  private screen: Screen["kind"] = "busy";
  private note: HTMLElement | null = null;
  private reading = 0;
  private loads = 0;
  /** Loads for which no page has said hello. It is -1 while one that has is loading. */
  private ungreeted = 0;
  /** Runs while the frame holds a page that has not answered. */
  private away = 0;
  private mayTurn = false;
  /** The server has said that the frame's address has no page. */
  private isNowhere = false;

  constructor(
    private readonly frame: HTMLIFrameElement,
    secret: string,
    private readonly show: CustomShow,
    private readonly trial: RunningTrial,
  ) {
    this.ended = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));
    this.attempt = new Attempt(show.told.kept);
    const { signal } = trial;
    keepFocusIn(frame, signal);
    const onMessage = ({ source, data }: MessageEvent) => {
      // What a page sends just before it leaves arrives without a source.
      const fromFrame = source === frame.contentWindow;
      if (!frame.isConnected) return;
      if (data?.secret === secret && (fromFrame || !source)) this.onMessage(data);
      else if (data?.type === "no-page" && fromFrame) void this.onNoPage(String(data.address));
    };
    addEventListener("message", onMessage, { signal });
    addEventListener("securitypolicyviolation", (event) => this.onViolation(event), { signal });
    const onHiding = () => document.hidden && this.saveIfOnLastPage();
    addEventListener("visibilitychange", onHiding, { signal, capture: true });
    // By the time that a closing page is hidden, its frame may have said that it is on its way out.
    addEventListener("beforeunload", () => this.saveIfOnLastPage(), { signal });
    frame.addEventListener("load", () => this.onLoad());
    const dialogs = new MutationObserver(() => this.tellOfDialog());
    dialogs.observe(document.body, { subtree: true, attributeFilter: ["open"] });
    signal.addEventListener("abort", () => {
      dialogs.disconnect();
      this.close();
    });
  }

  private tell(message: ToFrame): void {
    this.frame.contentWindow?.postMessage(message, "*");
  }

  private tellOfDialog(): void {
    this.tell({ type: "dialog", covered: dialogIsOpen() });
  }

  private onMessage(message: FromFrame): void {
    const { trial, attempt } = this;
    switch (message.type) {
      case "hello":
        this.mayTurn = message.mayTurn;
        this.onHello(message.address);
        break;
      case "pong":
        if (message.id !== this.loads) break;
        this.ungreeted = 0;
        this.setAway(0);
        break;
      case "row": {
        const [start, row] = [attempt.start, attempt.placeOf(message.row)];
        let piece = 0;
        for (const text of pieces(message.text)) {
          trial.saveEntry({ start, row, piece: piece++, text });
        }
        break;
      }
      case "keep":
        if (!attempt.keep(message.names, message.text)) {
          trial.log.recordError("cuewave.keep was given too much.");
        }
        break;
      case "ask": {
        const { id } = message;
        answer(message.request, trial, attempt.start).then(
          (reply) => this.tell({ type: "answer", id, reply }),
          (error) => this.tell({ type: "answer", id, error: String(error?.message ?? error) }),
        );
        break;
      }
      case "focus":
        trial.log.frameFocus(message.gained);
        break;
      case "finding":
        trial.log.record(message.kind, message.detail);
        break;
      case "failure":
        this.fail(message.message);
        break;
      case "verdict":
        attempt.verdict = message.verdict;
        break;
      case "screen":
        this.onScreen(message.screen);
    }
  }

  private onHello(address: string): void {
    this.isNowhere = false;
    this.ungreeted = Math.max(this.ungreeted - 1, -1);
    if (this.ungreeted <= 0) this.setAway(0);
    this.onScreen({ kind: "busy" });
    const meaning = this.attempt.turnTo(address);
    if (meaning === "over") this.end();
    else if (meaning === "begun-again") {
      this.attempt = new Attempt(this.show.told.kept);
      this.attempt.turnTo(address);
    }
    if (dialogIsOpen()) this.tellOfDialog();
  }

  private onScreen(screen: Screen): void {
    // A page without a timeline can't know whether one came before it.
    const kind = screen.kind === "code" || this.attempt.verdict ? screen.kind : "busy";
    clearTimeout(this.reading);
    if (screen.kind === "last" && kind === "last") {
      this.reading = setTimeout(() => this.end(), screen.readMs);
      if (!screen.readMs) return;
    }
    if (kind === this.screen) return;
    this.screen = kind;
    this.note?.remove();
    this.note = noteFor(kind, () => this.end());
    if (!this.note) return;
    this.frame.after(this.note);
    if (document.fullscreenElement === this.frame) void document.exitFullscreen();
  }

  /** The last page may well have told them to close the window. */
  private saveIfOnLastPage(): void {
    const { response } = this.attempt;
    if (this.screen === "last" && response) this.trial.saveAnswer(response);
  }

  // A frame also "loads" an error page, and only our script in it can tell us that it is not.
  private onLoad(): void {
    // A page may also say hello, and leave before it has loaded.
    const ms = ++this.ungreeted > 0 ? STRAGGLERS_MS : BUSY_PAGE_MS;
    this.setAway(setTimeout(() => void this.onSilence(false), ms));
    this.tell({ type: "ping", id: ++this.loads });
  }

  private setAway(timer: number): void {
    clearTimeout(this.away);
    this.away = timer;
    this.frame.classList.toggle("away", this.ungreeted > 0);
  }

  /** A page that was written from the root of the author's server is in the folder here. */
  private async onNoPage(address: string): Promise<void> {
    const { origin, pathname } = new URL(this.frame.src);
    const [, folder = "", near = ""] = /^(.*?\/files\/[^/]+\/[^/]+\/)(.*\/)?/.exec(pathname) ?? [];
    const path = address.replace(/\?.*/, "");
    if (/^\/.*\.html?$/i.test(path)) {
      const within = path.startsWith(folder);
      const led = `${origin}${folder}${near}.root${address}`;
      if (!within && (await statusOf(led)) !== 404) return this.turnTo(led);
      this.trial.log.record("missing-file", within ? path.slice(folder.length) : path);
    }
    this.isNowhere = true;
  }

  private turnTo(address: string): void {
    this.setAway(setTimeout(() => void this.onSilence(true), BUSY_PAGE_MS));
    this.frame.contentWindow?.location.replace(address);
  }

  /** It went to an address that has no page, or its next page could not be fetched. */
  private async onSilence(isLastChance: boolean): Promise<void> {
    const { away } = this;
    const { verdict } = this.attempt;
    const wasMeant = async () =>
      this.isNowhere || (!this.mayTurn && (await statusOf(this.frame.src)) === 200);
    const over = verdict && (verdict.because === "declared" || (await wasMeant()));
    if (this.away !== away) return;
    if (over) this.end();
    else if (isLastChance) this.fail(NOT_LOADED);
    else this.setAway(setTimeout(() => void this.onSilence(true), HELLO_WITHIN_MS - STRAGGLERS_MS));
  }

  /** This page's policy has kept the frame from going to another host. */
  private onViolation({ effectiveDirective, blockedURI }: SecurityPolicyViolationEvent): void {
    if (effectiveDirective !== "frame-src" || !this.frame.isConnected) return;
    const isServer = [location.href, this.frame.src].some((own) => sameHost(own, blockedURI));
    if (!isServer && !isOnPlatform(blockedURI)) {
      this.trial.log.record("blocked", `${blockedURI}, ${NEVER_REACHED}`);
    }
    this.frame.classList.add("away");
    // WebKit gives the page no sign of it.
    this.tell({ type: "held-back" });
    // Some browsers leave the page running, and nothing that it does from here on was meant to be.
    setTimeout(() => {
      // That is how scripts turn people away, who must not then be offered another go.
      if (isOnPlatform(blockedURI)) this.attempt.verdict ??= SENT_BACK;
      this.end(`The task went to ${blockedURI} before its last trial.`);
    }, STRAGGLERS_MS);
  }

  private end(ifTrialsRemain = NOT_LOADED): void {
    const { response, verdict } = this.attempt;
    if (!response) this.fail(verdict?.message ?? ifTrialsRemain);
    else if (this.close()) this.resolve(response);
  }

  private fail(message: string): void {
    // Where the runner was at the time says nothing about the experiment.
    if (this.close()) this.reject(Object.assign(new Error(message), { stack: "" }));
  }

  /** False if it was closed already. */
  private close(): boolean {
    const wasOpen = this.frame.isConnected;
    clearTimeout(this.reading);
    this.setAway(0);
    this.note?.remove();
    // A finished screen is put back while the next one loads, which would start it again.
    removeFrame(this.frame);
    return wasOpen;
  }
}

/** 0 if the server does not answer. */
function statusOf(address: string): Promise<number> {
  const patience = new AbortController();
  setTimeout(() => patience.abort(), PROBE_WITHIN_MS);
  return fetch(address, { method: "HEAD", cache: "no-store", signal: patience.signal }).then(
    (reply) => reply.status,
    () => 0,
  );
}

function sameHost(address: string, other: string): boolean {
  return `${other}/`.startsWith(`${new URL(address).origin}/`);
}
