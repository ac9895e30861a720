// Plays whatever jsPsych shows. The first keys and clicks of each kind of trial are left to the
// browser's real input, which shows that they arrive. The rest are made here, for speed.
globalThis.startPlayer = (hint) => {
  const THINKING_MS = 350;
  const REAL_INPUTS = 2;
  const WAITS_FOR_THE_NETWORK = /preload|pipe|pavlovia|browser-check/;
  const clock = makeClock();
  const witness = makeWitness(clock.real.now);
  const controls = makeControls();
  watchSending();
  const listeners = new Set();
  const arrived = new Map();
  let [jsPsych, screen, wish, wake] = [];
  const turns = new Map();

  const currentTrial = () => (jsPsych.getCurrentTrial ?? jsPsych.currentTrial).call(jsPsych);
  const typeOf = (trial) => trial?.type?.info?.name ?? trial?.type;

  /** The first option at first, as that is usually consent, and then each about equally often. */
  function pick(options) {
    const name = options.map((option) => option.textContent ?? option).join();
    const turn = turns.get(name) ?? 0;
    turns.set(name, turn + 1);
    return options[Math.floor(((turn * 0.618) % 1) * options.length)];
  }

  function watchKeys() {
    const api = jsPsych.pluginAPI;
    const { getKeyboardResponse, cancelKeyboardResponse, cancelAllKeyboardResponses } = api;
    api.getKeyboardResponse = (options) => {
      const listener = { ...options, trial: currentTrial(), since: clock.now() };
      listener.id = getKeyboardResponse.call(api, {
        ...options,
        callback_function(...given) {
          if (!options.persist) listeners.delete(listener);
          return options.callback_function.apply(this, given);
        },
      });
      listeners.add(listener);
      return listener.id;
    };
    api.cancelKeyboardResponse = (id) => {
      for (const listener of listeners) if (listener.id === id) listeners.delete(listener);
      return cancelKeyboardResponse.call(api, id);
    };
    api.cancelAllKeyboardResponses = () => {
      listeners.clear();
      return cancelAllKeyboardResponses.call(api);
    };
  }

  function keyToPress(trial) {
    const keys = [...listeners]
      .filter((each) => each.trial === trial && clock.now() - each.since >= THINKING_MS)
      .flatMap(({ valid_responses: valid = "ALL_KEYS" }) =>
        /^all_?keys$/i.test(valid) ? [" "] : [valid].flat(2).map(controls.keyNamed),
      )
      .filter(Boolean);
    const { key_forward, key_answer, correct, data } = trial;
    const likely = [key_forward, key_answer, correct, data?.correct_response, "ArrowRight"];
    const known = likely.map(controls.keyNamed).find((key) => keys.includes(key));
    return known && (trial.pages || known !== "ArrowRight") ? known : pick(keys);
  }

  function give(kind, what) {
    screen.actedAt = clock.now();
    screen.acts++;
    controls.lookAgain();
    if ((arrived.get(`${screen.type} ${kind}`) ?? 0) < REAL_INPUTS) {
      wish = { kind, what, type: screen.type };
      wake?.();
    } else if (kind === "key") controls.press(what);
    else controls.click(what);
  }

  function act(trial) {
    const plan = hint(trial, { type: screen.type, acts: screen.acts, jsPsych }) ?? {};
    if (clock.now() - screen.actedAt < (plan.think ?? THINKING_MS)) return false;
    const choose = Array.isArray(trial.correct) ? trial.correct : undefined;
    if (controls.fill({ choose, ...plan })) return true;
    const [canvas] = controls.all("#sketchpad-canvas");
    const button = pick(plan.click ? controls.all(plan.click) : controls.buttons());
    const asked = keyToPress(trial);
    const key =
      plan.press ?? (plan.click || !asked || plan.key === null ? null : (plan.key ?? asked));
    if (canvas && !screen.acts) give("stroke", canvas);
    // Keys may only adjust something, which a button then confirms.
    else if (key && !(button && screen.acts > 2)) give("key", key);
    else if (button) give("click", button);
    else return false;
    return true;
  }

  /** Whether to go on at once. */
  function step() {
    if (!jsPsych && witness.find()) {
      jsPsych = witness.find();
      watchKeys();
    }
    const trial = jsPsych && currentTrial();
    if (!typeOf(trial) && !screen) return false;
    const rows = jsPsych.data.get().count();
    // jsPsych 8 gives the same object each time that a trial is repeated.
    const showing = jsPsych.timeline?.getLatestNode?.() ?? trial;
    if (showing !== screen?.showing || rows !== screen.rows) {
      const over = !trial || showing === screen?.showing;
      screen = { showing, rows, over, type: typeOf(trial), acts: 0, actedAt: clock.now() };
      screen.shownAt = clock.real.now();
      witness.report();
    }
    if (wish || [...document.images].some((image) => !image.complete)) return false;
    if (!screen.over && act(trial)) return true;
    if (WAITS_FOR_THE_NETWORK.test(screen.type) && !screen.over) return false;
    if (screen.over && !clock.hasTimers()) return false;
    clock.skip(THINKING_MS);
    return clock.hasTimers() || clock.now() - screen.actedAt <= 2 * THINKING_MS;
  }

  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    let hurry = false;
    try {
      hurry = step();
    } catch (error) {
      console.debug(`The player failed: ${error.stack}`);
    }
    if (hurry && clock.real.now() - screen.shownAt < 1000) return port2.postMessage(0);
    witness.report();
    clock.real.setTimeout(() => port2.postMessage(0), 5);
  };
  port2.postMessage(0);

  // Keys must be watched before the first trial asks for one, which may be in this same task.
  new MutationObserver(() => {
    if (!jsPsych && witness.find()) step();
  }).observe(document, { childList: true, subtree: true });

  for (const [type, kind] of Object.entries({ keydown: "key", click: "click" })) {
    const count = (event) => {
      const name = `${wish?.type} ${kind}`;
      if (event.isTrusted) arrived.set(name, (arrived.get(name) ?? 0) + 1);
    };
    addEventListener(type, count, true);
  }

  window.player = {
    /** Waits a little for the need of real input, and says where the experiment is. */
    async next() {
      if (!wish) {
        await new Promise((resolve) => {
          wake = resolve;
          clock.real.setTimeout(resolve, 300);
        });
      }
      if (!jsPsych) return null;
      const key = wish?.kind === "key" ? wish.what : null;
      const version = jsPsych.version?.() ?? "6";
      return { kind: wish?.kind, key, version, at: `trial ${screen?.rows + 1}, ${screen?.type}` };
    },
    target: () => wish.what,
    done() {
      wish = null;
    },
  };
};
