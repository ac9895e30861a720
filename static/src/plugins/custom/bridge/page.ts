// Tells the runner what goes wrong on the experiment's page. An error ends the task only if it
// leaves the person stuck, as it would on any other server.
import { Files } from "./files";
import { described, record, tidied } from "./findings";
import { later, listen } from "./listening";
import { hear, tell } from "./runner";

const MOST_NAMED = 3;
// How browsers refuse `top.location = ...` to a frame.
const LEFT_BY_THE_TOP = /^SecurityError.*(navigat|'Location'|operation is insecure)/i;

export class Page {
  readonly files = new Files((message) => this.fail(message));
  /** The first since the timeline last moved on. */
  error: string | null = null;
  /** Says whether a script that tried to take the whole window away has thereby finished. */
  onEscape = () => false;

  constructor(private readonly beforeFailing: () => void) {
    const mayTurn = !!document.currentScript?.hasAttribute("data-turns");
    tell({ type: "hello", address: location.pathname + location.search, mayTurn });
    hear((message) => message.type === "ping" && tell({ type: "pong", id: message.id }));
    listen("error", (event) => {
      const message = event.error instanceof Error ? event.error : event.message;
      if (/^ResizeObserver loop/.test(event.message)) return;
      // WebKit says no more than "Script error." of a page's inline scripts, if it has no origin.
      const place = event.filename
        ? `${event.filename}, line ${event.lineno}`
        : `${location.href}, where this browser hides the details`;
      this.onThrown(`${message} (${place})`);
    });
    listen("unhandledrejection", ({ reason }) => this.onThrown(described(reason)));
    listen("focus", () => tell({ type: "focus", gained: true }));
    listen("blur", () => tell({ type: "focus", gained: false }));
  }

  /** Resolves once the page has loaded, and any script or stylesheet that it lacks is reported. */
  async loaded(): Promise<void> {
    if (document.readyState !== "complete") {
      await new Promise((resolve) => listen("load", () => later(resolve)));
    }
    await this.files.judgedAll();
  }

  onProgress(): void {
    this.error = null;
  }

  note(error: unknown, prefix: string): void {
    if (!LEFT_BY_THE_TOP.test(String(error))) record("error", prefix + described(error));
  }

  onTimelineError(error: unknown): void {
    if (!LEFT_BY_THE_TOP.test(String(error)) || !this.onEscape()) this.failOn(described(error));
  }

  failToLoad(): void {
    this.failOn("The task could not load its files");
  }

  /** A missing file is the likeliest cause of an error, so it is named too. */
  failOn(error: string): void {
    void this.files.judgedAll().then(() => {
      const named = [...this.files.absent].slice(-MOST_NAMED).join(", ");
      this.fail(named ? `${error}. Not found: ${named}` : error);
    });
  }

  private fail(message: string): void {
    this.beforeFailing();
    tell({ type: "failure", message: tidied(message) });
  }

  private onThrown(message: string): void {
    if (LEFT_BY_THE_TOP.test(message) && this.onEscape()) return;
    this.error ??= message;
    record("error", message);
  }
}
