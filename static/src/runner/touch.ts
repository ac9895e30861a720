/** Whether a finger is the usual way to point. Style sheets ask the same with `pointer: coarse`. */
export function byTouch(): boolean {
  return matchMedia("(pointer: coarse)").matches;
}

/**
 * iOS zooms in on a field with small type, as jsPsych's are, unless the page has a largest scale.
 * It still lets people zoom by hand, which Android would not.
 */
export function avoidZoomOnFocus(signal: AbortSignal): void {
  const viewport = document.querySelector<HTMLMetaElement>("meta[name=viewport]");
  if (!viewport || !CSS.supports("-webkit-touch-callout", "none")) return;
  const { content } = viewport;
  viewport.content += ", maximum-scale=1";
  signal.addEventListener("abort", () => Object.assign(viewport, { content }));
}
