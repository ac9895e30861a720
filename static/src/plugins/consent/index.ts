import "./consent.css";
import type { PluginFolder } from "../../plugin-folder";
import { actions, button, card, html, inline, prose } from "../../runner/dom";
import { screenPlugin } from "../../runner/screen-plugin";
import { CONSENT } from "./wire";

const consent = screenPlugin(CONSENT, (show, finish, display) => {
  const conditions = show.who_may_take_part_html.map((line) => html("li", {}, inline(line)));
  const who = html(
    "div",
    { class: "who" },
    html("h2", {}, "Who may take part"),
    html("ul", {}, ...conditions),
    html("p", {}, "By agreeing, you confirm that this describes you."),
  );
  const choice = actions(
    button("I agree to take part", () => finish({ agreed: true }), "primary"),
    button("I do not agree", () => finish({ agreed: false })),
  );
  const contact = html("p", {}, `Questions? Write to ${document.body.dataset.contact}.`);
  display.append(
    card(
      "consent",
      show.title,
      prose(show.text_html),
      contact,
      conditions.length > 0 && who,
      choice,
    ),
  );
});

export default { plugins: [consent] } satisfies PluginFolder;
