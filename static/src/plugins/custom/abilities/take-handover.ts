// Reads what the runner put into the frame's name, and keeps that up to date for the next page.
import {
  type Area,
  type Areas,
  asAreas,
  asStored,
  type FromAbilities,
  type Handover,
} from "../handover";

/** Returns whether there was room. */
export type Change = (area: Area, key: string, value: string | null) => boolean;

interface Taken {
  owner: string;
  areas: Areas;
  change: Change;
}

const TAKEN = Symbol.for("cuewave.handover");
/** Each name holds all the values, so a loop that stores many would otherwise stall the page. */
const MOST_WRITTEN_AT_ONCE = 2 ** 19;

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function fromRunner(handover: Handover): Taken {
  const setName = Object.getOwnPropertyDescriptor(window, "name")?.set?.bind(window);
  // Many a script has a global `name`, which would otherwise rename the frame.
  Object.defineProperty(window, "name", { value: handover.name, writable: true });
  const areas = asAreas(handover.stored);
  const tell = (message: FromAbilities) => parent.postMessage(message, "*");
  /** The characters of the names that were set since the script last gave way. */
  let written = 0;
  let due = false;

  function rename(): void {
    const name = JSON.stringify({ handover: { ...handover, stored: asStored(areas) } });
    written += name.length;
    setName?.(name);
  }

  function catchUp(): void {
    if (due) rename();
    due = false;
    written = 0;
  }

  const change: Change = (area, key, value) => {
    if (!areas[area].change(key, value)) return false;
    tell({ mark: handover.mark, change: { area, key, value } });
    if (!written) queueMicrotask(catchUp);
    // Chrome may give the next page the name that the frame had as the redirect was made.
    if (written < MOST_WRITTEN_AT_ONCE) rename();
    else due = true;
    return true;
  };
  tell({ mark: handover.mark });
  return { owner: handover.owner, areas, change };
}

/** For a page in a tab of its own, which can't know whose it is. */
function untilThePageCloses(): Taken {
  const areas = asAreas({});
  const change: Change = (area, key, value) => areas[area].change(key, value);
  return { owner: String(Math.random()), areas, change };
}

export function takeHandover(): Taken {
  const handover: Handover | undefined = attempt(() => JSON.parse(window.name).handover);
  const ofOuterPage = () => attempt((): Taken => Reflect.get(parent, TAKEN));
  const taken = handover ? fromRunner(handover) : (ofOuterPage() ?? untilThePageCloses());
  Object.defineProperty(window, TAKEN, { value: taken });
  return taken;
}
