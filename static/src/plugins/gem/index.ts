import type { PluginFolder } from "../../plugin-folder";
import { figures } from "./figures";
import { query } from "./query";
import { gemTrial, targetTrial } from "./trials";

export default { plugins: [gemTrial, targetTrial, query], figures } satisfies PluginFolder;
