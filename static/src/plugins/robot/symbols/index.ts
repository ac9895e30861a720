// The pictures are of everyday things, with no arrows, ticks or prizes that would suggest an action
// or an outcome. Each set has a like mix of kinds and of ink, and its order keeps alike shapes
// apart. A symbol's letter is its place in its set, and is in people's data: never reorder them.
import { line, shape } from "../svg";
import abstract from "./abstract";
import practice from "./practice";
import set1 from "./set1";
import set2 from "./set2";
import set3 from "./set3";
import set4 from "./set4";

/** Path data on a grid of 24 by 24. */
interface Pictogram {
  lines?: string;
  solid?: string;
}

const SETS: Record<string, Record<string, Pictogram>> = { set1, set2, set3, set4, practice };
const INK = "#171c22";

const SYMBOLS = new Map(
  Object.entries(SETS).flatMap(([set, pictograms]) =>
    Object.entries(pictograms).map(([name, { lines = "", solid = "" }], index) => [
      `${set}-${String.fromCharCode(65 + index)}`,
      { name, markup: line(lines, INK, 2.1) + shape(solid, INK) },
    ]),
  ),
);

/** A hexadecimal digit is a point on a lattice of four by four. */
function point(digit: string): string {
  const place = Number.parseInt(digit, 16);
  return `${2.25 + 6.5 * (place % 4)} ${2.25 + 6.5 * Math.floor(place / 4)}`;
}

function abstractSymbol(id: string): { name: string; markup: string } | undefined {
  const [, set, letter = ""] = /^abstract(\d\d)-([A-X])$/.exec(id) ?? [];
  const strokes = abstract[Number(set) - 1]?.split(" ")[letter.charCodeAt(0) - 65];
  const path = strokes?.replace(
    /(.)(.)(.)/g,
    (_, start, bend, end) => `M${point(start)}Q${point(bend)} ${point(end)}`,
  );
  return path ? { name: id, markup: line(path, INK, 2.1) } : undefined;
}

/** `id` is such as "abstract01-A" or "set1-A". */
export function findSymbol(id: string): { name: string; markup: string } {
  const symbol = SYMBOLS.get(id) ?? abstractSymbol(id);
  if (!symbol) throw new Error(`There is no robot symbol "${id}"`);
  return symbol;
}
