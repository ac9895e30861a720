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
    ({ type, name }) =>
      STAMPS.includes(name) || !["hidden", "password", "file"].includes(type),
  );
}

/** The same on a page that is drawn again, wherever on it the form then is. */
function identity(form: HTMLFormElement): string {
  const named = [...form.querySelectorAll<HTMLInputElement>("[name]")]
    .filter(({ name }) => !/^(_|csrf_token$|version$|replacing$)/.test(name))
    .map(({ name, type, value }) => (["hidden", "submit"].includes(type) ? [name, value] : name));
  return JSON.stringify([form.getAttribute("action"), named]);
}

function isTicked(control: Control): control is HTMLInputElement {
  return control.type === "checkbox" || control.type === "radio";
}

function restore(form: HTMLFormElement, values: Drafts[string]): void {
  for (const [index, control] of controls(form).entries()) {
    if (isTicked(control)) control.checked = values[index] === true;
    else control.value = String(values[index]);
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.closest("details")?.setAttribute("open", "");
}

export function keepDrafts(): void {
  const forms = 'form[method="post"][autocomplete="off"]';
  const touched = new Set<HTMLFormElement>();

  function store(): void {
    if (!touched.size) return;
    const drafts: Drafts = {};
    for (const form of touched) {
      drafts[identity(form)] = controls(form).map((c) => (isTicked(c) ? c.checked : c.value));
    }
    history.replaceState({ drafts }, "");
  }

  for (const type of ["input", "change", "submit"]) {
    document.addEventListener(type, ({ target }) => {
      const form = target instanceof Element && target.closest<HTMLFormElement>(forms);
      if (!form || !controls(form).some(({ name }) => name === "_once")) return;
      // Storing would make Back fetch the question's address, which takes only a POST.
      if (form.closest("#question")) return;
      touched.add(form);
      if (type !== "input") store();
    });
  }
  addEventListener("beforeunload", store);

  const drafts: Drafts | undefined = history.state?.drafts;
  if (!drafts) return;
  const [arrival] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  if (arrival?.type !== "back_forward") return history.replaceState(null, "");
  for (const form of document.querySelectorAll<HTMLFormElement>(forms)) {
    const values = drafts[identity(form)];
    if (values) restore(form, values);
  }
}
