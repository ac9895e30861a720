// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { Markup, Response } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type PauseShow = {
  title: string;
  text: string;
  seconds: number;
  text_html: Markup;
};

export const PAUSE: TrialKind<PauseShow, Response> = {
  name: "pause",
  version: "1.0.0",
  parameters: {
    title: { type: ParameterType.STRING },
    text: { type: ParameterType.STRING },
    seconds: { type: ParameterType.INT, default: 0 },
    text_html: { type: ParameterType.STRING },
  },
  data: {},
};
