// What appears in the middle of the screen, each drawn around the origin and 140 across at most.
import { svg } from "../../runner/dom";
import { GEMS, type Point } from "./shapes";
import type { GemShow } from "./wire";

export type Edge = GemShow["edge"];

const TABLE_SCALE = 0.54;
const LIGHT_FROM = -2.1;

export function path(d: string, fill: string, className?: string): SVGElement {
  return svg("path", { d, fill, class: className });
}

export function glint(x: number, y: number, size: number, fill = "#fff"): SVGElement {
  const d = "M0-1Q.12-.12 1 0Q.12.12 0 1Q-.12.12-1 0Q-.12-.12 0-1";
  return svg("path", { d, fill, transform: `translate(${x} ${y})scale(${size})` });
}

/** Cuts facets between the outline and a flat table, each shaded by the way that it faces. */
function cutGem(name: string): SVGElement {
  const gem = GEMS[name];
  if (!gem) throw new Error(`This page has no gem named "${name}"`);
  const [outline, [hue, saturation, lightness]] = gem;
  const facet = (points: Point[], lighter: number) => {
    const fill = `hsl(${hue} ${saturation}% ${lightness + lighter}%)`;
    return svg("polygon", { points: points.join(" "), fill });
  };
  const inner = ([x, y]: Point): Point => [x * TABLE_SCALE, y * TABLE_SCALE];
  const facets = outline.flatMap((from, i) => {
    const to = outline[(i + 1) % outline.length] ?? from;
    const middle: Point = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];
    const lit = Math.cos(Math.atan2(from[0] - to[0], to[1] - from[1]) - LIGHT_FROM);
    return [
      facet([from, to, inner(to), inner(from)], 17 * lit - 3),
      facet([inner(from), middle, inner(to)], 14 * lit + 4),
      facet([inner(from), inner(to), [0, 0]], 10 - 5 * lit),
    ];
  });
  return svg("g", { class: "gem-stone" }, ...facets, glint(-14, -17, 11));
}

export function gemTile(name: string, edge?: Edge | null): SVGElement {
  const tile = svg("rect", { x: -68, y: -68, width: 136, height: 136, rx: 22, class: "gem-tile" });
  return svg("g", { "data-edge": edge }, tile, cutGem(name));
}

export function cross(): SVGElement {
  return path("M-2-14h4v12h12v4H2v12h-4V2h-12v-4h12z", "#f6efe2");
}

export function target(): SVGElement {
  const rings = [52, 41, 30, 19, 8].map((r, i) =>
    svg("circle", { r, fill: i % 2 ? "#262130" : "#f6efe2" }),
  );
  return svg("g", {}, ...rings);
}
