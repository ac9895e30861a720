import type { Prose } from "../protocol";

/** True sets an empty attribute; false, null and undefined leave it out. */
export type Attributes = Record<string, string | number | boolean | null | undefined>;
/** A string is always text, never HTML. */
export type Child = Node | string | false | null | undefined;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** The content security policy forbids a `style` attribute: set `element.style` instead. */
export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label: string, onClick: () => void, className?: string): HTMLButtonElement {
  const element = html("button", { type: "button", class: className }, label);
  element.addEventListener("click", onClick);
  return element;
}

/** One line of prose, in which **stars** make bold. */
export function inline(text: Prose): Child[] {
  return text.split(/\*\*(.+?)\*\*/s).map((run, i) => (i % 2 ? html("strong", {}, run) : run));
}

export function prose(text: Prose): HTMLElement {
  const root = html("div", { class: "prose" });
  for (const paragraph of text.split(/\n\s*\n/)) {
    let list: HTMLElement | null = null;
    // A line with no mark continues the one before it, unless that is a heading.
    for (const block of paragraph.replace(/^(# .*)\r?\n/gm, "$1\0").split(/\0|\n(?=[#-] )/)) {
      const line = block.trim();
      if (line.startsWith("- ")) {
        list ??= root.appendChild(html("ul"));
        list.append(html("li", {}, ...inline(line.slice(2))));
      } else if (line) {
        list = null;
        const heading = line.startsWith("# ");
        root.append(html(heading ? "h2" : "p", {}, ...inline(heading ? line.slice(2) : line)));
      }
    }
  }
  return root;
}

/** The panel that an untimed screen sits on. */
export function card(className: string, title: string, ...children: Child[]): HTMLElement {
  return html(
    "section",
    { class: `card ${className}` },
    title && html("h1", {}, title),
    ...children,
  );
}

export function actions(...children: Child[]): HTMLElement {
  return html("div", { class: "actions" }, ...children);
}
