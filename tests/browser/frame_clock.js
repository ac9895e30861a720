// A 60 Hz screen that draws only when a test says so. Key events are real, and are stamped with
// this clock. Timers and the network keep real time.
(() => {
  const waiting = new Map();
  const stamps = new WeakMap();
  const realDateNow = Date.now;
  let requests = 0;
  let now = 0;
  let lastFrame = 0;
  let wallLead = 0;

  window.requestAnimationFrame = (callback) => {
    waiting.set(++requests, callback);
    return requests;
  };
  window.cancelAnimationFrame = (request) => waiting.delete(request);
  Object.defineProperty(Event.prototype, "timeStamp", {
    get() {
      if (!stamps.has(this)) stamps.set(this, frameClock.stamp ?? now);
      return stamps.get(this);
    },
  });

  const nextTask = () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resolve;
      port2.postMessage(null);
    });

  function draw(time) {
    now = lastFrame = time;
    const callbacks = [...waiting.values()];
    waiting.clear();
    Date.now = () => time + wallLead;
    for (const callback of callbacks) callback(time);
    Date.now = realDateNow;
  }

  const phase = () => document.querySelector("[data-phase]")?.dataset.phase ?? null;

  const frameClock = {
    frameMs: 1000 / 60,
    /** While set, events carry this time stamp, as if they had been delayed on the way. */
    stamp: null,
    phase,
    now: () => now,
    pending: () => waiting.size,
    /** Lets time pass, drawing the frames that fall in it. */
    async run(ms) {
      const end = now + ms;
      while (lastFrame + this.frameMs <= end) {
        draw(lastFrame + this.frameMs);
        if (phase() === null) await nextTask();
      }
      now = end;
    },
    /** Draws until the named phase begins or, without a name, until this trial has ended. */
    async until(name = null) {
      while (waiting.size > 0 && (name === null || phase() !== name)) {
        draw(lastFrame + this.frameMs);
        if (phase() !== null) continue;
        await nextTask();
        if (name === null) break;
      }
      return phase();
    },
    /** Draws one frame after a long wait. */
    stall: (ms) => draw(lastFrame + ms),
    /** Time passes on the wall clock alone, as when a Mac sleeps. */
    sleep(ms) {
      wallLead += ms;
    },
  };
  window.frameClock = frameClock;
})();
