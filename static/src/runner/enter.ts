import type { PluginClass } from "../plugin-folder";
import type { Credentials, Device, EnterReply } from "../protocol";
import { showEnding } from "./ending";
import { guardInput } from "./input-guards";
import { call, retryWhenBack } from "./network";
import { showProblem, withNotice } from "./notices";
import { Outbox } from "./outbox";
import { Session } from "./session";
import { keep, recall, storageWorks } from "./storage";

const linkKey = `link:${location.pathname}${location.search}`;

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

async function enter(browser: string): Promise<EnterReply> {
  // Without its styles a task would run, and look nothing like what was designed.
  if (!getComputedStyle(document.body).getPropertyValue("--ink")) {
    throw new Error("The file runner.css did not load. Please reload the page.");
  }
  const earlier = recall<Credentials>(linkKey);
  // First, because entering gives no credentials to send them with once the wave has closed.
  if (earlier) await new Outbox(earlier).drain();
  return call("enter", () => ({ device: device(), token: earlier?.token ?? null, browser }));
}

/** Everything from the click on Begin. */
export async function begin(stage: HTMLElement, plugins: PluginClass[]): Promise<void> {
  guardInput(stage);
  retryWhenBack();
  const browser = browserKey();
  let reply: EnterReply | null = null;
  while (!reply) {
    try {
      reply = await withNotice(stage, "Getting ready", enter(browser));
    } catch (error) {
      await showProblem(stage, error);
    }
  }
  if ("token" in reply) keep(linkKey, { token: reply.token, tab: reply.tab });
  const credentials = "token" in reply ? reply : recall<Credentials>(linkKey);
  const ending = "ending" in reply ? reply.ending : null;
  if (credentials) {
    document.body.classList.add("running");
    await new Session(stage, { token: credentials.token, tab: credentials.tab }, plugins).run(
      ending,
    );
  } else if (ending) showEnding(stage, ending);
}
