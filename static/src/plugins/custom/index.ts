import "./custom.css";
import type { PluginFolder } from "../../plugin-folder";
import { currentTrial } from "../../runner/current-trial";
import { html } from "../../runner/dom";
import { avoidZoomOnFocus } from "../../runner/touch";
import { makeFrame } from "./frame";
import { Hosting } from "./hosting";
import { CUSTOM, type CustomResponse, type CustomShow } from "./wire";

/** Runs a researcher's experiment in a frame, and queues its rows. */
class Custom {
  static info = CUSTOM;

  async trial(display: HTMLElement, parameters: unknown): Promise<CustomResponse> {
    const show = parameters as CustomShow;
    const trial = currentTrial();
    const secret = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const frame = await makeFrame(show, JSON.stringify({ ...show.told, secret }), trial.signal);
    trial.signal.throwIfAborted();
    avoidZoomOnFocus(trial.signal);
    const hosting = new Hosting(frame, secret, show, trial);
    display.append(html("div", { class: "custom fill" }, frame));
    frame.focus();
    return hosting.ended;
  }
}

export default { plugins: [Custom] } satisfies PluginFolder;
