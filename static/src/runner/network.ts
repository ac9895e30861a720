import type * as wire from "../protocol";
import { _ } from "./language";

interface Calls {
  enter: [wire.EnterRequest, wire.EnterReply];
  save: [wire.SaveRequest, wire.SaveReply];
  next: [wire.NextRequest, wire.NextReply];
  withdraw: [wire.WithdrawRequest, wire.WithdrawReply];
}

// A hotel's sign-in page also answers 200, and must not pass for an acknowledgement.
const REPLY_FIELDS = {
  enter: ["token", "ending"],
  save: ["live"],
  next: ["trials", "ending"],
  withdraw: ["ending"],
};

const TIMEOUT_MS = 20_000;
const SLOWEST_CHARACTERS_PER_MS = 10;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;

/** The server understood and said no, so the same request would fail again. */
export class Refusal extends Error {
  /** It gave a reason, as our server does and a proxy does not. */
  readonly explained: boolean;

  constructor(
    readonly status: number,
    reason?: string,
  ) {
    super(reason ?? _("The server answered {status}.", { status }));
    this.explained = reason !== undefined;
  }
}

/** Tells the server which language to answer in, even if the session is no longer on record. */
function studyHeader(): Record<string, string> {
  return { "Cuewave-Study": document.body.dataset.study ?? "" };
}

/** One attempt. Anything it throws but a `Refusal` is worth another. */
export async function post<Name extends keyof Calls>(
  name: Name,
  request: Calls[Name][0],
  keepalive = name === "withdraw",
): Promise<Calls[Name][1]> {
  const body = JSON.stringify(request);
  const attempt = new AbortController();
  const giveUp = () => attempt.abort();
  const timer = setTimeout(giveUp, TIMEOUT_MS + body.length / SLOWEST_CHARACTERS_PER_MS);
  // A request that was under way when a laptop slept or changed network may never end.
  addEventListener("online", giveUp);
  try {
    const response = await fetch(document.body.dataset[`${name}Url`] ?? "", {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(name !== "save" && studyHeader()) },
      credentials: "omit",
      body,
      keepalive,
      signal: attempt.signal,
    });
    const { status } = response;
    const reply = await response.json().catch(() => null);
    if (status === 200 && REPLY_FIELDS[name].some((field) => field in reply)) return reply;
    const refused = status >= 400 && status < 500 && status !== 408 && status !== 429;
    if (refused) throw new Refusal(status, reply?.error);
    throw new Error(reply?.error ?? `The server answered ${status}.`);
  } finally {
    clearTimeout(timer);
    removeEventListener("online", giveUp);
  }
}

const sleepers = new Set<() => void>();

/** Ends every wait between attempts. */
export function retryNow(): void {
  for (const wake of sleepers) wake();
}

/** The jitter keeps everyone from returning at once to a server that has just restarted. */
function backOff(failures: number): Promise<void> {
  const ms = Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      sleepers.delete(wake);
      resolve();
    };
    const timer = setTimeout(wake, (ms * (1 + Math.random())) / 2);
    sleepers.add(wake);
  });
}

/** Tries until the server accepts or refuses. `request` is asked afresh for each attempt. */
export async function call<Name extends keyof Calls>(
  name: Name,
  request: () => Calls[Name][0],
  stop?: AbortSignal,
): Promise<Calls[Name][1]> {
  for (let failures = 0; ; failures++) {
    if (stop?.aborted) throw new Error(`The call to ${name} is no longer wanted.`);
    try {
      return await post(name, request());
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await backOff(failures);
    }
  }
}

export function retryWhenBack(): void {
  // Deferred, so that a request which the same event has just abandoned is retried too.
  addEventListener("online", () => setTimeout(retryNow));
  document.addEventListener("visibilitychange", retryNow);
}
