// Pictures for the instructions, the ratings and the lottery.
import type { PluginFolder } from "../../plugin-folder";
import type { Figure } from "../../protocol";
import { svg } from "../../runner/dom";
import { _ } from "../../runner/language";
import { type Edge, gemTile, glint, path, target } from "./cues";
import { landscape } from "./landscape";
import { gemName } from "./names";
import { CENTRE, feedback, label } from "./timeline";
import type { GemFigure, TimelineFigure } from "./wire";

function at(x: number, y: number, drawing: SVGElement): SVGElement {
  return svg("g", { transform: `translate(${x} ${y})` }, drawing);
}

/** A strip of the game's world. */
function scene(description: string, ...drawings: (SVGElement | false)[]): SVGElement {
  const frame = { viewBox: "0 200 960 335", role: "img", "aria-label": description };
  return svg("svg", { ...frame, class: "gem-world gem-scene" }, landscape(), ...drawings);
}

export function gemPicture(gem: string, edge?: Edge): SVGElement {
  const frame = { viewBox: "-74 -74 148 148", role: "img", "aria-label": gemName(gem, edge) };
  return svg("svg", frame, gemTile(gem, edge));
}

function actions(figure: Figure): SVGElement {
  const { gem } = figure as GemFigure;
  const key = svg("rect", { x: -95, y: -30, width: 190, height: 42, rx: 9 });
  return scene(
    _("Press the space bar to collect a gem, or do nothing to leave it"),
    at(270, 310, gemTile(gem)),
    at(690, 310, gemTile(gem)),
    at(270, 443, svg("g", { class: "gem-money" }, key, label(_("space"), 0, 0, 27, 176))),
    label(_("no key"), 690, 443, 27),
    label(_("Collect it"), 270, 506, 32),
    label(_("Leave it"), 690, 506, 32),
  );
}

function timeline(figure: Figure): SVGElement {
  const stakes = figure as TimelineFigure;
  const { element, draw } = feedback(stakes, stakes.won);
  draw(1);
  const when = stakes.reward === "immediate" ? _("today") : stakes.later;
  const description = stakes.won
    ? _("{money} in the chest {when}", { money: stakes.money, when })
    : _("Both chests are shut");
  if (!stakes.gem) return scene(description, element);
  const side = stakes.reward === "immediate" ? -1 : 1;
  const arrow = path("M90 0q55 0 92 32m-3-16l3 16-16-1", "none", "gem-axis");
  arrow.setAttribute("transform", `translate(${CENTRE.x} 296)scale(${side} 1)`);
  return scene(description, element, at(CENTRE.x, 300, gemTile(stakes.gem, stakes.edge)), arrow);
}

function ticket(): SVGElement {
  const paper = path("M-130-65h260v45a20 20 0 0 0 0 40v45h-260V20a20 20 0 0 0 0-40z", "#f3cd5a");
  const border = svg("path", {
    d: "M-96-48H96v96H-96z",
    fill: "none",
    stroke: "#a87c1c",
    "stroke-width": 3,
    "stroke-dasharray": "8 6",
  });
  const marks = [-58, 0, 58].map((x) => glint(x, 0, x ? 18 : 36, "#7a5610"));
  const tilted = svg("g", { transform: "rotate(-7)" }, paper, border, ...marks);
  return scene(_("A lottery ticket"), at(CENTRE.x, 345, tilted));
}

export const figures: PluginFolder["figures"] = {
  gem: (figure) => gemPicture((figure as GemFigure).gem),
  "gem-actions": actions,
  "gem-timeline": timeline,
  "gem-target": () => scene(_("A target of light and dark rings"), at(CENTRE.x, 310, target())),
  "gem-ticket": ticket,
};
