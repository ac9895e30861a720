import { dialogIsOpen } from "./attention";

/** One stay of the key in the down position, in event time stamps. */
interface Stroke {
  /** Minus infinity if the key went down before we were watching. */
  down: number;
  up: number;
  /** It was made to end a pause, so it is no response. */
  endsPause?: boolean;
}

// A held key need not repeat, so a later trial has no other way to learn of it.
let heldOver = false;

function isSpace(event: KeyboardEvent): boolean {
  return event.code === "Space" || event.key === " ";
}

function belongsElsewhere({ target }: KeyboardEvent): boolean {
  return dialogIsOpen() || (target instanceof Element && target.matches(":read-write"));
}

function rememberUntilReleased(): void {
  heldOver = true;
  const waiting = new AbortController();
  const forget = () => {
    heldOver = false;
    waiting.abort();
  };
  const { signal } = waiting;
  window.addEventListener("keyup", (key) => isSpace(key) && forget(), { signal, capture: true });
  window.addEventListener("blur", forget, { signal });
}

/** Records the space bar, and keeps it from scrolling or pressing buttons, until `signal` aborts. */
export class SpaceBar {
  /** While set, it takes the fresh presses, which then are not the trial's. */
  onPress: (() => void) | null = null;
  private readonly strokes: Stroke[] = heldOver ? [{ down: -Infinity, up: Infinity }] : [];

  constructor(signal: AbortSignal) {
    window.addEventListener("keydown", (event) => this.keyDown(event), { signal, capture: true });
    window.addEventListener("keyup", (event) => this.keyUp(event), { signal, capture: true });
    // The release will go to another window.
    window.addEventListener("blur", (event) => this.release(event.timeStamp), { signal });
    signal.addEventListener("abort", () => this.isDown() && rememberUntilReleased());
  }

  /** The times of the fresh presses from `start` up to, but not including, `end`. */
  pressesBetween(start: number, end: number): number[] {
    const presses = this.strokes.filter(({ endsPause }) => !endsPause);
    return presses.map(({ down }) => down).filter((time) => time >= start && time < end);
  }

  wasHeldAt(time: number): boolean {
    return this.strokes.some(({ down, up }) => down < time && up > time);
  }

  private isDown(): boolean {
    return this.strokes.some(({ up }) => up === Infinity);
  }

  private keyDown(event: KeyboardEvent): void {
    if (!isSpace(event) || belongsElsewhere(event)) return;
    event.preventDefault();
    // Remote desktops send repeats without marking them as such.
    if (this.isDown()) return;
    const down = event.repeat ? -Infinity : event.timeStamp;
    this.strokes.push({ down, up: Infinity, endsPause: this.onPress !== null });
    if (!event.repeat) this.onPress?.();
  }

  private keyUp(event: KeyboardEvent): void {
    if (!isSpace(event)) return;
    if (!belongsElsewhere(event)) {
      // Firefox presses a focused button on the release.
      event.preventDefault();
      if (this.strokes.length === 0) this.strokes.push({ down: -Infinity, up: Infinity });
    }
    this.release(event.timeStamp);
  }

  private release(time: number): void {
    for (const stroke of this.strokes) stroke.up = Math.min(stroke.up, time);
  }
}
