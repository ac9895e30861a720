import "./robot.css";
import { html } from "../../runner/dom";
import { BELT, HALL, MACHINES, PILLAR, RIDE } from "./factory-art";
import { chestSymbol, ROBOT } from "./robot-art";
import { beam, type Light, lamps, readout } from "./scanner-light";
import { type Bounds, drawing, mirrored } from "./svg";
import type { RobotShow } from "./wire";

type Cue = Pick<RobotShow, "symbol" | "light" | "domain" | "caption" | "first">;

const BUMPS = 4;
const BUMP_HEIGHT = 4;

/** Starts and stops with no jerk. */
const eased = (t: number) => t ** 3 * (10 - 15 * t + 6 * t ** 2);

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
  private readonly beam = layer("beam", [-155, 138, 310, 329]);
  private readonly belt = layer("belt", [-452, 466, 904, 54], BELT);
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
      layer("hall", EVERYTHING, HALL + MACHINES),
      this.belt,
      this.beam,
      html("div", { class: "robot-lane" }, this.leaving, this.arriving),
      layer("pillar", [140, 138, 104, 414], PILLAR),
      layer("pillar", [-244, 138, 104, 414], mirrored(PILLAR)),
      this.lamps,
      this.symbol,
      this.points,
    ),
    this.caption,
  );

  /** Puts the light out, with the belt at the start of its ride. */
  reset({ caption, first }: Cue): void {
    this.points.replaceChildren();
    this.caption.textContent = caption;
    this.leaving.style.visibility = first ? "hidden" : "";
    this.setCue(0);
    this.setRide(0);
  }

  /** Draws the cue unseen, ready for `setCue` to fade it in. */
  loadCue({ symbol, light, domain }: Cue): void {
    this.symbol.innerHTML = chestSymbol(symbol);
    this.beam.innerHTML = beam(light);
    this.lamps.innerHTML = lamps(light, domain);
  }

  /** From 0, with the last robot in the scanner, to 1, with the new one there. */
  setRide(progress: number): void {
    const travelled = Math.round(RIDE * eased(progress));
    // Robots only slide. Tilting a layer is slow without a graphics card.
    const jolt = units(-BUMP_HEIGHT * Math.abs(Math.sin((BUMPS * Math.PI * travelled) / RIDE)));
    this.leaving.style.transform = `translate(${units(travelled)}, ${jolt})`;
    this.arriving.style.transform = `translate(${units(travelled - RIDE)}, ${jolt})`;
    this.belt.style.strokeDashoffset = `${-travelled}`;
  }

  setCue(opacity: number): void {
    for (const part of [this.beam, this.lamps, this.symbol]) part.style.opacity = `${opacity}`;
  }

  showPoints(points: number, light: Light): void {
    this.points.innerHTML = readout(points, light);
  }
}
