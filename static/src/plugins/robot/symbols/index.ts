// Everyday things, with no arrows, ticks or prizes that would suggest an action or an outcome. Each
// set has a like mix of kinds and of ink, and its order keeps alike shapes apart. A symbol's
// letter is its place in its file, and is in people's data: never reorder them.
import { line, shape } from "../svg";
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

/** `id` is such as "set1-A". */
export function findSymbol(id: string): { name: string; markup: string } {
  const symbol = SYMBOLS.get(id);
  if (!symbol) throw new Error(`There is no robot symbol "${id}"`);
  return symbol;
}
