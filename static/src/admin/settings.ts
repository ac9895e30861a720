/**
 * The forms of Setup work without this: a button that adds or moves a row sends the form, and the
 * server draws it again. Here that happens in place, and the preview follows what is typed.
 */

import { arrivedBy, keyOfThisVisit } from "./drafts";

const PAUSE_MS = 700;
const LONGEST_WAIT_MS = 20_000;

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
async function drawn(fields: URLSearchParams): Promise<Document | null> {
  try {
    const reply = await fetch(location.href, {
      method: "POST",
      body: fields,
      signal: AbortSignal.timeout(LONGEST_WAIT_MS),
    });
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

interface Draft {
  fields: string;
  wasSent: boolean;
}

/** Back brings what was typed, with its rows. What was saved has no draft, but the new version. */
async function keepAcrossBack(form: HTMLFormElement): Promise<void> {
  // The answer to a refused form would otherwise ask, on Back, to be sent again.
  history.replaceState(null, "");
  const key = `${keyOfThisVisit()} settings`;
  const typed = () => String(fieldsOf(form, "draw"));
  const untouched = document.querySelector("#not-saved") ? "" : typed();
  const version = form.elements.namedItem("version") as HTMLInputElement;
  const draft: Draft | null = JSON.parse(sessionStorage.getItem(key) ?? "null");
  let wasSent = false;
  let isSigningOut = false;
  document.addEventListener("submit", ({ target }) => {
    wasSent = target === form;
    isSigningOut = target instanceof Element && target.matches(".sign-out");
  });
  addEventListener("pagehide", () => {
    if (isSigningOut || (!wasSent && typed() === untouched)) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify({ fields: typed(), wasSent }));
  });
  addEventListener("pageshow", ({ persisted }) => persisted && wasSent && location.reload());

  const fields = new URLSearchParams(draft?.fields);
  const isSaved = draft?.wasSent && fields.get("version") !== version.value;
  document.querySelector("#added-already")?.toggleAttribute("hidden", !isSaved);
  if (!draft || isSaved || arrivedBy() !== "back_forward") return;
  fields.set("csrf_token", fieldsOf(form, "").get("csrf_token") ?? "");
  form.setAttribute("aria-busy", "true");
  const page = await drawn(fields);
  form.removeAttribute("aria-busy");
  if (!page) return;
  version.value = fields.get("version") ?? version.value;
  showFields(page);
  showPreview(page);
}

export function enhanceSettings(): void {
  const form = document.querySelector("#fields")?.closest("form");
  if (!form) return;
  const preview = document.querySelector(".preview");
  let timer = 0;
  let latest = 0;
  let redrawing = keepAcrossBack(form).catch(() => {});

  /** What is typed while the server draws would be drawn over, so then it is asked again. */
  async function redraw(form: HTMLFormElement, action: string): Promise<void> {
    clearTimeout(timer);
    latest += 1;
    preview?.removeAttribute("aria-busy");
    const sent = String(fieldsOf(form, action));
    form.setAttribute("aria-busy", "true");
    const page = await drawn(fieldsOf(form, action));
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
    if (!preview) return;
    const asked = ++latest;
    preview.setAttribute("aria-busy", "true");
    timer = window.setTimeout(async () => {
      const page = await drawn(fieldsOf(form, "draw"));
      if (asked !== latest) return;
      if (page) showPreview(page);
      preview.removeAttribute("aria-busy");
    }, PAUSE_MS);
  });
  document.querySelector<HTMLElement>("#not-saved")?.focus();
}

export function enhancePicture(): void {
  // If the page has been drawn again by then, a double click's second half hits another part.
  document.querySelector<HTMLElement>(".picture")?.addEventListener("click", (event) => {
    const isOnAButton = event.target instanceof HTMLButtonElement;
    if (isOnAButton && event.detail > 1) event.preventDefault();
  });
  // After a move, the keyboard goes on from the part that moved.
  const moved = document.getElementById(location.hash.slice(1));
  if (!moved?.closest(".picture")) return;
  const target = moved.matches(":disabled") ? moved.closest("li")?.querySelector("a") : moved;
  addEventListener("load", () => target?.focus());
}
