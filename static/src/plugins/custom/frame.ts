// Makes the frame that a researcher's experiment runs in. It never shares an origin with this page,
// whose address holds the platform's ID: it has the experiments' own, or else none at all.
import { html } from "../../runner/dom";
import { _ } from "../../runner/language";
import { asStored, type FromAbilities, type Handover } from "./handover";
import { ownFilesUrl } from "./own-origin";
import { StoredValues } from "./stored-values";
import type { CustomShow } from "./wire";

// The server's policy for study files has the same list.
const SANDBOX =
  "allow-scripts allow-forms allow-modals allow-pointer-lock allow-downloads " +
  "allow-popups allow-popups-to-escape-sandbox";
const PATIENCE_MS = 4000;
const PATIENCE_FOR_DEVICES_MS = 20_000;

/** The own address answered, but no page of its has spoken. A blocker may stop only frames. */
let ownFrameIsSilent = false;

function cannotRecord(devices: string[]): Error {
  const host = document.body.dataset.ownFilesUrl?.split("/")[2]?.replace("*.", "");
  let need = _("This task needs your microphone and camera.");
  if (!devices.includes("camera")) need = _("This task needs your microphone.");
  if (!devices.includes("microphone")) need = _("This task needs your camera.");
  const cause = host
    ? _(
        "Your browser can't reach {host}. Please allow that address, or open your link on another network. What you have done so far is saved.",
        { host },
      )
    : _("This server has no address for experiments. Please tell the researcher.");
  return new Error(`${need} ${cause}`);
}

/** `name` is how the bridge learns whom it runs for. */
export async function makeFrame(
  show: CustomShow,
  name: string,
  signal: AbortSignal,
): Promise<HTMLIFrameElement> {
  const { devices } = show;
  const owner = `${location.pathname} ${show.told.subject}`;
  const [values, ownUrl] = await Promise.all([
    StoredValues.of(owner),
    devices.length
      ? ownFilesUrl(owner, PATIENCE_FOR_DEVICES_MS)
      : !ownFrameIsSilent && ownFilesUrl(owner, PATIENCE_MS),
  ]);
  // Browsers let nothing record that has no origin.
  if (devices.length && !ownUrl) throw cannotRecord(devices);
  if (ownUrl) ownFrameIsSilent = true;

  const mark = crypto.getRandomValues(new Uint32Array(4)).join("-");
  function onMessage({ data }: MessageEvent<FromAbilities | null>): void {
    if (data?.mark !== mark) return;
    if (ownUrl) ownFrameIsSilent = false;
    if (data.change) values.change(data.change);
  }
  addEventListener("message", onMessage, { signal });

  const handover: Handover = { name, mark, owner, stored: asStored(values.areas) };
  const allowed = ["fullscreen", "autoplay", "gamepad", ...devices];
  return html("iframe", {
    title: _("The task"),
    name: JSON.stringify({ handover }),
    sandbox: ownUrl ? `${SANDBOX} allow-same-origin` : SANDBOX,
    allow: allowed.map((feature) => `${feature} *`).join("; "),
    referrerpolicy: "no-referrer",
    src: (ownUrl || document.body.dataset.filesUrl) + show.address,
  });
}
