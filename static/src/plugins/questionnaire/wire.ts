// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { HelpOnChoice, Markup } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type QuestionnaireResponse = {
  /** The page pointed out the unanswered questions, and the person went on. */
  asked_again: boolean;
  /**
   * For each item as displayed, an index into `options`, unless it was skipped.
   *
   * @maxItems 201
   */
  answers: (number | null)[];
};

export type QuestionnaireShow = {
  title: string;
  text: string;
  options: string[];
  items: string[];
  /** For each item. Unless set, all are. */
  required: (boolean | "ask-again")[];
  help: HelpOnChoice[];
  text_html: Markup;
  items_html: Markup[];
};

export const QUESTIONNAIRE: TrialKind<QuestionnaireShow, QuestionnaireResponse> = {
  name: "questionnaire",
  version: "1.0.0",
  parameters: {
    title: { type: ParameterType.STRING },
    text: { type: ParameterType.STRING },
    options: { type: ParameterType.COMPLEX, array: true },
    items: { type: ParameterType.COMPLEX, array: true },
    required: { type: ParameterType.COMPLEX, array: true, default: [] },
    help: { type: ParameterType.COMPLEX, array: true, default: [] },
    text_html: { type: ParameterType.STRING },
    items_html: { type: ParameterType.COMPLEX, array: true },
  },
  data: {
    asked_again: { type: ParameterType.BOOL, default: false },
    answers: { type: ParameterType.COMPLEX, array: true },
  },
};
