// Keeps input that was meant for one screen from acting on another, or on the page around it.

const DOUBLE_CLICK_MS = 500;
const CONTROLS = "button, input, textarea, select, summary";

let changedAt = Number.NEGATIVE_INFINITY;

/** The runner calls this for each trial. A plugin calls it when it turns a page of its own. */
export function screenChanged(): void {
  changedAt = performance.now();
}

function cancel(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function dropSecondClick(event: MouseEvent): void {
  if (event.detail > 1 && performance.now() - changedAt < DOUBLE_CLICK_MS) cancel(event);
}

function guardKey(event: KeyboardEvent, stage: HTMLElement): void {
  const target = event.target instanceof Element ? event.target : document.body;
  if (event.key === "Enter" && event.repeat && !target.matches("textarea")) event.preventDefault();
  if (event.key !== " " || target.closest("dialog")) return;
  // On a screen with nothing to operate, space is the response key and nothing else.
  const ordinary = !stage.dataset.kind || stage.querySelector(CONTROLS);
  const typing = target.matches("input, textarea");
  if (!typing && (!ordinary || event.repeat || !target.closest(CONTROLS))) event.preventDefault();
}

export function guardInput(stage: HTMLElement): void {
  for (const type of ["mousedown", "mouseup", "click", "dblclick"] as const) {
    addEventListener(type, dropSecondClick, true);
  }
  // Firefox presses a button when space is released, whatever became of the key-down.
  for (const type of ["keydown", "keyup"] as const) {
    addEventListener(type, (event) => guardKey(event, stage), true);
  }
}
