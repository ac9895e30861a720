import type { PluginFolder } from "../plugin-folder";
import type { Figure } from "../protocol";

const drawings: NonNullable<PluginFolder["figures"]> = {};

export function addFigures(folder: PluginFolder): void {
  for (const [name, draw] of Object.entries(folder.figures ?? {})) {
    if (name in drawings) throw new Error(`Two figures are named "${name}"`);
    drawings[name] = draw;
  }
}

export function drawFigure(figure: Figure): Element {
  const draw = drawings[figure.name];
  if (!draw) throw new Error(`This page has no figure named "${figure.name}"`);
  return draw(figure);
}
