import "./pages.css";
import type { PluginFolder } from "../../plugin-folder";
import { currentTrial } from "../../runner/current-trial";
import { actions, button, card, html, prose } from "../../runner/dom";
import { drawFigure } from "../../runner/figures";
import { screenChanged } from "../../runner/input-guards";
import { _ } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { PAGES } from "./wire";

const pages = screenPlugin(PAGES, (show, finish, display) => {
  const last = show.pages.length - 1;
  let current = 0;
  // All pages lie in one spot, so the buttons stay put while someone leafs through.
  const leaves = show.pages.map(({ title, text_html, figure }) =>
    html(
      "div",
      { class: "leaf" },
      title && html("h1", {}, title),
      figure && html("div", { class: "figure" }, drawFigure(figure)),
      prose(text_html),
    ),
  );
  const back = button(_("Back"), () => turnTo(current - 1));
  const next = button("", () => (current < last ? turnTo(current + 1) : finish({})), "primary");
  const place = html("span", { class: "small" });

  function turnTo(index: number): void {
    if (index < 0 || index > last) return;
    current = index;
    for (const [i, leaf] of leaves.entries()) leaf.classList.toggle("turned", i !== index);
    if (index === 0 && document.activeElement === back) next.focus({ preventScroll: true });
    back.classList.toggle("turned", index === 0);
    next.textContent = index < last ? _("Next") : show.button;
    place.textContent = _("Page {page} of {pages}", { page: index + 1, pages: last + 1 });
    display.closest("main")?.scrollTo(0, 0);
    screenChanged();
  }

  function onKey(event: KeyboardEvent): void {
    const elsewhere = event.altKey || event.metaKey || document.querySelector("dialog[open]");
    if (event.repeat || elsewhere) return;
    if (event.key === "ArrowLeft") turnTo(current - 1);
    if (event.key === "ArrowRight") next.click();
  }

  const book = html("div", { class: "leaves", "aria-live": "polite" }, ...leaves);
  display.append(card("pages", "", book, actions(last > 0 && back, last > 0 && place, next)));
  turnTo(0);
  addEventListener("keydown", onKey, { signal: currentTrial().signal });
});

export default { plugins: [pages] } satisfies PluginFolder;
