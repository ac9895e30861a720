// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { Markup } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type ConsentResponse = {
  agreed: boolean;
};

export type ConsentShow = {
  title: string;
  text: string;
  who_may_take_part: string[];
  text_html: Markup;
  who_may_take_part_html: Markup[];
};

export const CONSENT: TrialKind<ConsentShow, ConsentResponse> = {
  name: "consent",
  version: "1.0.0",
  parameters: {
    title: { type: ParameterType.STRING },
    text: { type: ParameterType.STRING },
    who_may_take_part: { type: ParameterType.COMPLEX, array: true },
    text_html: { type: ParameterType.STRING },
    who_may_take_part_html: { type: ParameterType.COMPLEX, array: true },
  },
  data: {
    agreed: { type: ParameterType.BOOL },
  },
};
