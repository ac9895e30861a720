// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { TrialKind } from "../../runner/screen-plugin";

export type MoodResponse = {
  value: number;
};

export type MoodShow = {
  prompt: string;
};

export const MOOD: TrialKind<MoodShow, MoodResponse> = {
  name: "mood",
  version: "1.0.0",
  parameters: {
    prompt: { type: ParameterType.STRING },
  },
  data: {
    value: { type: ParameterType.FLOAT },
  },
};
