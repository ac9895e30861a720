import "./gem.css";
import { html, svg } from "../../runner/dom";
import { landscape } from "./landscape";
import { CENTRE } from "./timeline";

const VIEW = { viewBox: "0 0 960 540", "aria-hidden": "true" };

let backdrop: SVGElement | undefined;

export function centred(drawing: SVGElement, scale = 1.55): SVGElement {
  return svg("g", { transform: `translate(${CENTRE.x} ${CENTRE.y})scale(${scale})` }, drawing);
}

export interface Stage {
  element: HTMLElement;
  /** Replaces everything in front of the landscape. */
  show(...drawings: (SVGElement | false)[]): void;
}

export function openStage(display: HTMLElement, banner?: string): Stage {
  backdrop ??= svg("svg", VIEW, landscape());
  const front = svg("svg", { ...VIEW, class: "gem-front" });
  const element = html(
    "div",
    { class: "fill gem-world gem-stage" },
    backdrop,
    front,
    banner && html("p", { class: "gem-banner" }, banner),
  );
  display.append(element);
  return { element, show: (...drawings) => front.replaceChildren(...drawings.filter((d) => !!d)) };
}
