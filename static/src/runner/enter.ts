import type { PluginClass } from "../plugin-folder";
import type { Device, EnterReply } from "../protocol";
import { html } from "./dom";
import { showEnding } from "./ending";
import { guardInput } from "./input-guards";
import { _ } from "./language";
import { keepCredentials, keptCredentials, standing } from "./link-memory";
import { call, retryWhenBack } from "./network";
import { showProblem, withNotice } from "./notices";
import { Outbox } from "./outbox";
import { Session } from "./session";
import { keep, recall, storageWorks } from "./storage";
import { unsentWithdrawals, withdraw, withdrawalNotice } from "./withdrawal";

/**
 * Random, and kept for the study. It gets us back into our session if the reply that held the token
 * was lost, or the platform has given us a new link.
 */
function browserKey(): string {
  const name = `browser:${location.pathname}`;
  const key = recall<string>(name) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  keep(name, key);
  return key;
}

function device(): Device {
  return {
    screen_width: screen.width,
    screen_height: screen.height,
    window_width: innerWidth,
    window_height: innerHeight,
    pixel_ratio: devicePixelRatio,
    touch_only: matchMedia("(any-pointer: coarse) and (not (any-pointer: fine))").matches,
    time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? "",
    framed: window !== window.top,
    storage: storageWorks(),
  };
}

function ownWithdrawal() {
  return unsentWithdrawals().find(({ token }) => token === keptCredentials()?.token);
}

async function enter(browser: string): Promise<EnterReply> {
  // Without its styles a task would run, and look nothing like what was designed.
  if (!getComputedStyle(document.body).getPropertyValue("--ink")) {
    throw new Error(_("The file runner.css did not load. Please reload the page."));
  }
  const withdrawal = ownWithdrawal();
  if (withdrawal) return { ending: await withdraw(withdrawal) };
  // The same person may have come by another link.
  await sendWithdrawals();
  const earlier = keptCredentials();
  // First, because entering gives no credentials to send them with once the wave has closed.
  if (earlier) await new Outbox(earlier).drain();
  return call("enter", () => ({
    device: device(),
    touch_points: navigator.maxTouchPoints,
    token: earlier?.token ?? null,
    browser,
  }));
}

async function sendWithdrawals(): Promise<void> {
  await Promise.allSettled(unsentWithdrawals().map((request) => withdraw(request)));
}

/**
 * Readies the first page, or says what `problem` stands in the way. Only a withdrawal that was left
 * unsent needs no click, and it needs no task either.
 */
export function offerToBegin(
  stage: HTMLElement,
  button: HTMLButtonElement,
  plugins: PluginClass[],
  problem: string | null = null,
): void {
  if (ownWithdrawal()) {
    stage.replaceChildren();
    void begin(stage, plugins);
    return;
  }
  void sendWithdrawals();
  if (problem) {
    button.after(html("p", { class: "complaint", role: "alert" }, problem));
    return;
  }
  if (standing()) {
    const greeting = html("strong", {}, _("Welcome back."), " ");
    const next =
      standing() === "finished"
        ? _("Your visit is saved. Press Begin to see its last page again, or for your next visit.")
        : _("What you have finished is saved. Press Begin to carry on.");
    button.before(html("p", {}, greeting, next));
  }
  button.disabled = false;
  button.addEventListener("click", () => {
    button.disabled = true;
    void begin(stage, plugins);
  });
}

async function begin(stage: HTMLElement, plugins: PluginClass[]): Promise<void> {
  guardInput(stage);
  retryWhenBack();
  const browser = browserKey();
  let reply: EnterReply | null = null;
  while (!reply) {
    try {
      const wait = ownWithdrawal() ? withdrawalNotice() : { title: _("Getting ready") };
      reply = await withNotice(stage, wait, enter(browser));
    } catch (error) {
      await showProblem(stage, error);
    }
  }
  if ("token" in reply) keepCredentials(reply);
  const credentials = "token" in reply ? reply : keptCredentials();
  const ending = "ending" in reply ? reply.ending : null;
  if (credentials) {
    document.body.classList.add("running");
    await new Session(stage, { token: credentials.token, tab: credentials.tab }, plugins).run(
      ending,
    );
  } else if (ending) showEnding(stage, ending);
}
