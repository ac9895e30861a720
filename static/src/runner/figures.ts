import type { PluginFolder } from "../plugin-folder";
import type { Figure } from "../protocol";

const drawings: NonNullable<PluginFolder["figures"]> = {};

export function addFigures(folder: PluginFolder): void {
  Object.assign(drawings, folder.figures);
}

export function drawFigure(figure: Figure): Element {
  const draw = drawings[figure.name];
  if (!draw) throw new Error(`This page has no figure named "${figure.name}"`);
  return draw(figure);
}
