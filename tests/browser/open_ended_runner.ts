// The runner, with a consent screen that sends rows as an open-ended trial would.
import { currentTrial } from "../../static/src/runner/current-trial";
import { offerToBegin } from "../../static/src/runner/enter";

class OpenEnded {
  static info = { name: "consent", version: "1.0.0", parameters: {}, data: {} };

  trial(): void {
    const { saveEntry, signal } = currentTrial();
    addEventListener("keydown", ({ key }) => saveEntry({ key }), { signal });
    signal.addEventListener("abort", () => document.body.classList.add("cleaned-up"));
  }
}

const button = document.querySelector("#begin") as HTMLButtonElement;
offerToBegin(document.querySelector("#stage") as HTMLElement, button, [OpenEnded]);
