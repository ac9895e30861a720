// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

// What the browser and the server say to each other. Every call is a POST of JSON, without cookies,
// to an address that the landing page gives. A refusal is a 4xx with `{ error: string }`.

import { ParameterType } from "jspsych";

export type EnterReply = Credentials | EndingReply;
export type NextRequest = Credentials;
export type NextReply = Step | EndingReply;
export type WithdrawReply = EndingReply;

/** HTML that the server made from a study's text. It comes as `NAME_html`, beside `NAME`. */
export type Markup = string;

export type Device = {
  screen_width: number;
  screen_height: number;
  window_width: number;
  window_height: number;
  pixel_ratio: number;
  /** There is no mouse or trackpad. */
  touch_only: boolean;
  time_zone: string;
  framed: boolean;
  storage: boolean;
};

export type EnterRequest = {
  device: Device;
  /** How many fingers its screen can follow. It is not stored. */
  touch_points: number;
  /** One kept from an earlier load of this same link. */
  token?: string | null;
  /** A random key that this browser keeps for the study. */
  browser?: string | null;
};

/** Identifies the session and this page load. Only the latest page load is live. */
export type Credentials = {
  token: string;
  tab: number;
};

/** A last page, or a reason why the link can't be used now. */
export type Ending = {
  name: string;
  html: string;
  can_withdraw: boolean;
  /** They have withdrawn already, so withdrawing again can only delete their data. */
  withdrawn: boolean;
};

export type EndingReply = {
  ending: Ending;
};

export type IssuedTrial = {
  /** Its place in the session, and its key in the database. */
  seq: number;
  kind: string;
  part: string;
  show: {
    [k: string]: unknown;
  };
  /** How far through the session it is, from 0 to 1. */
  progress: number;
};

export type Help = {
  alert: string;
  text: string;
  text_html: Markup;
};

/** The trials still unanswered. The browser asks for them only when its queue is empty. */
export type Step = {
  trials: IssuedTrial[];
  consented: boolean;
  /** That of the alerts which the session has raised. It comes before the trials. */
  help: Help[];
};

export type QueuedResponse = {
  seq: number;
  /** The page load that produced it. */
  tab: number;
  /** Set on the rows that an open-ended trial sends while it runs, counting from 0. */
  entry?: number | null;
  /** An entry that is refused when the session is nearly full, to leave room for the others. */
  optional?: boolean | null;
  /** How long ago it was given, so that the server can date it without the browser's clock. */
  age_ms: number;
  data: {
    [k: string]: unknown;
  };
};

export type QueuedEvent = {
  tab: number;
  /** Counts from 0 in each page load, so that an event sent twice is stored once. */
  number: number;
  kind: string;
  seq?: number | null;
  age_ms: number;
  detail: string;
};

/** A 200 acknowledges all of it. */
export type SaveRequest = {
  token: string;
  tab: number;
  /** @maxItems 250 */
  responses: QueuedResponse[];
  /** @maxItems 250 */
  events: QueuedEvent[];
};

export type SaveReply = {
  /** False when this page should stop, and ask `next` why. */
  live: boolean;
};

export type WithdrawRequest = {
  token: string;
  tab: number;
  delete_data: boolean;
  reason: string;
};

export type ChoiceResponse = {
  /** 0 for the amount today, 1 for the later one. */
  choice: number;
  rt_ms: number;
};

/** A picture. `name` picks one that a plugin folder draws, and the rest are its parameters. */
export type Figure = {
  name: string;
  [k: string]: unknown;
};

/** It is added to a page on its way out, and not stored with it. */
export type HelpOnChoice = {
  alert: string;
  text: string;
  /** Its place on the page, from 0. */
  question: number;
  /** The indexes of those that call for it. */
  options: number[];
  text_html: Markup;
};

/** What the browser reports for one trial. */
export type Response = Record<string, never>;

/** An amount and its wait, as numbers and as shown: "€28", "in 120 days". */
export type Reward = {
  amount: number;
  delay_days: number;
  money: string;
  when: string;
};

export type TimedResponse = {
  /** From the frame that opened the response window to the first fresh press within it. */
  rt_ms: number | null;
  /** How long each phase was on screen, leaving out any that was cut off. */
  phases_ms: {
    [k: string]: number;
  };
  /** Every fresh press of the trial, the response included. Auto-repeats don't count. */
  presses: number;
  early_presses: number;
  /** The key was already down when the window opened. */
  held: boolean;
  /** The page was visible and had the keyboard for the whole window. */
  focused: boolean;
  longest_frame_ms: number;
};

export const CHOICE_DATA = {
  choice: { type: ParameterType.INT },
  rt_ms: { type: ParameterType.FLOAT },
} as const;

export const TIMED_DATA = {
  rt_ms: { type: ParameterType.FLOAT },
  phases_ms: { type: ParameterType.OBJECT },
  presses: { type: ParameterType.INT },
  early_presses: { type: ParameterType.INT },
  held: { type: ParameterType.BOOL },
  focused: { type: ParameterType.BOOL },
  longest_frame_ms: { type: ParameterType.FLOAT },
} as const;
