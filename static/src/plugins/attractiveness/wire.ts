// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { Figure, Reward } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type RatingResponse = {
  value: number;
};

export type RatingShow = {
  prompt: string;
  figure: Figure | null;
  /** The thing to rate is a figure or a reward. */
  reward: Reward | null;
  /** Rewards to show at the two ends of the scale, if any. */
  anchors: Reward[];
};

export const ATTRACTIVENESS: TrialKind<RatingShow, RatingResponse> = {
  name: "attractiveness",
  version: "1.0.0",
  parameters: {
    prompt: { type: ParameterType.STRING },
    figure: { type: ParameterType.OBJECT, default: null },
    reward: { type: ParameterType.OBJECT, default: null },
    anchors: { type: ParameterType.COMPLEX, array: true, default: [] },
  },
  data: {
    value: { type: ParameterType.INT },
  },
};
