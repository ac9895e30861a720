// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import { CHOICE_DATA, type ChoiceResponse, type Reward } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type ChoiceShow = {
  /** The reward today, then the later one. */
  options: Reward[];
};

export const MONEY_CHOICE: TrialKind<ChoiceShow, ChoiceResponse> = {
  name: "money-choice",
  version: "1.0.0",
  parameters: {
    options: { type: ParameterType.COMPLEX, array: true },
  },
  data: CHOICE_DATA,
};
