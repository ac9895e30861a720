// What the browser and the server say to each other. Every call is a POST of JSON, without cookies,
// to an address that the landing page gives. A refusal is a 4xx with `{ error: string }`.

/**
 * HTML that the server made from a study's text, in `web/prose.py`. It comes as `NAME_html`, beside
 * the text `NAME`, which is what is stored.
 */
export type Markup = string;

export interface Device {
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
}

export interface IssuedTrial {
  /** Its place in the session, and its key in the database. */
  seq: number;
  /** The name of the plugin that shows it. */
  kind: string;
  part: string;
  show: Record<string, unknown>;
  /** How far through the session it is, from 0 to 1. */
  progress: number;
}

/** A last page, or a reason why the link can't be used now, as HTML made by the server. */
export interface Ending {
  name: string;
  html: string;
  can_withdraw: boolean;
  /** They have withdrawn already, so withdrawing again can only delete their data. */
  withdrawn: boolean;
}

/** Identifies the session and this page load. Only the latest page load is live. */
export interface Credentials {
  token: string;
  tab: number;
}

/** `token` is one kept from an earlier load of this same link. */
export interface EnterRequest {
  device: Device;
  token: string | null;
  /** A random key that this browser keeps for the study. */
  browser: string;
}
export type EnterReply = Credentials | { ending: Ending };

export interface QueuedResponse {
  seq: number;
  /** The page load that produced it. */
  tab: number;
  /** Set on the rows that an open-ended trial sends while it runs, counting from 0. */
  entry?: number;
  /** How long ago it was given, so that the server can date it without trusting our clock. */
  age_ms: number;
  data: Record<string, unknown>;
}

export interface QueuedEvent {
  tab: number;
  /** Counts from 0 in each page load, so that an event sent twice is stored once. */
  number: number;
  /** Such as blur, focus, hidden, visible, fullscreen-enter, fullscreen-exit, offline, error. */
  kind: string;
  seq: number | null;
  age_ms: number;
  detail: string;
}

/** At most 250 responses, 250 events and 1 MB. A 200 acknowledges all of them. */
export interface SaveRequest extends Credentials {
  responses: QueuedResponse[];
  events: QueuedEvent[];
}
export interface SaveReply {
  /** False when this page should stop, and ask `next` why. */
  live: boolean;
}

/** Ask only when the queue is empty. The trials are those of the step still unanswered. */
export type NextRequest = Credentials;
export type NextReply = { trials: IssuedTrial[]; consented: boolean } | { ending: Ending };

export interface WithdrawRequest extends Credentials {
  delete_data: boolean;
  reason: string;
}
export interface WithdrawReply {
  ending: Ending;
}

/** A picture inside a page. `name` picks a drawing that some plugin folder exports. */
export interface Figure {
  name: string;
  [parameter: string]: unknown;
}

export interface FormField {
  name: string;
  label_html: Markup;
  /** The answer is an option's index, a list of indexes, a number, or a string; null if left out. */
  type: "choice" | "scale" | "checkboxes" | "number" | "line" | "text";
  options: string[];
  required: boolean;
  minimum: number | null;
  maximum: number | null;
  max_length: number;
}

/** The parameters and response of the plugins that any part can use. All add `duration_ms`. */
export interface CommonTrials {
  pages: {
    show: { pages: { title: string; text_html: Markup; figure: Figure | null }[]; button: string };
    response: object;
  };
  pause: { show: { title: string; text_html: Markup; seconds: number }; response: object };
  consent: {
    show: { title: string; text_html: Markup; who_may_take_part_html: Markup[] };
    response: { agreed: boolean };
  };
  mood: { show: { prompt: string }; response: { value: number } };
  questionnaire: {
    /** Items are in the order to display, and so are the answers: indexes into `options`. */
    show: { title: string; text_html: Markup; options: string[]; items_html: Markup[] };
    response: { answers: number[] };
  };
  form: {
    show: { title: string; text_html: Markup; fields: FormField[]; button: string };
    response: { answers: Record<string, number | number[] | string | null> };
  };
}
