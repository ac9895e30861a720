// The feedback: the player on a road through time, with a chest beside them and one far off.
import { svg } from "../../runner/dom";
import { _ } from "../../runner/language";
import { glint, path } from "./cues";
import type { GemShow } from "./wire";

type Stakes = Pick<GemShow, "reward" | "edge" | "money" | "later">;

export const CENTRE = { x: 480, y: 205 };
// Equally far from the centre, so that both rewards fly the same way for the same time.
const CHEST_X = { immediate: 200, delayed: 760 };
const ROAD_Y = 440;
/** In ems, and on the wide side. */
const LETTER_WIDTH = 0.66;

const GOLD = "#f3cd5a";
const DARK_GOLD = "#c2952e";
const SKIN = "#d9a878";
const COAT = "#e6dcc4";

/** A text that would be wider than `room`, as a translation may be, is set smaller. */
export function label(text: string, x: number, y: number, size: number, room = 390): SVGElement {
  const fitting = Math.floor(room / (LETTER_WIDTH * text.length));
  return svg("text", { x, y, "font-size": Math.min(size, fitting) }, text);
}

function placed(x: number, y: number, scale: number, ...children: SVGElement[]): SVGElement {
  return svg("g", { transform: `translate(${x} ${y})scale(${scale})` }, ...children);
}

function shadow(rx: number): SVGElement {
  return svg("ellipse", { rx, ry: 7, fill: "#0005" });
}

function explorer(cheering: boolean): SVGElement {
  const arms = cheering
    ? "M-13-71l-17-12-12-17M13-71l17-12 12-17"
    : "M-14-72l-9 15v14M14-72l9 15v14";
  const hands = cheering ? "M-43-102h0M43-102h0" : "M-23-41h0M23-41h0";
  const mouth = cheering ? "M-2-91q6 8 12 0z" : "M0-89h8";
  const stroke = (d: string, colour: string, width: number) =>
    svg("path", { d, stroke: colour, "stroke-width": width, fill: "none" });
  return svg(
    "g",
    { "stroke-linecap": "round", "stroke-linejoin": "round" },
    shadow(28),
    path("M-30-70q0-10 12-10v38q-12 0-12-8z", "#8b5a72"),
    stroke("M-8-40v33M8-40v33", "#33303d", 12),
    stroke("M-10-4h7M7-4h8", "#a87b54", 9),
    stroke(arms, "#cfc3a6", 9),
    stroke(hands, SKIN, 10),
    path("M-17-68q0-12 17-12t17 12v31h-34z", COAT),
    path("M-17-48h34v6h-34z", "#6b4a32"),
    svg("circle", { cy: -97, r: 18, fill: SKIN }),
    path("M-13-82q13 6 26 0L3-66z", "#3f9c78"),
    stroke(`M-1-99v2M10-99v2${mouth}`, "#3a2a22", 2.6),
    path("M-18-106q0-20 18-20t18 20z", COAT),
    stroke("M-18-109h36", "#6b4a32", 4),
    stroke("M-25-105h52", "#cfc3a6", 5),
  );
}

interface Chest {
  back: SVGElement;
  front: SVGElement;
  open(share: number, filled: boolean): void;
}

