/**
 * Brings a form back as it was left, after Back or Forward. Browsers do this for the text alone,
 * and would put an old text beside a new version number, so the forms switch that off.
 */

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
type Drafts = Record<string, (string | boolean)[]>;

/** Hidden fields that belong to what was typed: which sending it is, and what it was based on. */
const STAMPS = ["_once", "version"];

function controls(form: HTMLFormElement): Control[] {
  return [...form.querySelectorAll<Control>("input, textarea, select")].filter(
    ({ type, name }) => STAMPS.includes(name) || !["hidden", "password", "file"].includes(type),
  );
}

/** The same on a page that is drawn again, wherever on it the form then is. */
function identity(form: HTMLFormElement): string {
  const named = [...form.querySelectorAll<HTMLInputElement>("[name]")]
    .filter(({ name }) => !/^(_|csrf_token$|version$|replacing$)/.test(name))
    .map(({ name, type, value }) => (["hidden", "submit"].includes(type) ? [name, value] : name));
  const address = new URL(form.getAttribute("action") ?? "", withoutFragment());
  return JSON.stringify([address.href, named]);
}

function isTicked(control: Control): control is HTMLInputElement {
  return control.type === "checkbox" || control.type === "radio";
}

function fileFields(form: HTMLFormElement): HTMLInputElement[] {
  return [...form.querySelectorAll<HTMLInputElement>("input[type=file]")];
}

/** A page can't choose a file again, and the form would go without it unnoticed. */
function askForFilesAgain(form: HTMLFormElement, hadFiles: Drafts[string]): void {
  for (const [index, field] of fileFields(form).entries()) {
    if (!hadFiles[index] || field.value || field.nextElementSibling?.matches(".note")) continue;
    const note = { className: "note late", textContent: "To send the file, choose it again." };
    field.after(Object.assign(document.createElement("span"), note));
  }
}

function restore(form: HTMLFormElement, values: Drafts[string]): void {
  askForFilesAgain(form, values.slice(controls(form).length));
  for (const [index, control] of controls(form).entries()) {
    if (isTicked(control)) control.checked = values[index] === true;
    else control.value = String(values[index]);
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.closest("details")?.setAttribute("open", "");
}

// A form whose rows come and go can't be filled in again, so `settings.ts` has it redrawn.
const FORMS = 'form[method="post"][autocomplete="off"]:not(.redrawn)';
const PREFIX = "cuewave drafts ";

function restoreAll(key: string): void {
  const drafts: Drafts = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  for (const form of document.querySelectorAll<HTMLFormElement>(FORMS)) {
    const values = drafts[identity(form)];
    if (values) restore(form, values);
  }
}

function storeAll(key: string, forms: Set<HTMLFormElement>): void {
  const drafts: Drafts = {};
  for (const form of forms) {
    drafts[identity(form)] = [
      ...controls(form).map((c) => (isTicked(c) ? c.checked : c.value)),
      ...fileFields(form).map((field) => Boolean(field.value)),
    ];
  }
  sessionStorage.setItem(key, JSON.stringify(drafts));
}

function forgetAll(): void {
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
  }
}

function withoutFragment(): string {
  return location.origin + location.pathname + location.search;
}

/** A sending that fails would take this page's place in the history, if both had one address. */
function keepPlaceInHistory(form: HTMLFormElement): void {
  if (!form.matches('[method="post"]:not([action])')) return;
  form.setAttribute("action", withoutFragment());
  history.replaceState(history.state, "", "#sent");
}

export function keyOfThisVisit(): string {
  // Where history entries have no keys, all visits to a page share its latest draft.
  const { navigation } = window as { navigation?: { currentEntry: { key: string } | null } };
  return PREFIX + (navigation?.currentEntry?.key ?? withoutFragment());
}

export function arrivedBy(): NavigationTimingType | undefined {
  return (performance.getEntriesByType("navigation") as PerformanceNavigationTiming[])[0]?.type;
}

export function keepDrafts(): void {
  const key = keyOfThisVisit();
  const touched = new Set<HTMLFormElement>();
  for (const type of ["input", "submit"]) {
    document.addEventListener(type, ({ target }) => {
      const form = target instanceof Element && target.closest<HTMLFormElement>(FORMS);
      if (form) touched.add(form);
    });
  }
  document.addEventListener("submit", ({ target }) => {
    if (target instanceof HTMLFormElement) keepPlaceInHistory(target);
  });
  addEventListener("pagehide", () => {
    if ([...touched].some((form) => form.matches(".sign-out"))) forgetAll();
    else if (touched.size) storeAll(key, touched);
  });
  addEventListener("pageshow", ({ persisted }) => persisted && restoreAll(key));

  if (arrivedBy() === "back_forward") restoreAll(key);
  else if (arrivedBy() === "reload") sessionStorage.removeItem(key);
}
