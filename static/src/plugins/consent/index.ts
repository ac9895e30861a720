import "./consent.css";
import type { PluginFolder } from "../../plugin-folder";
import { actions, button, card, html, inline, prose } from "../../runner/dom";
import { _ } from "../../runner/language";
import { screenPlugin } from "../../runner/screen-plugin";
import { CONSENT } from "./wire";

const consent = screenPlugin(CONSENT, (show, finish, display) => {
  const conditions = show.who_may_take_part_html.map((line) => html("li", {}, inline(line)));
  const who = html(
    "div",
    { class: "who" },
    html("h2", {}, _("Who may take part")),
    html("ul", {}, ...conditions),
    html("p", {}, _("By agreeing, you confirm that this describes you.")),
  );
  const choice = actions(
    button(_("I agree to take part"), () => finish({ agreed: true }), "primary"),
    button(_("I do not agree"), () => finish({ agreed: false })),
  );
  const { contact = "" } = document.body.dataset;
  display.append(
    card(
      "consent",
      show.title,
      prose(show.text_html),
      html("p", {}, _("Questions? Write to {contact}.", { contact })),
      conditions.length > 0 && who,
      choice,
    ),
  );
});

export default { plugins: [consent] } satisfies PluginFolder;
