import "./robot.css";
import { html } from "../../runner/dom";
import { BELT, HALL, MACHINES, RIDE } from "./factory-art";
import { chestSymbol, ROBOT } from "./robot-art";
import { beam, type Domain, type Light, lamps, readout } from "./scanner-light";
import { type Bounds, drawing } from "./svg";

export interface Cue {
  symbol: string;
  light: Light;
  domain: Domain;
  caption: string | null;
  first: boolean;
}

const LEAN_DEGREES = 4;

const units = (count: number) => `calc(${count} * var(--unit))`;

/** Each layer is only as large as its drawing, so that a change repaints little. */
function layer(name: string, [x, y, width, height]: Bounds, markup = ""): SVGSVGElement {
  const svg = drawing(`robot-${name}`, [x, y, width, height], markup);
  Object.assign(svg.style, {
    left: units(x),
    top: units(y),
    width: units(width),
    height: units(height),
  });
  return svg;
}

const EVERYTHING: Bounds = [-1600, -900, 3200, 2400];
const ONE_ROBOT: Bounds = [-136, 150, 272, 318];

/** The factory as the task shows it: a stack of drawings, which frames only slide and fade. */
export class Scene {
  private readonly beam = layer("beam", [-155, 134, 310, 333]);
  private readonly belt = layer("belt", [-460, 466, 920, 54], BELT);
  private readonly leaving = layer("leaving", ONE_ROBOT, ROBOT);
  private readonly arriving = layer("arriving", ONE_ROBOT, ROBOT);
  private readonly lamps = layer("lamps", [-230, 138, 460, 362]);
  private readonly symbol = layer("symbol", [-63, 289, 126, 126]);
  private readonly points = layer("points", [-105, 51, 210, 70]);
  private readonly caption = html("p", { class: "robot-caption" });
  readonly element = html(
    "div",
    { class: "fill robot" },
    html(
      "div",
      { class: "robot-world" },
      layer("hall", EVERYTHING, HALL),
      this.belt,
      this.beam,
      this.leaving,
      this.arriving,
      layer("machines", EVERYTHING, MACHINES),
      this.lamps,
      this.symbol,
      this.points,
    ),
    this.caption,
  );

  /** Readies a trial's cue, unseen, with the belt at the start of its ride. */
  prepare(cue: Cue): void {
    this.symbol.innerHTML = chestSymbol(cue.symbol);
    this.beam.innerHTML = beam(cue.light);
    this.lamps.innerHTML = lamps(cue.light, cue.domain);
    this.points.replaceChildren();
    this.caption.textContent = cue.caption;
    this.leaving.style.visibility = cue.first ? "hidden" : "";
    this.setCue(0);
    this.setRide(0);
  }

  /** From 0, with the last robot in the scanner, to 1, with the new one there. */
  setRide(progress: number): void {
    const travelled = (RIDE * (1 - Math.cos(Math.PI * progress))) / 2;
    // The robots rock back as the belt starts, and forward as it stops.
    const lean = `skewX(${LEAN_DEGREES * Math.sin(2 * Math.PI * progress)}deg)`;
    this.leaving.style.transform = `translateX(${units(travelled)}) ${lean}`;
    this.arriving.style.transform = `translateX(${units(travelled - RIDE)}) ${lean}`;
    this.belt.style.strokeDashoffset = `${-travelled}`;
  }

  setCue(opacity: number): void {
    for (const part of [this.beam, this.lamps, this.symbol]) part.style.opacity = `${opacity}`;
  }

  showPoints(points: number, light: Light): void {
    this.points.innerHTML = readout(points, light);
  }
}
