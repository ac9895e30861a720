import type { Figure } from "../../protocol";
import { _ } from "../../runner/language";
import { BELT, HALL, MACHINES } from "./factory-art";
import { chestSymbol, ROBOT } from "./robot-art";
import { beam, lamps, readout, signed } from "./scanner-light";
import { type Bounds, box, drawing, group } from "./svg";
import { findSymbol } from "./symbols";
import type { LineupFigure, SceneFigure } from "./wire";

const SIGNS = {
  win: _("The scanner shows a star."),
  lose: _("The scanner shows a warning triangle."),
};
const LIGHTS = {
  blue: _("The light is blue."),
  red: _("The light is red."),
  yellow: _("The light is yellow."),
  neutral: _("The light is white."),
  off: _("The light is off."),
};
const PRACTICE_NAMES: Record<string, string> = {
  one: _("one"),
  two: _("two"),
  three: _("three"),
  four: _("four"),
};
const LINEUP_SPACING = 290;

function nameOf(symbol: string): string {
  const { name } = findSymbol(symbol);
  return PRACTICE_NAMES[name] ?? name;
}

function illustration([x, y, width, height]: Bounds, markup: string, description: string): Element {
  const placed = group(`transform="translate(${-x} ${-y})"`, markup);
  const svg = drawing("robot-figure", [0, 0, width, height], group("", placed));
  svg.removeAttribute("aria-hidden");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", description);
  return svg;
}

export function sceneFigure(figure: Figure): Element {
  const { light, domain = null, symbol, points = null } = figure as SceneFigure;
  const markup = [
    HALL,
    BELT,
    light && beam(light),
    ROBOT,
    MACHINES,
    light && lamps(light, domain),
    symbol && chestSymbol(symbol),
    points !== null && readout(points, light ?? "neutral"),
  ];
  const description = [
    _("A robot in the scanner."),
    symbol && _("Its symbol: {symbol}.", { symbol: nameOf(symbol) }),
    LIGHTS[light ?? "off"],
    light && domain && SIGNS[domain],
    points !== null && _("The display reads {points}.", { points: signed(points) }),
  ];
  return illustration(
    [-430, 0, 860, 556],
    markup.filter(Boolean).join(""),
    description.filter(Boolean).join(" "),
  );
}

export function lineupFigure(figure: Figure): Element {
  const { symbols } = figure as LineupFigure;
  const width = symbols.length * LINEUP_SPACING;
  const robots = symbols.map((symbol, i) =>
    group(`transform="translate(${(i + 0.5) * LINEUP_SPACING})"`, ROBOT, chestSymbol(symbol)),
  );
  return illustration(
    [0, 140, width, 350],
    box(0, 466, width, 18, "#26333a", 9) + robots.join(""),
    _("Robots with these symbols: {symbols}.", { symbols: symbols.map(nameOf).join(", ") }),
  );
}
