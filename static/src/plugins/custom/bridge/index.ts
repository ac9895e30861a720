// Attaches cuewave to the experiment in this frame, and makes the `cuewave` that its script sees.
import { LONGEST_KEPT } from "../messages";
import { Activity } from "./activity";
import { asJson } from "./as-json";
import { Ending, waitFor } from "./ending";
import { Hooks } from "./hooks";
import { Page } from "./page";
import { Pausing } from "./pausing";
import { Rows } from "./rows";
import type { JsPsych } from "./run";
import { tell } from "./runner";
import { readTold } from "./told";

function refuse(): never {
  throw new Error("cuewave.js works only inside a study. Open the study's pilot link.");
}

export function makeBridge() {
  const told = readTold();
  // The folder's pages also open in tabs of their own, and in frames within the experiment.
  if (!told) return Object.freeze({ keep: refuse, run: refuse });
  const rows = new Rows();
  const page = new Page(() => rows.sendAll());
  const pausing = new Pausing();
  const activity = new Activity((address, status) => page.files.onReply(address, status));
  const ending = new Ending(activity, page, pausing, rows);
  const hooks = new Hooks({ activity, ending, page, pausing, rows });
  let keptText = told.kept;

  /** Remembers values for this person's later experiments, once this one has ended. */
  function keep(values: object): void {
    if (typeof values !== "object" || Array.isArray(values)) {
      throw new TypeError("cuewave.keep takes an object, such as { level: 3 }.");
    }
    const earlier = JSON.parse(keptText);
    const text = asJson({ ...earlier, ...values }, (why) => {
      throw new TypeError(`cuewave.keep can't keep a value: ${why}.`);
    });
    if (text.length > LONGEST_KEPT) {
      throw new RangeError(`cuewave.keep holds at most ${LONGEST_KEPT} characters of JSON.`);
    }
    keptText = text;
    tell({ type: "keep", names: Object.keys(values ?? {}), text });
  }

  /** As `jsPsych.run(timeline)`, but the script shows no last page of its own. */
  async function run(jsPsych: JsPsych, timeline: unknown): Promise<void> {
    if (typeof jsPsych?.getInitSettings !== "function" || !Array.isArray(timeline)) {
      throw new TypeError("Call cuewave.run(jsPsych, timeline), with jsPsych 7 or 8 and a list.");
    }
    if (ending.handedOver)
      throw new Error("Call cuewave.run only once. Join the timelines into one.");
    ending.handedOver = true;
    hooks.adopt(jsPsych);
    // Begun after the page has loaded, which the part must not take for the end of an earlier one.
    await waitFor(page.loaded());
    await jsPsych.run(timeline);
  }

  const { subject, wave, day, part, cell, seed, lastingSeed } = told;
  const facts = { subject, wave, day, part, cell, seed, lastingSeed, kept: JSON.parse(told.kept) };
  return Object.freeze({ ...facts, group: told.group ?? null, keep, run });
}
