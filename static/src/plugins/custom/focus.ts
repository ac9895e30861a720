/** Hands the keyboard back to the frame whenever nothing on the page around it has a use for it. */
export function keepFocusIn(frame: HTMLIFrameElement, signal: AbortSignal): void {
  function reclaim(): void {
    const idle = document.activeElement?.contains(frame) && document.activeElement !== frame;
    if (idle && !document.querySelector("dialog[open]")) frame.focus();
  }
  for (const type of ["load", "focusin", "pointerup", "close", "fullscreenchange"]) {
    document.addEventListener(type, () => setTimeout(reclaim), { signal, capture: true });
  }
}
