import { openConsentForm, openHelp } from "./dialogs";
import { html } from "./dom";
import { _ } from "./language";
import { byTouch } from "./touch";

function toggleFullScreen(): void {
  const change = document.fullscreenElement
    ? document.exitFullscreen()
    : document.documentElement.requestFullscreen();
  // It is optional, so a browser that says no is no problem.
  change.catch(() => {});
}

/** The strip above the stage, from consent until the ending. */
export class Bar {
  private readonly progress = html("progress", { "aria-label": _("Progress"), max: 1, value: 0 });
  private readonly element: HTMLElement;

  constructor(
    private readonly stage: HTMLElement,
    withdraw: () => void,
  ) {
    const fullScreen = this.button(_("Full screen"), toggleFullScreen);
    document.addEventListener("fullscreenchange", () => {
      fullScreen.textContent = document.fullscreenElement
        ? _("Exit full screen")
        : _("Full screen");
    });
    const help = document.querySelector("#help .prose");
    this.element = html(
      "header",
      { class: "bar" },
      this.progress,
      help && this.button(_("Help"), () => openHelp(help.cloneNode(true))),
      document.querySelector("#consent-text") && this.button(_("Consent form"), openConsentForm),
      // A phone's bar has no room for it.
      document.fullscreenEnabled &&
        !(byTouch() && Math.min(screen.width, screen.height) < 600) &&
        fullScreen,
      this.button(_("Withdraw"), withdraw),
    );
  }

  show(): void {
    if (!this.element.isConnected) this.stage.before(this.element);
  }

  hide(): void {
    this.element.remove();
  }

  setProgress(share: number): void {
    this.progress.value = share;
  }

  private button(label: string, act: () => void): HTMLButtonElement {
    const button = html("button", { type: "button", class: "quiet" }, label);
    button.addEventListener("click", (event) => {
      // A button that kept the focus would take the next press of space.
      this.stage.focus();
      if (event.detail < 2) act();
    });
    return button;
  }
}
