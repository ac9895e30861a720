// A clock that runs as usual, and can also be put forward. Playwright's own would hurry cuewave
// too, whose limits are meant for a real network.
globalThis.makeClock = () => {
  const real = {
    setTimeout: setTimeout.bind(window),
    clearTimeout: clearTimeout.bind(window),
    now: performance.now.bind(performance),
  };
  const timers = new Map();
  let ahead = 0;
  let lastId = 1e9;
  let alarm;

  const now = () => real.now() + ahead;
  const earliest = () => [...timers.values()].reduce((a, b) => (a?.due <= b.due ? a : b), null);

  function arm() {
    real.clearTimeout(alarm);
    if (timers.size) alarm = real.setTimeout(fire, Math.ceil(earliest().due - now()));
  }

  function fire() {
    const timer = earliest();
    const isDue = timer?.due <= now();
    if (isDue && timer.repeats) timer.due = now() + Math.max(timer.ms, 4);
    else if (isDue) timers.delete(timer.id);
    arm();
    if (isDue) timer.run();
  }

  for (const [set, clear] of [
    ["setTimeout", "clearTimeout"],
    ["setInterval", "clearInterval"],
  ]) {
    const [realSet, realClear] = [window[set].bind(window), window[clear].bind(window)];
    let isRelayed = false;
    let current = (callback, delay, ...rest) => {
      const isCuewaves = !isRelayed && /\/cuewave\.js/.test(new Error().stack.split("\n")[2]);
      if (typeof callback !== "function" || isCuewaves) return realSet(callback, delay, ...rest);
      const [id, ms] = [++lastId, Math.max(Number(delay) || 0, 0)];
      const run = () => callback.apply(window, rest);
      timers.set(id, { id, ms, run, due: now() + ms, repeats: set === "setInterval" });
      arm();
      return id;
    };
    // cuewave also relays the experiment's timers, by putting a function of its own here.
    Object.defineProperty(window, set, {
      configurable: true,
      get: () => current,
      set(relay) {
        current = (...given) => {
          isRelayed = true;
          try {
            return relay.apply(window, given);
          } finally {
            isRelayed = false;
          }
        };
      },
    });
    window[clear] = (id) => void (timers.delete(id) || realClear(id));
  }

  const onFrame = requestAnimationFrame.bind(window);
  window.requestAnimationFrame = (callback) => onFrame((time) => callback(time + ahead));
  performance.now = now;
  const dateNow = Date.now;
  Date.now = () => dateNow() + Math.round(ahead);
  window.Date = new Proxy(Date, {
    construct: (target, given, kind) =>
      Reflect.construct(target, given.length ? given : [Date.now()], kind),
  });

  // Sound and video can't be skipped, but they can be played fast.
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function (...given) {
    this.playbackRate.value = 64;
    return start.apply(this, given);
  };
  addEventListener("playing", ({ target }) => Object.assign(target, { playbackRate: 16 }), true);

  return {
    now,
    real,
    hasTimers: () => timers.size > 0,
    /** By this much, or to the next timer if that comes first. */
    skip(ms) {
      ahead += Math.max(0, Math.min(ms, (earliest()?.due ?? Infinity) - now()));
      try {
        fire();
      } catch (error) {
        reportError(error);
      }
    },
  };
};
