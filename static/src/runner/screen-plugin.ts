import type { PluginInfo } from "jspsych";
import type { PluginClass } from "../plugin-folder";

/** A plugin's `info`, which also tells the compiler what the trial shows and returns. */
export interface TrialKind<Show, Response> extends PluginInfo {
  /** Never set. */
  types?: { show: Show; response: Response };
}

/** Makes a jsPsych plugin of a function that draws a screen. Only the first `finish` counts. */
export function screenPlugin<Show, Response extends object>(
  info: TrialKind<Show, Response>,
  draw: (show: Show, finish: (response: Response) => void, display: HTMLElement) => void,
): PluginClass {
  return class {
    static info = info;

    trial(display: HTMLElement, show: unknown, onLoad?: () => void): Promise<object> {
      return new Promise((finish) => {
        draw(show as Show, finish, display);
        onLoad?.();
      });
    }
  };
}
