// Every robot is built alike, so that the symbol is the only thing there is to learn about it.
import { box, disc, group, line, mirrored, shape } from "./svg";
import { findSymbol } from "./symbols";

const OUTLINE = "#26333a";
const SHELL = "#f3efe6";
const SHADE = "#d5cfc2";
const TRIM = "#4fa596";
const JOINT = "#5d6d74";

const outlined = (...pieces: string[]) =>
  group(`stroke="${OUTLINE}" stroke-width="4" stroke-linejoin="round"`, ...pieces);

const ARM = "M84 304q32 14 28 66";

const LIMBS = mirrored(
  line(ARM, OUTLINE, 19),
  line(ARM, "#93a2a6", 11),
  line("M99 324l10-5M105 340l10-2M107 356h10", OUTLINE, 2.5),
  outlined(
    shape("M101 404c-18-16-2-36 11-36s29 20 11 36l-4-6q4-12-7-12t-7 12z", TRIM),
    box(24, 415, 24, 36, JOINT),
    shape("M12 466v-6q2-16 24-16t30 16v6z", TRIM),
    shape(disc(83, 303, 16), TRIM),
    box(58, 210, 19, 36, TRIM, 8),
  ),
);

const BODY =
  outlined(box(-20, 262, 40, 20, JOINT), box(-82, 277, 164, 152, SHADE, 32)) +
  box(-80, 279, 151, 141, SHELL, 30) +
  outlined(box(-63, 289, 126, 126, "#fff", 18));

const HEAD =
  line("M0 188v-10l7-8", OUTLINE, 5) +
  outlined(
    shape(disc(10, 166, 8), TRIM),
    box(-17, 180, 34, 14, JOINT, 5),
    box(-66, 187, 132, 80, SHADE, 30),
  ) +
  box(-64, 189, 120, 71, SHELL, 28) +
  box(-52, 200, 104, 54, OUTLINE, 22) +
  line("M-43 218q2-10 14-11", "#ffffff30", 4) +
  group(
    'class="robot-face"',
    group('class="robot-eyes"', mirrored(box(15, 212, 16, 22, "#b9f5e4", 8))),
    line("M-8 241q8 6 16 0", "#b9f5e4", 3.5),
  );

/** Centred on x = 0, with its feet on the belt. */
export const ROBOT = LIMBS + BODY + HEAD;

export function chestSymbol(id: string): string {
  const { markup } = findSymbol(id);
  return group(`data-symbol="${id}" transform="translate(-51 301) scale(4.25)"`, markup);
}
