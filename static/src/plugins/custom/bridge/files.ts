// Names the files that the experiment asked for and did not get.
import { record, tidied } from "./findings";
import { listen } from "./listening";
import { watchPlayers } from "./players";

const WEB_FONTS = /^https?:\/\/(fonts\.(googleapis|gstatic)\.com|(use|p)\.typekit\.net)/;
const fetchUnwatched = fetch.bind(window);

function bare(address: string): string {
  return address.replace(/[?#].*/, "");
}

function decoded(path: string): string {
  try {
    return decodeURI(path);
  } catch {
    return path;
  }
}

export class Files {
  /** Missing or blocked, in the words that the researcher is given. */
  readonly absent = new Set<string>();
  private readonly root = /^.*?\/files\/[^/]+\//.exec(location.href)?.[0] ?? location.href;
  private readonly host = `${location.protocol}//${location.host}`;
  private readonly judged = new Map<string, Promise<unknown>>();
  private readonly loading = new Set<HTMLImageElement>();
  private styleWasBlocked = false;

  /** A script or stylesheet that is there but did not arrive would change what people see. */
  constructor(private readonly onDropped: (message: string) => void) {
    listen("error", ({ target }) => this.onFailed(target), true);
    listen("securitypolicyviolation", (event) => this.onViolation(event));
    this.watchImages();
    watchPlayers();
    // Backgrounds and `new Audio()` fail without an event that could be heard here.
    new PerformanceObserver((list) => {
      for (const entry of list.getEntries() as PerformanceResourceTiming[]) {
        if (!/(woff2?|[ot]tf|eot)$/.test(bare(entry.name))) {
          this.onReply(entry.name, entry.responseStatus);
        }
      }
    }).observe({ type: "resource" });
  }

  get arePending(): boolean {
    return [...this.loading].some((image) => !image.complete);
  }

  /** Resolves once it is known why each file that has failed so far did. */
  async judgedAll(): Promise<void> {
    await Promise.all(this.judged.values());
  }

  onReply(address: string, status: number): void {
    if (status === 404 && address) this.noteAbsent(address);
  }

  private noteAbsent(address: string): void {
    const isOurs = address.startsWith(`${this.host}/`);
    const path = decoded(tidied(bare(address)).replace(this.host, ""));
    this.absent.add(isOurs ? path : bare(address));
    record(isOurs ? "missing-file" : "blocked", isOurs ? path : bare(address));
  }

  private onViolation({ effectiveDirective, blockedURI }: SecurityPolicyViolationEvent): void {
    this.styleWasBlocked ||= effectiveDirective.startsWith("style-src");
    const isFont = effectiveDirective === "font-src" || WEB_FONTS.test(blockedURI);
    if (!isFont && effectiveDirective !== "form-action") this.noteAbsent(blockedURI);
  }

  /** A preloaded image is in no document, so its error does not reach the window. */
  private watchImages(): void {
    const files = this;
    const own = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
    const onDone = ({ type, target }: Event) => {
      this.loading.delete(target as HTMLImageElement);
      if (type === "error") this.onFailed(target);
    };
    Object.defineProperty(HTMLImageElement.prototype, "src", {
      ...own,
      set(this: HTMLImageElement, address) {
        files.loading.add(this);
        this.addEventListener("error", onDone);
        this.addEventListener("load", onDone);
        own?.set?.call(this, address);
      },
    });
  }

  private onFailed(target: EventTarget | null): void {
    const isStyle = target instanceof HTMLLinkElement && target.relList.contains("stylesheet");
    const address = isStyle ? target.href : target && Reflect.get(target, "src");
    if (typeof address !== "string" || bare(address) === bare(location.href)) return;
    // What is on another host is named by its violation.
    if (!address.startsWith(`${this.host}/`) || this.judged.has(address)) return;
    if (address.startsWith(this.root)) this.judged.set(address, this.judge(target, address));
    else this.noteAbsent(address);
  }

  private async judge(target: EventTarget | null, address: string): Promise<void> {
    const reply = await fetchUnwatched(address, { method: "HEAD" }).catch(() => null);
    if (reply?.status === 404) return this.noteAbsent(address);
    const message = `The file ${decoded(bare(address))} did not load.`;
    if (target instanceof HTMLScriptElement) this.onDropped(message);
    else if (!(target instanceof HTMLLinkElement)) record("error", message);
    // A stylesheet also fails when only something that it imports does, such as a web font.
    else if (!reply?.ok || !(this.styleWasBlocked || hasRules(target))) this.onDropped(message);
  }
}

function hasRules(link: HTMLLinkElement): boolean {
  try {
    return !!link.sheet?.cssRules.length;
  } catch {
    return false;
  }
}
