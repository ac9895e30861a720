import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { type RunningTrial, setCurrentTrial } from "../src/runner/current-trial";
import { withSleep } from "../src/timing/frames";
import { SpaceBar } from "../src/timing/space-bar";
import { runTimedTrial } from "../src/timing/timed-trial";
import { openPage, pass } from "./page";

const PHASES = [
  ["cue", 1010],
  ["window", 1300],
  ["outcome", 1210],
] as const;

/** A screen that draws only when told to, and a keyboard on its clock. */
function setUp(context: TestContext, hertz = 60) {
  const { window } = openPage(context);
  const waiting = new Map<number, FrameRequestCallback>();
  let requests = 0;
  let now = 0;
  globalThis.requestAnimationFrame = (callback) => waiting.set(++requests, callback) && requests;
  globalThis.cancelAnimationFrame = (request) => void waiting.delete(request);

  function frame(gapMs = 1000 / hertz): void {
    now += gapMs;
    const due = [...waiting.values()];
    waiting.clear();
    for (const callback of due) callback(now);
  }

  function key(type: "keydown" | "keyup", afterMs = 0, repeat = false): void {
    const event = Object.assign(new Event(type), { code: "Space", repeat });
    window.dispatchEvent(Object.defineProperty(event, "timeStamp", { value: now + afterMs }));
  }

  function begin(endsOnPress = false) {
    const over = new AbortController();
    const happened: string[] = [];
    const stage = { dataset: {} } as HTMLElement;
    const saveAnswer = () => happened.push("saved");
    setCurrentTrial({ signal: over.signal, resumed: false, saveAnswer } as unknown as RunningTrial);
    const ended = runTimedTrial({
      stage,
      phases: PHASES,
      responseWindow: "window",
      endsOnPress,
      onPhase: (phase) => happened.push(phase),
      onRest() {},
    });
    function until(phase?: string): void {
      do frame();
      while (stage.dataset.phase !== phase);
    }
    async function finish() {
      until(undefined);
      await pass();
      over.abort();
      return ended;
    }
    return { happened, until, finish };
  }
  return { frame, key, begin, window };
}

for (const hertz of [30, 60, 144]) {
  test(`at ${hertz} Hz each phase ends on the frame nearest its time`, async (t) => {
    const { phases_ms } = await setUp(t, hertz).begin().finish();
    let [shown, nominal] = [0, 0];
    for (const [name, ms] of PHASES) {
      shown += phases_ms[name] ?? Number.NaN;
      nominal += ms;
      assert.ok(Math.abs(shown - nominal) <= 500 / hertz + 0.15, `${name} ended at ${shown}`);
    }
  });
}

test("the answer is saved before its outcome is drawn", async (t) => {
  const trial = setUp(t).begin();
  await trial.finish();
  assert.deepEqual(trial.happened, ["cue", "window", "saved", "outcome"]);
});

test("a response is timed from the window's frame to the key's own time stamp", async (t) => {
  const { key, begin } = setUp(t);
  const trial = begin(true);
  trial.until("cue");
  key("keydown");
  key("keyup");
  trial.until("window");
  key("keydown", 412.3);
  key("keyup", 500);
  const { rt_ms, presses, early_presses, held, phases_ms } = await trial.finish();
  assert.deepEqual([rt_ms, presses, early_presses, held], [412.3, 2, 1, false]);
  assert.equal(phases_ms.window, 416.7);
});

test("a key that is held into the window, and its repeats, are no response", async (t) => {
  const { key, begin } = setUp(t);
  const trial = begin();
  trial.until("cue");
  key("keydown");
  trial.until("window");
  key("keydown", 30, true);
  key("keyup", 60);
  const { rt_ms, held } = await trial.finish();
  assert.deepEqual([rt_ms, held], [null, true]);
});

test("a stall lengthens its own phase, and takes nothing from the next", async (t) => {
  const { frame, begin } = setUp(t);
  const trial = begin();
  trial.until("cue");
  frame(1500);
  const { phases_ms, longest_frame_ms } = await trial.finish();
  assert.deepEqual([phases_ms.cue, phases_ms.window, longest_frame_ms], [1500, 1300, 1500]);
});

test("losing the keyboard in the window marks the trial, and before it does not", async (t) => {
  const { begin, window } = setUp(t);
  for (const phase of ["cue", "window"]) {
    const trial = begin();
    trial.until(phase);
    window.dispatchEvent(new Event("blur"));
    assert.equal((await trial.finish()).focused, phase === "cue");
  }
});

test("the press that ends a pause is no response, and was not held before it was made", (t) => {
  const { key } = setUp(t);
  const spaceBar = new SpaceBar(new AbortController().signal);
  spaceBar.onPress = () => {};
  key("keydown", 5000);
  assert.deepEqual(spaceBar.pressesBetween(0, Infinity), []);
  assert.deepEqual([spaceBar.wasHeldAt(1000), spaceBar.wasHeldAt(5001)], [false, true]);
});

test("time asleep counts, and a small difference between the clocks does not", () => {
  assert.deepEqual([withSleep(16, 60_000), withSleep(16, 900)], [60_000, 16]);
});
