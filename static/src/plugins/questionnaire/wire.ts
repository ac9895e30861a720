// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { Markup } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type QuestionnaireResponse = {
  /**
   * For each item as displayed, an index into `options`.
   *
   * @maxItems 201
   */
  answers: number[];
};

export type QuestionnaireShow = {
  title: string;
  text: string;
  options: string[];
  items: string[];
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
    text_html: { type: ParameterType.STRING },
    items_html: { type: ParameterType.COMPLEX, array: true },
  },
  data: {
    answers: { type: ParameterType.COMPLEX, array: true },
  },
};
