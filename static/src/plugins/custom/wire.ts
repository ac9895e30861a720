// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { TrialKind } from "../../runner/screen-plugin";

export type CustomResponse = {
  ending: "finished" | "aborted" | "passed-over";
  /** Which start of the experiment this was, within its page load. */
  start: number;
  rows: number;
  /** JSON that only the script reads. */
  kept: string;
  message: string;
};

export type CustomShow = {
  /** Of the experiment's page, under the address of study files. */
  address: string;
  told: Told;
  devices: ("microphone" | "camera")[];
};

/** Given to the frame as its name, which a script can read before anything else has loaded. */
export type Told = {
  subject: string;
  wave: number;
  day: number;
  part: string;
  cell: {
    [k: string]: string;
  };
  group?: string | null;
  seed: number;
  lastingSeed: number;
  kept: string;
};

export const CUSTOM: TrialKind<CustomShow, CustomResponse> = {
  name: "custom",
  version: "1.0.0",
  parameters: {
    address: { type: ParameterType.STRING },
    told: { type: ParameterType.OBJECT },
    devices: { type: ParameterType.COMPLEX, array: true, default: [] },
  },
  data: {
    ending: { type: ParameterType.STRING },
    start: { type: ParameterType.INT },
    rows: { type: ParameterType.INT },
    kept: { type: ParameterType.STRING },
    message: { type: ParameterType.STRING },
  },
};
