import type { Figure } from "../../protocol";
import { BELT, HALL, MACHINES } from "./factory-art";
import { chestSymbol, ROBOT } from "./robot-art";
import { beam, lamps, readout, signed } from "./scanner-light";
import { type Bounds, box, drawing, group } from "./svg";
import { findSymbol } from "./symbols";
import type { LineupFigure, SceneFigure } from "./wire";

const SIGN_NAMES = { win: "a star", lose: "a warning triangle" };
const LINEUP_SPACING = 290;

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
    "A robot in the scanner.",
    symbol && `Its symbol: ${findSymbol(symbol).name}.`,
    `The light is ${light === "neutral" ? "white" : (light ?? "off")}.`,
    light && domain && `The scanner shows ${SIGN_NAMES[domain]}.`,
    points !== null && `The display reads ${signed(points)}.`,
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
    `Robots with these symbols: ${symbols.map((symbol) => findSymbol(symbol).name).join(", ")}.`,
  );
}
