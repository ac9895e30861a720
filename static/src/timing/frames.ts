export interface Frame {
  /** The frame's time stamp, on the clock that key events use. */
  time: number;
  /** The wait since the frame before, time asleep included. */
  gapMs: number;
  /** Half the screen's refresh interval: this frame is the nearest to any time that close. */
  reachMs: number;
}

const SLOWEST_REFRESH_MS = 34;
const SLEEP_MS = 1000;

const recentGaps = [1000 / 60];

/** On macOS and Linux the page's clock stands still while the computer sleeps. */
export function withSleep(pageMs: number, wallMs: number): number {
  return wallMs > pageMs + SLEEP_MS ? wallMs : pageMs;
}

function refreshMs(gapMs: number): number {
  if (gapMs > 0 && recentGaps.push(gapMs) > 15) recentGaps.shift();
  const median = [...recentGaps].sort((a, b) => a - b)[recentGaps.length >> 1] ?? 0;
  return Math.min(median, SLOWEST_REFRESH_MS);
}

/**
 * Calls `draw` on every animation frame until `signal` aborts. Given the time of the frame now
 * being drawn, it starts with that one.
 */
export function eachFrame(
  draw: (frame: Frame) => void,
  signal: AbortSignal,
  current?: number,
): void {
  let request = 0;
  let last: { time: number; wall: number } | undefined;
  const step = (time: number) => {
    const wall = Date.now();
    const gapMs = time - (last?.time ?? time);
    const wallGapMs = wall - (last?.wall ?? wall);
    last = { time, wall };
    request = requestAnimationFrame(step);
    draw({
      time,
      gapMs: withSleep(gapMs, wallGapMs),
      reachMs: refreshMs(gapMs) / 2,
    });
  };
  signal.addEventListener("abort", () => cancelAnimationFrame(request));
  if (current === undefined) request = requestAnimationFrame(step);
  else step(current);
}
