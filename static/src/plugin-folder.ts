import type { JsPsych, JsPsychPlugin, PluginInfo } from "jspsych";
import type { Figure } from "./protocol";

/**
 * A jsPsych plugin whose `info.name` is the `kind` of the trials it shows. Its parameters are the
 * trial's `show`, and the data it finishes with are the response. The runner adds `duration_ms`.
 */
export interface PluginClass {
  info: PluginInfo;
  // biome-ignore lint/suspicious/noExplicitAny: each plugin has its own parameters
  new (jsPsych: JsPsych): JsPsychPlugin<any>;
}

/** What `register` takes, and the default export of each `plugins/NAME/index.ts`. */
export interface PluginFolder {
  plugins: PluginClass[];
  figures?: Record<string, (figure: Figure) => Element>;
}