/** In two layers, so that the money can drop between them. */
function chest(x: number): Chest {
  const bands = (d: string) => path(`M-40${d}M30${d}`, GOLD);
  const lining = svg(
    "g",
    {},
    path("M-52 0l-4-44q56-14 112 0L52 0z", DARK_GOLD),
    path("M-45 0l-3-39q48-11 96 0L45 0z", "#3b2418"),
  );
  const coins = path("M-46 1q6-16 18-12 8-13 20-7 12-9 22 1 14-4 18 7 11 0 14 11z", GOLD);
  const lid = svg(
    "g",
    {},
    path("M-54 0v-12q0-24 24-24h60q24 0 24 24V0z", "#9a6238"),
    path("M-47-25q6-7 17-7h60q11 0 17 7z", "#b37a49"),
    bands(" 0v-35h10V0z"),
    path("M-56-7H56v7H-56z", DARK_GOLD),
  );
  const box = [
    path("M-52 0H52v44q0 6-6 6h-92q-6 0-6-6z", "#82502c"),
    path("M-52 17H52v2H-52zM-52 33H52v2H-52z", "#653c20"),
    bands(" 0v50h10V0z"),
    path("M-55 0H55v6H-55z", GOLD),
    path("M-10 0h20v17q0 8-10 8t-10-8z", "#fbe596"),
    path("M0 7a4 4 0 0 1 2 7v5h-4v-5a4 4 0 0 1 2-7", "#4a2c16"),
  ];
  return {
    back: placed(x, ROAD_Y - 50, 1, placed(0, 50, 1, shadow(66)), lining, coins),
    front: placed(x, ROAD_Y - 50, 1, lid, ...box),
    open(share, filled) {
      lid.setAttribute("transform", `scale(1 ${Math.max(0, 1 - 2 * share)})`);
      lining.setAttribute("transform", `scale(1 ${Math.max(0, 2 * share - 1)})`);
      coins.setAttribute("opacity", filled ? "1" : "0");
    },
  };
}

function axis(later: string): SVGElement {
  const { immediate: near, delayed: far } = CHEST_X;
  const ticks = Array.from(
    { length: 11 },
    (_, i) => `M${near + ((i + 1) * (far - near)) / 12} 469v10`,
  );
  const d = `M${near} 464v20M${far} 464v20M${near} 474H890m-10-8l10 8-10 8${ticks.join("")}`;
  return svg(
    "g",
    {},
    path(d, "none", "gem-axis"),
    label(_("today"), near, 514, 27),
    label(later, far, 514, 27),
  );
}

function banknote({ money, edge }: Stakes): SVGElement {
  const width = Math.max(104, 40 + 24 * money.length);
  const paper = svg("rect", { x: -width / 2, y: -31, width, height: 62, rx: 12 });
  return svg("g", { class: "gem-money", "data-edge": edge }, paper, label(money, 0, 13, 37));
}

/** How far `progress` is between two moments, eased at both ends. */
function between(progress: number, from: number, to: number): number {
  const share = Math.min(1, Math.max(0, (progress - from) / (to - from)));
  return share * share * (3 - 2 * share);
}

export interface Feedback {
  element: SVGElement;
  /** Draws the moment at `progress`, from 0 to 1. */
  draw(progress: number): void;
}

export function feedback(stakes: Stakes, won: boolean): Feedback {
  const chests = { immediate: chest(CHEST_X.immediate), delayed: chest(CHEST_X.delayed) };
  const both = Object.values(chests);
  for (const each of both) each.open(0, false);
  const x = CHEST_X[stakes.reward];
  const money = won ? banknote(stakes) : null;
  const element = svg(
    "g",
    { "data-won": won ? stakes.reward : "nothing" },
    axis(stakes.later),
    placed(86, ROAD_Y, 1.1, explorer(won)),
    ...both.map(({ back }) => back),
    money,
    ...both.map(({ front }) => front),
  );
  if (!money) return { element, draw() {} };

  const sparks = [glint(-72, 46, 11, GOLD), glint(76, 30, 14, GOLD), glint(66, 72, 8, GOLD)];
  const gain = svg("g", { class: "gem-gain" }, label(`+${stakes.money}`, 0, 0, 40), ...sparks);
  element.append(gain);

  function draw(progress: number): void {
    const flown = between(progress, 0.18, 0.52);
    const dropped = between(progress, 0.46, 0.66);
    const landed = between(progress, 0.6, 0.76);
    const left = CENTRE.x + (x - CENTRE.x) * flown;
    const top = CENTRE.y + 60 * flown - 70 * Math.sin(Math.PI * flown) + 148 * dropped;
    const scale = 1.5 - 0.6 * flown - 0.5 * dropped;
    money?.setAttribute("transform", `translate(${left} ${top})scale(${scale})`);
    money?.setAttribute("opacity", dropped < 1 ? "1" : "0");
    chests[stakes.reward].open(between(progress, 0.02, 0.22), dropped > 0.8);
    gain.setAttribute("transform", `translate(${x} ${340 - 22 * landed})`);
    gain.setAttribute("opacity", String(landed));
  }
  return { element, draw };
}
