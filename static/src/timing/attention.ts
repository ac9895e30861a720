export function dialogIsOpen(): boolean {
  return document.querySelector("dialog[open]") !== null;
}

/** True when the person can't both see the task and send it a key press. */
export function isAway(): boolean {
  return document.hidden || !document.hasFocus() || dialogIsOpen();
}
