/**
 * The forms of Setup work without this: a button that adds or moves a row sends the form, and the
 * server draws it again. Here that happens in place, and the preview follows what is typed.
 */

const PAUSE_MS = 700;

function fieldsOf(form: HTMLFormElement, action: string): URLSearchParams {
  const fields = new URLSearchParams();
  // Drawing changes nothing, so it is sent without the stamp that makes a form act once.
  new FormData(form).forEach((value, name) => {
    if (name !== "_once") fields.append(name, String(value));
  });
  fields.set("do", action);
  return fields;
}

/** Null if the answer is not the form, as when the sign-in has lapsed or the network is away. */
async function drawn(form: HTMLFormElement, action: string): Promise<Document | null> {
  try {
    const reply = await fetch(location.href, { method: "POST", body: fieldsOf(form, action) });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    return reply.ok && page.querySelector("#fields") ? page : null;
  } catch {
    return null;
  }
}

function showPreview(page: Document): void {
  const [old, fresh] = [document, page].map((each) => each.querySelector("#preview"));
  if (old && fresh && old.innerHTML !== fresh.innerHTML) old.replaceWith(fresh);
}

function showFields(page: Document): void {
  const [old, fresh] = [document, page].map((each) => each.querySelector("#fields"));
  if (!old || !fresh) return;
  for (const { id } of old.querySelectorAll("details[open]")) {
    page.getElementById(id)?.setAttribute("open", "");
  }
  const focused = document.activeElement?.id ?? "";
  old.replaceWith(fresh);
  const again = document.getElementById(focused);
  if (again?.matches(":enabled:not(.adds)")) again.focus();
  else focusTheMarked();
}

function focusTheMarked(): void {
  const controls = ":is(input:not([type=hidden]), select, textarea, .adds)";
  document.querySelector<HTMLElement>(`[data-focus] ${controls}`)?.focus();
}

export function enhanceSettings(): void {
  const form = document.querySelector("#fields")?.closest("form");
  if (!form) return;
  let timer = 0;
  let latest = 0;
  let redrawing = Promise.resolve();

  /** What is typed while the server draws would be drawn over, so then it is asked again. */
  async function redraw(form: HTMLFormElement, action: string): Promise<void> {
    clearTimeout(timer);
    latest += 1;
    const sent = String(fieldsOf(form, action));
    form.setAttribute("aria-busy", "true");
    const page = await drawn(form, action);
    if (page && sent !== String(fieldsOf(form, action))) return redraw(form, action);
    form.removeAttribute("aria-busy");
    document.querySelector("#unanswered")?.toggleAttribute("hidden", page !== null);
    if (!page) return;
    showFields(page);
    showPreview(page);
  }

  const waiting = new Set<string>();
  function queue(form: HTMLFormElement, action: string): void {
    // The second click of a double click would add a second row.
    if (waiting.has(action)) return;
    waiting.add(action);
    redrawing = redrawing.then(() => redraw(form, action)).then(() => void waiting.delete(action));
  }

  form.addEventListener("click", (event) => {
    const button = event.target instanceof Element && event.target.closest("button[name=do]");
    if (!(button instanceof HTMLButtonElement)) return;
    event.preventDefault();
    if (event.detail < 2) queue(form, button.value);
  });
  form.addEventListener("change", ({ target }) => {
    if (target instanceof Element && target.matches("[data-redraws]")) queue(form, "draw");
  });
  form.addEventListener("input", () => {
    clearTimeout(timer);
    if (!document.querySelector("#preview")) return;
    timer = window.setTimeout(async () => {
      const asked = ++latest;
      const page = await drawn(form, "draw");
      if (page && asked === latest) showPreview(page);
    }, PAUSE_MS);
  });
  document.querySelector<HTMLElement>("#not-saved")?.focus();
}

/** After a move in the picture, the keyboard goes on from the part that moved. */
export function focusWhatMoved(): void {
  const moved = document.getElementById(location.hash.slice(1));
  if (!moved?.closest(".picture")) return;
  const target = moved.matches(":disabled") ? moved.closest("li")?.querySelector("a") : moved;
  addEventListener("load", () => target?.focus());
}
