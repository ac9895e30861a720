import type { Outbox } from "./outbox";

// For each page load. Counted by kind, so that a flood of one can't crowd out another.
const MOST_OF_A_KIND = 200;
const MOST_ERRORS = 20;
const LONGEST_DETAIL = 500;
const FOCUS_SETTLES_MS = 100;
const LINK_OPENS_MS = 5000;

/** Tells the server what happens to the page, beside the responses. */
export class EventLog {
  /** The trial on screen. */
  seq: number | null = null;
  private readonly counts = new Map<string, number>();
  private recorded = 0;
  /** Leaving by one of the study's own links, as to a help line, is not recorded. */
  private followingLink = false;
  private readonly focusChange = this.changes("focus", "blur", document.hasFocus());

  constructor(
    private readonly outbox: Outbox,
    private readonly tab: number,
  ) {}

  record(kind: string, text = "", seq = this.seq): void {
    const count = this.counts.get(kind) ?? 0;
    if (count >= (kind === "error" ? MOST_ERRORS : MOST_OF_A_KIND)) return;
    this.counts.set(kind, count + 1);
    // A stack trace can quote the page's address, whose query holds a platform ID.
    const detail = [...text.replace(/\?[^\s)]+/g, "")].slice(0, LONGEST_DETAIL).join("");
    this.outbox.add({ event: { tab: this.tab, number: this.recorded++, kind, seq, detail } });
  }

  recordError(error: unknown): void {
    const stack = error instanceof Error ? (error.stack ?? "") : "";
    // Only some browsers start the stack with the message.
    this.record("error", stack.startsWith(String(error)) ? stack : `${error}\n${stack}`.trim());
  }

  /** A frame on the stage has gained or lost the focus, which the page is not told. */
  frameFocus(gained: boolean): void {
    if (gained) this.setFocus(true);
    else setTimeout(() => this.setFocus(document.hasFocus()), FOCUS_SETTLES_MS);
  }

  private setFocus(has: boolean): void {
    if (has) this.followingLink = false;
    if (!this.followingLink) this.focusChange(has);
  }

  private onClick({ target }: Event): void {
    if (!(target instanceof Element && target.closest("a[target=_blank]"))) return;
    this.followingLink = true;
    // It may have opened behind this page, or not at all.
    setTimeout(() => document.hasFocus() && this.setFocus(true), LINK_OPENS_MS);
  }

  private onBlur(): void {
    const frame = document.querySelector("#stage iframe");
    if (!frame) this.setFocus(false);
    else {
      // The page is also blurred when it hands the focus to its frame.
      const elsewhere = () => frame.isConnected && document.activeElement !== frame;
      setTimeout(() => elsewhere() && this.setFocus(document.hasFocus()), FOCUS_SETTLES_MS);
    }
  }

  watchPage(signal: AbortSignal): void {
    const on = (target: EventTarget, type: string, listener: (event: Event) => void) =>
      target.addEventListener(type, listener, { signal });
    const hidden = this.changes("hidden", "visible", document.hidden);
    const full = this.changes("fullscreen-enter", "fullscreen-exit", !!document.fullscreenElement);
    const offline = this.changes("offline", "online", !navigator.onLine);
    on(window, "focus", () => this.setFocus(true));
    on(window, "blur", () => this.onBlur());
    on(document, "visibilitychange", () => this.followingLink || hidden(document.hidden));
    for (const type of ["click", "auxclick"]) on(document, type, (event) => this.onClick(event));
    on(document, "fullscreenchange", () => full(!!document.fullscreenElement));
    on(window, "offline", () => offline(true));
    on(window, "online", () => offline(false));
  }

  /** Browsers announce some changes twice. This records one event for each. */
  private changes(whenTrue: string, whenFalse: string, initial: boolean): (now: boolean) => void {
    let state = initial;
    return (now) => {
      if (now !== state) this.record(now ? whenTrue : whenFalse);
      state = now;
    };
  }
}
