// Past its limit on sounds and videos, Chrome gives the reason only to an element that is in no
// document, and jsPsych then says no more than that loading failed.
import { record } from "./findings";

const REFUSED = /error creating media player/i;
const TOO_MANY =
  "The browser refused to open another sound or video. Chrome allows a page 1,000 at once, on " +
  "any server. Preload only the files that one person needs, or turn on jsPsych's use_webaudio.";

function onError(this: HTMLMediaElement): void {
  if (REFUSED.test(this.error?.message ?? "")) record("error", TOO_MANY);
}

export function watchPlayers(): void {
  const own = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "src");
  Object.defineProperty(HTMLMediaElement.prototype, "src", {
    ...own,
    set(this: HTMLMediaElement, address) {
      this.addEventListener("error", onError);
      own?.set?.call(this, address);
    },
  });
  // An address that is given to the constructor does not pass through the setter.
  window.Audio = new Proxy(Audio, {
    construct(...given) {
      const sound: HTMLAudioElement = Reflect.construct(...given);
      sound.addEventListener("error", onError);
      return sound;
    },
  });
}
