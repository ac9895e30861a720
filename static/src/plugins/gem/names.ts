// What a screen reader calls each gem.
import { _ } from "../../runner/language";
import type { Edge } from "./cues";

const NAMES: Record<string, string> = {
  brilliant: _("The brilliant gem"),
  tablet: _("The tablet gem"),
  heart: _("The heart gem"),
  star: _("The star gem"),
  triangle: _("The triangle gem"),
  round: _("The round gem"),
  marquise: _("The marquise gem"),
  cross: _("The cross gem"),
  pear: _("The pear gem"),
  hexagon: _("The hexagon gem"),
  sparkle: _("The sparkle gem"),
  fan: _("The fan gem"),
  kite: _("The kite gem"),
  pentagon: _("The pentagon gem"),
  clover: _("The clover gem"),
  hourglass: _("The hourglass gem"),
  shield: _("The shield gem"),
  spire: _("The spire gem"),
  sun: _("The sun gem"),
  trefoil: _("The trefoil gem"),
  arrow: _("The arrow gem"),
  ingot: _("The ingot gem"),
  flower: _("The flower gem"),
  shard: _("The shard gem"),
  cushion: _("The cushion gem"),
};

export function gemName(shape: string, edge?: Edge): string {
  const gem = NAMES[shape] ?? shape;
  if (edge === "orange") return _("{gem}, with its orange edge", { gem });
  return edge ? _("{gem}, with its blue edge", { gem }) : gem;
}
