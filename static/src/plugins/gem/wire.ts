// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import { CHOICE_DATA, type ChoiceResponse, TIMED_DATA, type TimedResponse } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type GemFigure = {
  name: "gem" | "gem-actions";
  gem: string;
};

export type GemReward = {
  amount: number;
  delay_days: number;
  money: string;
  when: string;
  edge: "orange" | "blue";
};

export type GemShow = {
  reward: "immediate" | "delayed";
  edge: "orange" | "blue";
  money: string;
  /** The far chest's label, such as "in 120 days". */
  later: string;
  gem: string;
  /** The response that opens the chest. On a sham trial it is the wrong one. */
  rewarded: "go" | "no-go";
  fixation_ms: number;
  cue_ms: number;
  feedback_ms: number;
  practice: boolean;
};

export type QueryShow = {
  gem: string;
  edge: "orange" | "blue";
  options: GemReward[];
  /** The index of the right option, which is shown afterwards as a reminder. */
  answer: number;
};

export type TargetShow = {
  target_ms: number;
  /** The time to press, from when the target disappears. */
  window_ms: number;
};

export type TimelineFigure = {
  reward: "immediate" | "delayed";
  edge: "orange" | "blue";
  money: string;
  /** The far chest's label, such as "in 120 days". */
  later: string;
  name: "gem-timeline";
  won: boolean;
  gem?: string | null;
};

export const GEM: TrialKind<GemShow, TimedResponse> = {
  name: "gem",
  version: "1.0.0",
  parameters: {
    reward: { type: ParameterType.STRING },
    edge: { type: ParameterType.STRING },
    money: { type: ParameterType.STRING },
    later: { type: ParameterType.STRING },
    gem: { type: ParameterType.STRING },
    rewarded: { type: ParameterType.STRING },
    fixation_ms: { type: ParameterType.INT },
    cue_ms: { type: ParameterType.INT },
    feedback_ms: { type: ParameterType.INT },
    practice: { type: ParameterType.BOOL, default: false },
  },
  data: TIMED_DATA,
};

export const GEM_QUERY: TrialKind<QueryShow, ChoiceResponse> = {
  name: "gem-query",
  version: "1.0.0",
  parameters: {
    gem: { type: ParameterType.STRING },
    edge: { type: ParameterType.STRING },
    options: { type: ParameterType.COMPLEX, array: true },
    answer: { type: ParameterType.INT },
  },
  data: CHOICE_DATA,
};

export const GEM_TARGET: TrialKind<TargetShow, TimedResponse> = {
  name: "gem-target",
  version: "1.0.0",
  parameters: {
    target_ms: { type: ParameterType.INT },
    window_ms: { type: ParameterType.INT },
  },
  data: TIMED_DATA,
};
