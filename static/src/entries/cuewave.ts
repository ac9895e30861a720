import { makeBridge } from "../plugins/custom/bridge";

// A page that loads this twice must still count as one attempt.
if (!Object.hasOwn(window, "cuewave")) Object.assign(window, { cuewave: makeBridge() });
