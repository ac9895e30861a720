import { box, disc, group, line, mirrored, shape } from "./svg";
import type { RobotShow } from "./wire";

export type Light = RobotShow["light"];
export type Domain = RobotShow["domain"];

/** `wash` is the published task's colour and opacity. Its red alone would look pink here. */
const LIGHTS: Record<Light, { wash: string; opacity: number; colour: string; dark: string }> = {
  blue: { wash: "#3366ff", opacity: 0.6, colour: "#3366ff", dark: "#12308f" },
  red: { wash: "#f73b6a", opacity: 0.48, colour: "#ee2038", dark: "#8f0f30" },
  yellow: { wash: "#ffcc33", opacity: 0.6, colour: "#ffcc33", dark: "#6e5200" },
  neutral: { wash: "#ffffff", opacity: 0.6, colour: "#ffffff", dark: "#26333a" },
};

const SIGNS = {
  win: "M192 301l8 19 21 2-16 14 5 20-18-11-18 11 5-20-16-14 21-2z",
  lose: `M192 299l28 49h-56zM189 316l1 18h4l1-18z${disc(192, 340.5, 3)}`,
};

/** The beam goes behind the robot, so the symbol is as clear in one colour as in another. */
export function beam(light: Light): string {
  const { wash, opacity, colour } = LIGHTS[light];
  return group(
    `fill-opacity="${opacity}"`,
    box(-155, 134, 310, 333, wash),
    shape("M-104 146h208l46 321h-300z", colour),
  );
}

/** The lamps on the scanner, with a sign that tells the domain without the help of colour. */
export function lamps(light: Light, domain: Domain): string {
  const { colour, dark } = LIGHTS[light];
  const ink = light === "yellow" || light === "neutral" ? dark : "#fff";
  const sign = domain ? group(`data-sign="${domain}"`, shape(SIGNS[domain], ink)) : "";
  return (
    box(-120, 136, 240, 12, "#26333a", 5) +
    line("M-104 144h208", colour, 7) +
    mirrored(line("M192 168v104M192 388v104", colour, 10), shape(disc(192, 330, 36), colour), sign)
  );
}

export function signed(points: number): string {
  return `${points < 0 ? "−" : "+"}${Math.abs(points)}`;
}

export function readout(points: number, light: Light): string {
  return `<text y="108" text-anchor="middle" font-size="62" font-weight="700" fill="${LIGHTS[light].dark}">${signed(points)}</text>`;
}
