// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit.

import { ParameterType } from "jspsych";
import type { Figure, Markup, Response } from "../../protocol";
import type { TrialKind } from "../../runner/screen-plugin";

export type Page = {
  title: string;
  text: string;
  figure: Figure | null;
  text_html: Markup;
};

export type PagesShow = {
  pages: Page[];
  /** The label of the last page's button. */
  button: string;
};

export const PAGES: TrialKind<PagesShow, Response> = {
  name: "pages",
  version: "1.0.0",
  parameters: {
    pages: { type: ParameterType.COMPLEX, array: true },
    button: { type: ParameterType.STRING, default: "Continue" },
  },
  data: {},
};
