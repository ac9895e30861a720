// Each gem's outline, clockwise around the origin and about 100 across, and its colour.

export type Point = readonly [number, number];
/** Hue, saturation and lightness. None is orange or blue: those stand for the rewards. */
export type Colour = readonly [number, number, number];

const GREEN: Colour = [148, 66, 40];
const VIOLET: Colour = [276, 62, 58];
const RED: Colour = [350, 78, 49];
const SILVER: Colour = [270, 5, 72];
const LIME: Colour = [88, 62, 46];
const PINK: Colour = [322, 78, 68];
const LEMON: Colour = [58, 78, 52];
const SMOKY: Colour = [20, 14, 50];

function pairs(numbers: number[]): Point[] {
  return numbers.flatMap((x, i) => (i % 2 ? [] : [[x, numbers[i + 1] ?? 0] as const]));
}

/** From the right half's x and y, top to bottom. */
function mirrored(...numbers: number[]): Point[] {
  const right = pairs(numbers);
  const left = right.filter(([x]) => x > 0).map(([x, y]): Point => [-x, y]);
  return [...right, ...left.reverse()];
}

/** `lobes` repeats of the radii, starting straight up. */
function radial(lobes: number, ...radii: number[]): Point[] {
  const count = lobes * radii.length;
  return Array.from({ length: count }, (_, i) => {
    const angle = (2 * Math.PI * i) / count;
    const radius = radii[i % radii.length] ?? 0;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
}

/** A row for each of `GEM_SETS` in parts/gem/cast.py, then the practice gem. */
export const GEMS: Record<string, readonly [Point[], Colour]> = {
  brilliant: [mirrored(0, -36, 29, -36, 51, -11, 0, 47), SILVER],
  tablet: [mirrored(20, -48, 34, -34, 34, 34, 20, 48), GREEN],
  heart: [mirrored(0, -26, 15, -42, 35, -42, 49, -25, 46, 1, 0, 47), RED],
  star: [radial(5, 53, 28), VIOLET],

  triangle: [mirrored(7, -48, 50, 28, 43, 39), LIME],
  round: [radial(12, 47), RED],
  marquise: [mirrored(0, -54, 19, -30, 27, 0, 19, 30, 0, 54), VIOLET],
  cross: [mirrored(18, -47, 18, -18, 47, -18, 47, 18, 18, 18, 18, 47), SILVER],

  pear: [mirrored(0, -53, 24, -20, 37, 10, 32, 34, 13, 48), PINK],
  hexagon: [mirrored(25, -43, 50, 0, 25, 43), GREEN],
  sparkle: [radial(4, 55, 24), LEMON],
  fan: [mirrored(0, -34, 26, -27, 45, -7, 52, 26, 0, 26), VIOLET],

  kite: [mirrored(0, -52, 36, -14, 0, 54), RED],
  pentagon: [radial(5, 50), VIOLET],
  clover: [radial(4, 24, 46, 54, 46), LIME],
  hourglass: [mirrored(38, -47, 38, -32, 16, 0, 38, 32, 38, 47), SILVER],

  shield: [mirrored(0, -48, 40, -38, 40, 4, 25, 33, 0, 51), SILVER],
  spire: [mirrored(0, -54, 21, -28, 21, 28, 0, 54), PINK],
  sun: [radial(9, 52, 35), LEMON],
  trefoil: [radial(3, 52, 46, 20, 46), GREEN],

  arrow: [mirrored(0, -50, 46, 42, 0, 22), LEMON],
  ingot: [mirrored(31, -25, 53, 25), RED],
  flower: [radial(6, 51, 47, 31, 47), VIOLET],
  shard: [pairs([38, -48, 34, 10, -2, 40, -38, 48, -32, -12, 4, -42]), GREEN],

  cushion: [mirrored(29, -42, 42, -29, 42, 29, 29, 42), SMOKY],
};
