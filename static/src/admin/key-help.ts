/** Says what the key at the cursor means. The words come from the server's `key_help`. */

import { keyAt, type Place } from "./key-at";

interface Key {
  meaning: string;
  takes: string;
  required: boolean;
  default: string;
  holds: number | null;
  named: boolean;
}

interface Table {
  heading: string;
  keys: Record<string, Key>;
}

interface Help {
  tables: Table[];
  top: number;
  parts: Record<string, number>;
}

interface Found {
  /** The last key on the way that is known. */
  entry?: [string, Key];
  /** The table whose keys can be written at that place. */
  table: Table | undefined;
}

function lookUp(help: Help, { steps, types }: Place): Found {
  const found: Found = { table: help.tables[help.top] };
  for (let index = 0; index < steps.length; index++) {
    const name = steps[index] ?? "";
    const key = Object.entries(found.table?.keys ?? {}).find(([each]) => each === name)?.[1];
    if (!key) return { table: found.table };
    found.entry = [name, key];
    if (key.holds === null) break;
    const type = name === "parts" ? types.get(steps[index + 1] ?? "") : undefined;
    found.table = help.tables[help.parts[type ?? ""] ?? key.holds];
    if (key.named) index++;
  }
  return found;
}

export function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Messages mark names with backticks. */
export function withCode(text: string): (Node | string)[] {
  return text.split("`").map((piece, index) => (index % 2 ? element("code", piece) : piece));
}

function describe([name, key]: [string, Key]): HTMLElement[] {
  const unset = key.default ? ` Unless set, it is \`${key.default.slice(0, 80)}\`.` : "";
  const takes = `It takes ${key.takes}.${key.required ? " It is required." : unset}`;
  return [
    element("h3", element("code", name)),
    element("p", ...withCode(key.meaning)),
    element("p", ...withCode(takes)),
  ];
}

export function followCursor(area: HTMLTextAreaElement, panel: HTMLElement): () => void {
  const help: Help = JSON.parse(panel.dataset.keys ?? "");
  const [about, others] = [element("div"), element("div")];
  about.setAttribute("aria-live", "polite");
  panel.replaceChildren(about, others);
  let shown: Found = { table: undefined };

  const offer = (entry: [string, Key]) => {
    const button = element("button", entry[0]);
    Object.assign(button, { type: "button", className: "small" });
    button.addEventListener("click", () => {
      shown = { ...shown, entry };
      about.replaceChildren(...describe(entry));
    });
    return button;
  };

  const update = () => {
    const { entry, table } = lookUp(help, keyAt(area.value, area.selectionStart));
    if (entry?.[1] !== shown.entry?.[1] || !about.hasChildNodes()) {
      const hint = element("p", "Put the cursor on a key, or press one below, to see its meaning.");
      about.replaceChildren(...(entry ? describe(entry) : [hint]));
    }
    if (table && table !== shown.table) {
      const keys = element("div", ...Object.entries(table.keys).map(offer));
      keys.className = "chips";
      others.replaceChildren(element("h3", ...withCode(`Keys for ${table.heading}`)), keys);
    }
    shown = entry ? { entry, table } : { table };
  };
  for (const type of ["keyup", "click", "focus", "input"]) area.addEventListener(type, update);
  return update;
}
