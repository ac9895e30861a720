// Plays a part's first screens inside its form in Setup, with the runner's own plugins. It has no
// session, so nothing is saved.
import "./runner";
import type { IssuedTrial } from "../protocol";
import { forgetHalfFilled } from "../runner/half-filled";
import { plugins } from "../runner/registry";
import { runTimeline, type TrialSource } from "../runner/timeline";

const trials: IssuedTrial[] = JSON.parse(document.querySelector("#trials")?.textContent ?? "[]");
const nothing = () => {};

// A screen takes the focus as it appears, which would pull it out of the field being typed in.
for (const method of ["focus", "scrollIntoView"] as const) {
  const original: (...given: never[]) => void = HTMLElement.prototype[method];
  HTMLElement.prototype[method] = function (this: HTMLElement, ...given: unknown[]) {
    if (document.hasFocus()) original.apply(this, given as never[]);
  };
}

async function play(stage: HTMLElement): Promise<void> {
  const left = [...trials];
  const source: TrialSource = {
    log: { record: nothing, recordError: nothing, frameFocus: nothing },
    resumes: false,
    next: async () => left.shift() ?? null,
    onStart: nothing,
    onEntry: nothing,
    onOffer: async () => {},
    onAnswer: nothing,
    onResponse: nothing,
  };
  forgetHalfFilled();
  await runTimeline(stage, plugins, source, new AbortController().signal);
  if (trials.length) await play(stage);
}

addEventListener("load", () => {
  const stage = document.querySelector<HTMLElement>("#stage");
  document.body.classList.add("running");
  if (stage) void play(stage);
});
