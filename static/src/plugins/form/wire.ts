// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { Markup } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type FormField = {
  name: string;
  label: string;
  type: "choice" | "scale" | "checkboxes" | "number" | "line" | "text";
  options: string[];
  required: boolean | "ask-again";
  minimum: number | null;
  maximum: number | null;
  max_length: number;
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
    button: { type: ParameterType.STRING, default: "Continue" },
    text_html: { type: ParameterType.STRING },
  },
  data: {
    asked_again: { type: ParameterType.BOOL, default: false },
    answers: { type: ParameterType.OBJECT },
  },
};
