// What passes between the runner's page and a researcher's experiment in its frame.

import type { Request } from "./requests";

export type { Told } from "./wire";

/** How the part would end if the experiment stopped now. */
export interface Verdict {
  ending: "finished" | "aborted" | "error";
  message: string;
  /** The script said so, or its timeline is over, or no trial follows the one on screen. */
  because: "declared" | "timeline" | "last-trial";
}

export type Screen =
  /** The experiment is going on. */
  | { kind: "busy" }
  /** It is going on, but shows a completion code or link of its own. */
  | { kind: "code" }
  /** It seems to be over, but only the person can tell. */
  | { kind: "unsure" }
  /** It is over, and its last page takes this long to read. */
  | { kind: "last"; readMs: number };

export type Finding = "error" | "missing-file" | "blocked";

export type FromFrame =
  /** A page of the experiment has begun to load. It `mayTurn` if it names another. */
  | { type: "hello"; address: string; mayTurn: boolean }
  | { type: "pong"; id: number }
  /** `text` is JSON. A row that has changed comes again with the same `row`. */
  | { type: "row"; row: number; text: string }
  /** JSON of all that this page keeps, and which of those it has just set. */
  | { type: "keep"; names: string[]; text: string }
  | { type: "ask"; id: string; request: Request }
  | { type: "focus"; gained: boolean }
  | { type: "finding"; kind: Finding; detail: string }
  /** The experiment can't go on. */
  | { type: "failure"; message: string }
  /** Null while trials remain. */
  | { type: "verdict"; verdict: Verdict | null }
  | { type: "screen"; screen: Screen };

export type ToFrame =
  /** Whether one of the runner's dialogs is open over the experiment. */
  | { type: "dialog"; covered: boolean }
  | { type: "ping"; id: number }
  /** The page tried to go to another host, and was kept from it. */
  | { type: "held-back" }
  | { type: "answer"; id: string; reply?: unknown; error?: string };

export const LONGEST_KEPT = 10_000;
