// Finds the page's jsPsych and reports its data, with no help from cuewave.
globalThis.makeWitness = (now) => {
  const log = console.debug.bind(console);
  const reported = [];
  const page = performance.timeOrigin;
  let made;

  // From version 7, which may be hidden in a bundle, jsPsych binds its methods as it is made.
  Function.prototype.bind = new Proxy(Function.prototype.bind, {
    apply(bind, method, given) {
      const kind = given[0] && typeof given[0] === "object" && Object.getPrototypeOf(given[0]);
      if (kind && Object.hasOwn(kind, "getInitSettings")) made = given[0];
      return Reflect.apply(bind, method, given);
    },
  });

  function find() {
    if (made) return made.pluginAPI && made;
    // Later versions leave a getter here, which warns.
    return !window.initJsPsych && window.jsPsych?.initSettings ? window.jsPsych : undefined;
  }

  function plain(_, value) {
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (["function", "bigint"].includes(typeof value)) return String(value);
    if (value instanceof Element) return value.outerHTML;
    if (value instanceof Set || value instanceof Map || ArrayBuffer.isView(value)) {
      return [...value];
    }
    return value;
  }

  /** Only what has changed, as the frame may be removed at any moment. */
  function report() {
    // Handed jsPsych's collection, jQuery calls its `push` with nothing, which adds no row.
    const rows = find()?.data.get().values().filter(Boolean);
    if (!rows) return;
    const changed = {};
    rows.forEach((row, place) => {
      const text = JSON.stringify(row, plain);
      if (text !== reported[place]) reported[place] = changed[place] = text;
    });
    if (Object.keys(changed).length || rows.length < reported.length) {
      reported.length = rows.length;
      log(`jsPsych's rows ${JSON.stringify({ page, count: rows.length, changed })}`);
    }
  }

  /** Reading thousands of rows may take only a tenth of the time. */
  let restsUntil = 0;
  function reportOften() {
    const began = now();
    if (began < restsUntil) return;
    report();
    restsUntil = began + 10 * (now() - began);
  }

  addEventListener("pagehide", report, true);
  return { find, report: reportOften };
};
