// What a person would do with the forms and buttons on the screen.
globalThis.makeControls = () => {
  const FORWARD = /next|continue|submit|finish|agree|accept|begin|start|proceed|confirm|done|yes/i;
  const BACKWARD = /\b(prev|back|declin|disagree|not |no\b|clear|undo|redo|print|cancel|reset)/i;
  let filled = new WeakSet();

  const shown = (element) => element.checkVisibility({ visibilityProperty: true });
  const all = (selector) => [...document.querySelectorAll(selector)].filter((e) => !e.disabled);
  const words = (element) => `${element.textContent || element.value || ""}`.trim();

  function enter(field, value) {
    const { set } = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value");
    set.call(field, value);
    for (const type of ["mousedown", "input", "change", "mouseup", "click"]) {
      field.dispatchEvent(new Event(type, { bubbles: true }));
    }
  }

  function textFor(field) {
    if (field.type === "number") {
      return Math.min(Math.max(30, field.min || -Infinity), field.max || Infinity);
    }
    return { email: "someone@example.org", date: "1990-01-01" }[field.type] ?? "30";
  }

  /** `wanted` has the values or labels to choose: by the question's place, or else anywhere. */
  function fill({ choose: wanted = [], text }) {
    const fresh = all("input, textarea, select").filter(
      (field) => !filled.has(field) && [field, field.parentElement].some(shown),
    );
    const among = (options, answers) =>
      options.find((option) =>
        [option.value, option.labels?.[0]?.textContent.trim(), option.text].some((name) =>
          answers.includes(name),
        ),
      );
    const choices = fresh.filter((field) => ["radio", "checkbox"].includes(field.type));
    [...Map.groupBy(choices, (field) => field.name || field).values()].forEach((options, place) => {
      const byPlace = among(options, [String(wanted[place])]);
      const choice = byPlace ?? among(options, wanted.map(String)) ?? options[0];
      if (!choice.checked) choice.click();
    });
    for (const field of fresh) {
      filled.add(field);
      if (field.type === "range") {
        enter(field, Number(field.min) + 0.75 * ((field.max || 100) - field.min));
      } else if (field.options) {
        enter(field, (among([...field.options], wanted) ?? [...field.options].at(-1))?.value);
      } else if (/^(text|number|email|date|tel|search)/.test(field.type) && !field.readOnly) {
        if (!field.value) enter(field, text ?? textFor(field));
      }
    }
    return fresh.length > 0;
  }

  /** The likeliest way forward first. */
  function buttons() {
    const found = all("button, input[type=submit], input[type=button], .jspsych-btn").filter(shown);
    const rank = (button) => {
      const name = `${words(button)} ${button.id}`;
      return BACKWARD.test(name) ? 2 : FORWARD.test(name) || button.form ? 0 : 1;
    };
    const best = Math.min(...found.map(rank));
    return found.filter((button) => rank(button) === best);
  }

  function click(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    const where = { bubbles: true, clientX: x + width / 2, clientY: y + height / 2 };
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      element.dispatchEvent(new PointerEvent(type, { ...where, cancelable: true }));
    }
  }

  // Each key's name today, its number, and its name in jsPsych 6.
  const NAMED = [
    [" ", 32, "space"],
    ["Enter", 13],
    ["ArrowLeft", 37, "leftarrow"],
    ["ArrowUp", 38, "uparrow"],
    ["ArrowRight", 39, "rightarrow"],
    ["ArrowDown", 40, "downarrow"],
  ];

  /** Undefined for what is no key, such as "NO_KEYS". */
  function keyNamed(given) {
    const same = (name) => (typeof given === "string" ? `${name}`.toLowerCase() : name);
    const wanted = typeof given === "string" ? given.toLowerCase() : given;
    const named = NAMED.find((names) => names.some((name) => same(name) === wanted));
    if (named) return named[0];
    if (typeof given === "number" && given > 47) return String.fromCharCode(given).toLowerCase();
    return given?.length === 1 ? given : undefined;
  }

  function press(key) {
    const keyCode = NAMED.find(([name]) => name === key)?.[1] ?? key.toUpperCase().charCodeAt(0);
    const code = key
      .replace(" ", "Space")
      .replace(/^\d$/, "Digit$&")
      .replace(/^[a-z]$/i, `Key${key.toUpperCase()}`);
    const inside = document.querySelector(".jspsych-display-element") ?? document.body;
    const target = inside.contains(document.activeElement) ? document.activeElement : inside;
    for (const type of ["keydown", "keyup"]) {
      const options = { key, code, keyCode, which: keyCode, bubbles: true, cancelable: true };
      target.dispatchEvent(new KeyboardEvent(type, options));
    }
  }

  return {
    ...{ fill, buttons, click, keyNamed, press },
    all: (selector) => all(selector).filter(shown),
    /** A page may empty a field, and ask again. */
    lookAgain() {
      filled = new WeakSet();
    },
  };
};
