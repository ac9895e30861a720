import type { Markup } from "../protocol";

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

export function inline(markup: Markup = ""): DocumentFragment {
  const template = html("template");
  template.innerHTML = markup;
  return template.content;
}

export function prose(markup?: Markup): HTMLElement {
  return html("div", { class: "prose" }, inline(markup));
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
