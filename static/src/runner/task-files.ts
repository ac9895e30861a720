// The scripts and styles of the study's tasks, which the first page lists after the runner's own.

import { _ } from "./language";
import { canShow } from "./registry";

export const taskScripts = [...document.querySelectorAll<HTMLScriptElement>("script[data-task]")];
const taskStyles = [...document.querySelectorAll<HTMLLinkElement>("link[data-task]")];

function fileName(url: string): string {
  return decodeURIComponent(new URL(url).pathname.replace(/.*\//, ""));
}

function notLoaded(url: string): string {
  return _(
    "The file {file} has not loaded. Please check your connection, allow scripts, and reload the page.",
    { file: fileName(url) },
  );
}

function ourFault(problem: string): string {
  return [
    problem,
    _("Please write to {contact}.", { contact: document.body.dataset.contact ?? "" }),
  ].join(" ");
}

function hasRules(link: HTMLLinkElement): boolean {
  try {
    return Boolean(link.sheet?.cssRules.length);
  } catch {
    // The rules of a sheet whose download broke off may not be read.
    return false;
  }
}

/** Settles when the script has run or failed to, with what went wrong if anything did. */
function outcome(script: HTMLScriptElement): Promise<string | null> {
  return new Promise((settle) => {
    script.addEventListener("error", () => settle(notLoaded(script.src)));
    script.addEventListener("load", () => settle(null));
    addEventListener("error", ({ filename, error, message }) => {
      if (filename === script.src || error?.stack?.includes(script.src)) {
        settle(
          ourFault(
            _("The file {file} could not run ({message}).", {
              file: fileName(script.src),
              message,
            }),
          ),
        );
      }
    });
  });
}

/** WebKit runs deferred scripts without waiting for the page's stylesheets. */
async function awaitStyles(notice: Element | null): Promise<void> {
  const links = document.querySelectorAll<HTMLLinkElement>("link[rel=stylesheet]");
  const awaited = [...links].find((link) => !hasRules(link));
  if (!awaited || document.readyState === "complete") return;
  notice?.replaceChildren(notLoaded(awaited.href));
  await new Promise((resolve) => addEventListener("load", resolve));
}

/**
 * Waits for the tasks' files, with `notice` naming the one that is awaited. Gives the reason why
 * the study can't be shown, or null. Call it as the runner's script runs, which is before they do.
 */
export async function awaitTasks(notice: Element | null): Promise<string | null> {
  for (const [{ src }, ran] of taskScripts.map((script) => [script, outcome(script)] as const)) {
    notice?.replaceChildren(notLoaded(src));
    const problem = await ran;
    if (problem) return problem;
  }
  await awaitStyles(notice);
  // Without its styles a task would run, and look nothing like what was designed.
  const unstyled = taskStyles.find((link) => !hasRules(link));
  if (unstyled) return notLoaded(unstyled.href);
  const kinds: string[] = JSON.parse(document.body.dataset.kinds ?? "[]");
  const unknown = kinds.find((kind) => !canShow(kind));
  if (!unknown) return null;
  return ourFault(_('This page has no plugin for trials of kind "{kind}".', { kind: unknown }));
}
