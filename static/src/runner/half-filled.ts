// A phone may discard a page while it is locked, or behind another app. What has been filled in is
// kept with the tab, so that it outlasts that and a reload, but is not left on a shared device.
import { currentTrial } from "./current-trial";

interface HalfFilled {
  token: string;
  seq: number;
  values: (string | boolean)[];
  /** Spent on it up to the last change. Without this, a rule would take them to have rushed. */
  ms: number;
}

const KEY = "cuewave:half-filled";
let token = "";
let earlierMs = 0;
/** Spares timed trials a call to storage. */
let mayHoldOne = true;

function read(): HalfFilled | null {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? "null");
  } catch {
    return null;
  }
}

function write(page: HalfFilled | null): void {
  try {
    if (page) sessionStorage.setItem(KEY, JSON.stringify(page));
    else sessionStorage.removeItem(KEY);
  } catch {
    // Storage is blocked or full, so they would have to fill the page in again.
  }
}

export function keepHalfFilledFor(sessionToken: string): void {
  token = sessionToken;
}

export function forgetHalfFilled(): void {
  if (mayHoldOne) write(null);
  mayHoldOne = false;
}

/** Puts back what was filled in before. Call it once the form is shown, and listens for changes. */
export function keepHalfFilled(form: HTMLFormElement): void {
  const { seq } = currentTrial();
  const controls = [...form.querySelectorAll<HTMLInputElement>("input, textarea")];
  const isTicked = ({ type }: HTMLInputElement) => type === "radio" || type === "checkbox";
  const [kept, shownAt] = [read(), Date.now()];
  const isOurs = kept?.token === token && kept.seq === seq;
  mayHoldOne = true;
  earlierMs = isOurs ? kept.ms : 0;
  if (isOurs) {
    for (const [i, control] of controls.entries()) {
      Object.assign(control, { [isTicked(control) ? "checked" : "value"]: kept.values[i] ?? "" });
    }
    for (const type of ["input", "change"]) form.dispatchEvent(new Event(type));
  }
  function keep(): void {
    const values = controls.map((each) => (isTicked(each) ? each.checked : each.value));
    write({ token, seq, values, ms: earlierMs + Math.max(Date.now() - shownAt, 0) });
  }
  for (const type of ["input", "change"]) form.addEventListener(type, keep);
}

/** For a trial that is over. Gives the time that it had been shown for before it was put back. */
export function takeEarlierMs(): number {
  const ms = earlierMs;
  earlierMs = 0;
  return ms;
}
