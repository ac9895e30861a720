// The scene is 600 high and centred on x = 0. The hall runs on beyond that, to fill any window.
// It has no blue, red or yellow of its own, so the scanner's light is the only signal.
import { box, disc, group, line, mirrored, repeat, shape } from "./svg";

const DARK = "#26333a";
const STEEL = "#5d6d74";
const LIGHT_STEEL = "#93a2a6";
const FAR = "#b0c2b8";
const NEAR = "#93aca2";

const at = (x: number, y: number, ...pieces: string[]) =>
  group(`transform="translate(${x} ${y})"`, ...pieces);

const WINDOW = "M-62 290V130a62 62 0 0 1 124 0v160z";
const BAY =
  shape(WINDOW, "#f6f3e2") +
  shape("M-62 290v-52h20v-50h11v50l28-16v16l28-16v16h14v-28h23v80z", "#d9dfcf") +
  shape("M-40 158c-8-12 6-20 13-14 4-14 26-12 26 2 12-2 14 12 6 12z", "#fff") +
  line(`${WINDOW}M0 68v222M-62 130H62M-62 210H62`, NEAR, 6) +
  box(-74, 288, 148, 11, NEAR, 3) +
  shape("M-62 299H62L20 440h-150z", "#ffffff1f") +
  box(102, -900, 26, 1340, FAR) +
  box(122, -900, 6, 1340, NEAR);

const crate = (x: number, y: number, size: number) =>
  box(x, y, size, size, "#b9ad96", 3) +
  line(
    `M${x + 6} ${y + 6}h${size - 12}v${size - 12}h${12 - size}zl${size - 12} ${size - 12}`,
    "#a2957d",
    4,
  );

const TANK =
  line("M300 350v-26h84v116", NEAR, 12) +
  box(258, 346, 84, 100, "#86a398", 22) +
  box(258, 410, 84, 7, "#739186") +
  shape(disc(300, 380, 17), "#eef0e4") +
  line(`M300 380l8-8${disc(384, 376, 14)}M370 376h28M384 362v28`, "#66837a", 4);

const LAMP =
  shape("M-24 92h48l70 348H-94z", "#fffbe81c") +
  line("M0 30v40", STEEL, 3) +
  shape(disc(0, 91, 10), "#fffdf0") +
  shape("M-28 92c2-32 54-32 56 0z", STEEL);

const FLOOR =
  box(-1600, 440, 3200, 1100, "#7c8884") +
  box(-1600, 434, 3200, 10, "#6d7d78") +
  line(
    `${repeat(25, (i) => `M${(i - 12) * 130} 445l${(i - 12) * 520} 1000`)}M-1600 560h3200M-1600 660h3200`,
    "#727e7a",
    2,
  ) +
  box(-1600, 536, 3200, 18, "#26333a38");

export const HALL =
  box(-1600, -900, 3200, 1350, "#c6d3c8") +
  box(-1600, 330, 3200, 110, "#b8c8bd") +
  mirrored(repeat(6, (i) => at(335 + 230 * i, 0, BAY))) +
  line(`M-1600 4h3200M-1600 36h3200M-1600 36${"l32-32 32 32".repeat(50)}`, "#7f978e", 6) +
  mirrored(at(450, 6, LAMP), at(910, 6, LAMP)) +
  crate(-400, 378, 62) +
  crate(-334, 388, 52) +
  crate(-376, 332, 46) +
  TANK +
  FLOOR +
  // The inside of the scanner.
  box(-170, 120, 340, 350, "#b4bdbc") +
  line(
    repeat(7, (i) => `M-170 ${170 + 44 * i}h340M${44 * i - 132} 120v350`),
    "#a6b0b0",
    2,
  ) +
  box(-170, 130, 340, 22, "#26333a22") +
  mirrored(
    repeat(
      2,
      (i) => box(270 + 120 * i, 510, 18, 34, DARK) + box(261 + 120 * i, 539, 36, 8, DARK, 3),
    ),
  ) +
  box(-460, 466, 920, 54, DARK) +
  box(-460, 478, 920, 31, "#46555c") +
  repeat(
    15,
    (i) =>
      shape(disc(60 * i - 420, 493, 14), DARK) + shape(disc(60 * i - 420, 493, 4), LIGHT_STEEL),
  );

/** How far the belt carries a robot: a whole number of treads, so that each ride looks the same. */
export const RIDE = 600;

/** The treads and rollers. Sliding their dashes along moves the one and turns the other. */
export const BELT = group(
  'stroke-dasharray="20"',
  line("M-460 471h920M460 515h-920", STEEL, 4),
  line(
    repeat(15, (i) => `M${60 * i - 432.7} 493a12.7 12.7 0 1 1 0 .01`),
    LIGHT_STEEL,
    3,
  ),
);

const TUNNEL =
  shape("M436 466V176q0-22 22-22v312z", DARK) +
  line(
    repeat(9, (i) => `M440 ${196 + 31 * i}h12`),
    STEEL,
    3,
  ) +
  line("M540 140V-900", "#56756f", 46) +
  box(510, 70, 60, 14, "#456059", 4) +
  box(452, 134, 1200, 414, "#5f847c", 22) +
  box(452, 134, 1200, 26, "#7aa096", 13) +
  box(452, 470, 1200, 78, "#456059") +
  line(
    repeat(8, (i) => `M${470 + 22 * i} 528l14-38`),
    "#5f847c",
    7,
  ) +
  repeat(6, (i) =>
    at(
      480 + 190 * i,
      0,
      box(0, 190, 160, 250, "#56786f", 12),
      shape(disc(42, 240, 26), DARK),
      shape(disc(42, 240, 21), "#eef0e4"),
      line("M42 240l-9-12", DARK, 4),
      line(
        repeat(5, (j) => `M20 ${330 + 20 * j}h120`),
        "#456059",
        8,
      ),
      shape(
        repeat(3, (j) => disc(26 + 24 * j, 294, 6)),
        "#a9c7bd",
      ),
    ),
  );

export const PILLAR =
  box(150, 110, 84, 420, "#3d4b53") +
  box(150, 110, 9, 420, DARK) +
  box(225, 110, 9, 420, "#4d5d65") +
  box(140, 520, 104, 32, DARK, 8) +
  box(184, 160, 16, 120, DARK, 8) +
  box(184, 380, 16, 120, DARK, 8) +
  shape(disc(192, 330, 46), "#3d4b53") +
  shape(disc(192, 330, 39), DARK);

/** The scanner, and the tunnels that robots come from and go to. */
export const MACHINES =
  mirrored(TUNNEL, PILLAR, line("M120 40V-900", STEEL, 14)) +
  box(-246, 30, 492, 108, "#3d4b53", 30) +
  line("M-214 37h428", "#5d6d74", 5) +
  box(-120, 136, 240, 12, DARK, 5) +
  mirrored(line("M146 68h64M146 86h64M146 104h64", DARK, 7)) +
  box(-112, 44, 224, 84, DARK, 18) +
  box(-105, 51, 210, 70, "#eef1ea", 12);
