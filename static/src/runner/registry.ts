import type { PluginClass, PluginFolder } from "../plugin-folder";
import { addFigures } from "./figures";

export const plugins: PluginClass[] = [];

export function canShow(kind: string): boolean {
  return plugins.some((plugin) => plugin.info.name === kind);
}

/** A name that is taken is refused, or one task's trials would be drawn by another's code. */
export function register(folder: PluginFolder): void {
  for (const plugin of folder.plugins) {
    const kind = plugin.info.name;
    if (canShow(kind)) throw new Error(`Two plugins are named "${kind}"`);
    plugins.push(plugin);
  }
  addFigures(folder);
}
