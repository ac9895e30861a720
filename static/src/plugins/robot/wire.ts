// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import { TIMED_DATA, type TimedResponse } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type LineupFigure = {
  name: "robot-lineup";
  symbols: string[];
};

export type RobotShow = {
  /** On the robot's chest: a set and a letter, as in "abstract01-A", "set4-X" or "practice-D". */
  symbol: string;
  light: "blue" | "red" | "yellow" | "neutral";
  /** Adds a star or a warning triangle to the light. */
  domain: ("win" | "lose") | null;
  go_points: number;
  nogo_points: number;
  timing: Timing;
  caption: string | null;
  /** The scanner starts empty, with no earlier robot to ride away. */
  first: boolean;
};

export type SceneFigure = {
  name: "robot-scene";
  light: ("blue" | "red" | "yellow" | "neutral") | null;
  domain: ("win" | "lose") | null;
  symbol: string | null;
  points: number | null;
};

/** The length of each phase, in ms. A press ends the window early. */
export type Timing = {
  belt: number;
  still: number;
  fade: number;
  window: number;
  feedback: number;
};

export const ROBOT: TrialKind<RobotShow, TimedResponse> = {
  name: "robot",
  version: "1.0.0",
  parameters: {
    symbol: { type: ParameterType.STRING },
    light: { type: ParameterType.STRING },
    domain: { type: ParameterType.STRING, default: null },
    go_points: { type: ParameterType.INT },
    nogo_points: { type: ParameterType.INT },
    timing: { type: ParameterType.OBJECT },
    caption: { type: ParameterType.STRING, default: null },
    first: { type: ParameterType.BOOL, default: false },
  },
  data: TIMED_DATA,
};
