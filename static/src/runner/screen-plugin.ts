import type { PluginInfo } from "jspsych";
import type { PluginClass } from "../plugin-folder";
import type { CommonTrials } from "../protocol";

type Draw<Kind extends keyof CommonTrials> = (
  show: CommonTrials[Kind]["show"],
  finish: (response: CommonTrials[Kind]["response"]) => void,
  display: HTMLElement,
) => void;

/** Makes a jsPsych plugin of a function that draws a screen. Only the first `finish` counts. */
export function screenPlugin<Kind extends keyof CommonTrials>(
  info: PluginInfo & { name: Kind },
  draw: Draw<Kind>,
): PluginClass {
  return class {
    static info = info;

    trial(display: HTMLElement, show: unknown, onLoad?: () => void): Promise<object> {
      return new Promise((finish) => {
        draw(show as CommonTrials[Kind]["show"], finish, display);
        onLoad?.();
      });
    }
  };
}
