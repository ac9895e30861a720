// The backdrop, which never changes. It reaches far past the 960 × 540 of the action, so that it
// fills a window of any shape.
import { svg } from "../../runner/dom";
import { glint, path } from "./cues";

const LEFT = -1200;
const RIGHT = 2160;

/** Evenly scattered numbers from 0 to 1, the same for everyone. */
const scatter = (i: number, stride: number) => (i * stride) % 1;
const times = <T>(count: number, make: (i: number) => T) =>
  Array.from({ length: count }, (_, i) => make(i));

function ridge(base: number, height: number, width: number, fill: string): SVGElement {
  const peaks = times(Math.ceil((RIGHT - LEFT) / width) + 1, (i) => {
    const x = LEFT + (i + 0.5 * scatter(i, 0.755)) * width;
    // Low in the middle, which leaves plain sky behind the gem.
    const rise = Math.min(1, 0.25 + Math.abs(x - 480) / 520);
    return `${x} ${base - height * rise * (i % 2 ? 0.6 + 0.4 * scatter(i, 0.618) : 0.3)}`;
  });
  return path(`M${LEFT} 1500L${peaks.join(" ")}V1500z`, fill);
}

function pines(): SVGElement {
  const trees = times(64, (i) => {
    const x = LEFT + (i + scatter(i, 0.618)) * 53;
    const s = 3 + 3 * scatter(i, 0.43);
    const right = `l${1.6 * s} ${4 * s}h${-0.7 * s}l${1.5 * s} ${4.5 * s}`;
    return `M${x} ${398 - 8.5 * s}${right}h${-4.8 * s}l${1.5 * s} ${-4.5 * s}h${-0.7 * s}z`;
  });
  return path(trees.join(""), "#26332f");
}

function stars(): SVGElement[] {
  return times(90, (i): [number, number, number] => [
    -400 + 1760 * scatter(i, 0.7549),
    -160 + 420 * scatter(i * i, 0.5698),
    i % 7 ? 2.5 : 6,
  ])
    .filter(([x, y]) => Math.hypot(x - 480, y - 205) > 210)
    .map(([x, y, size]) => glint(x, y, size, "#d9cfe0"));
}

export function landscape(): SVGElement {
  return svg(
    "g",
    {},
    ...stars(),
    ridge(385, 170, 95, "#4a3f55"),
    ridge(400, 95, 70, "#3a3647"),
    pines(),
    path(`M${LEFT} 394H${RIGHT}V1500H${LEFT}z`, "#2f4239"),
    path(`M${LEFT} 412H${RIGHT}v44H${LEFT}z`, "#5d5548"),
    path(`M${LEFT} 456H${RIGHT}V1500H${LEFT}z`, "#212f29"),
  );
}
