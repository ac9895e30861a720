// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { HelpOnChoice, Markup } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

/** It tests one `measure`, `answer`, `level` or `group`, or joins others with `all` or `any`. */
export type Condition = {
  /** `PART.MEASURE`, or `*.MEASURE` for the sum over the session's parts that have it. */
  measure?: string | null;
  /** `PART.QUESTION` for a form, or `PART.NUMBER` for an item of a questionnaire. */
  answer?: string | null;
  /** A factor of `[counterbalance]`, whose levels go in `is`. */
  level?: string | null;
  /** Holds for people in this group, or in one of these. */
  group?: string[] | null;
  /** Holds for this value or one of these. An option goes by its number or its wording. */
  is?: (number | string)[] | null;
  /** Holds when the value is greater than this. */
  above?: number | null;
  /** Holds when the value is less than this. */
  below?: number | null;
  /** Holds when the value is this or greater. */
  at_least?: number | null;
  /** Holds when the value is this or less. */
  at_most?: number | null;
  /** The wave whose measure or answer is read. Unless set, the latest so far that has the part. */
  day?: number | null;
  /** Holds when every one of these does. */
  all?: Condition[] | null;
  /** Holds when at least one of these does. */
  any?: Condition[] | null;
};

export type FormField = {
  name: string;
  label: string;
  type: "choice" | "scale" | "checkboxes" | "number" | "line" | "text";
  options: string[];
  required: boolean | "ask-again";
  minimum: number | null;
  maximum: number | null;
  max_length: number;
  /** It is shown only while this holds of the answers above it. */
  when?: Condition | null;
  label_html: Markup;
};

export type FormResponse = {
  /** The page pointed out the unanswered questions, and the person went on. */
  asked_again: boolean;
  /** By field: an option's index, a list of indexes, a number or text, unless it was left out. */
  answers: {
    [k: string]: number | number[] | string | null;
  };
};

export type FormShow = {
  title: string;
  text: string;
  fields: FormField[];
  help: HelpOnChoice[];
  button: string;
  text_html: Markup;
};

export const FORM: TrialKind<FormShow, FormResponse> = {
  name: "form",
  version: "1.0.0",
  parameters: {
    title: { type: ParameterType.STRING },
    text: { type: ParameterType.STRING },
    fields: { type: ParameterType.COMPLEX, array: true },
    help: { type: ParameterType.COMPLEX, array: true, default: [] },
    button: { type: ParameterType.STRING, default: "Continue" },
    text_html: { type: ParameterType.STRING },
  },
  data: {
    asked_again: { type: ParameterType.BOOL, default: false },
    answers: { type: ParameterType.OBJECT },
  },
};
