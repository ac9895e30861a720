import { actions, button, card, html } from "./dom";
import { screenChanged } from "./input-guards";
import { _ } from "./language";

const NOTICE_AFTER_MS = 1000;
const WORRY_AFTER_MS = 8000;

export function showScreen(stage: HTMLElement, ...content: Node[]): void {
  stage.replaceChildren(...content);
  stage.scrollTo(0, 0);
  stage.tabIndex = 0;
  stage.focus();
  screenChanged();
}

function contactLine(): HTMLElement | null {
  const { contact } = document.body.dataset;
  if (!contact) return null;
  return html("p", { class: "small" }, _("If this goes on, write to {contact}.", { contact }));
}

export interface Wait {
  title: string;
  whileOffline?: string;
}

const ANSWERS_ARE_KEPT = _(
  "Please stay on this page, and check your internet connection. Your answers are kept here, and the study will carry on by itself as soon as it can.",
);

/** Covers the stage with a notice if `work` is not done almost at once. */
export async function withNotice<T>(
  stage: HTMLElement,
  { title, whileOffline = ANSWERS_ARE_KEPT }: Wait,
  work: Promise<T>,
  stop?: AbortSignal,
): Promise<T> {
  const heading = html("h1");
  const text = html("p");
  const help = html("div");
  const spinner = html("div", { class: "spinner" });
  const panel = card("notice", "", spinner, html("div", { role: "status" }, heading, text), help);
  const cover = html("div", { class: "cover" }, panel);
  let slow = false;

  function update(): void {
    const trouble = slow || !navigator.onLine;
    panel.dataset.notice = trouble ? "offline" : "saving";
    heading.textContent = trouble ? _("Waiting for a connection") : title;
    text.textContent = trouble
      ? whileOffline
      : _("Please stay on this page. This should only take a moment.");
    help.replaceChildren((slow && contactLine()) || "");
  }

  const timers = [
    setTimeout(() => {
      stage.scrollTo(0, 0);
      stage.append(cover);
      update();
    }, NOTICE_AFTER_MS),
    setTimeout(() => {
      slow = true;
      update();
    }, WORRY_AFTER_MS),
  ];
  const dismiss = () => {
    timers.forEach(clearTimeout);
    cover.remove();
    stop?.removeEventListener("abort", dismiss);
  };
  stop?.addEventListener("abort", dismiss);
  try {
    return await work;
  } finally {
    dismiss();
  }
}

/** Resolves when the person asks to try again, or on `stop`. */
export function showProblem(stage: HTMLElement, error: unknown, stop?: AbortSignal): Promise<void> {
  const message = error instanceof Error ? error.message : String(error);
  return new Promise((resolve) => {
    stop?.addEventListener("abort", () => resolve());
    const retry = () => {
      stage.replaceChildren();
      resolve();
    };
    const panel = card(
      "problem",
      _("Something went wrong"),
      html("p", {}, _("It is not your fault, and what you have finished is kept.")),
      actions(
        button(_("Try again"), retry, "primary"),
        button(_("Reload the page"), () => location.reload()),
      ),
      contactLine(),
      html("p", { class: "small" }, _("The message to quote:"), " ", html("samp", {}, message)),
    );
    showScreen(stage, panel);
  });
}
