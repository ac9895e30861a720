const { ParameterType, card, currentTrial, dialogIsOpen, html, register, screenPlugin } =
  cuewaveRunner;

const info = {
  name: "parity",
  version: "1.0.0",
  parameters: { digit: { type: ParameterType.INT } },
  data: { said_odd: { type: ParameterType.BOOL } },
};

function hint(key, meaning) {
  return html("span", {}, html("kbd", {}, key), ` ${meaning}`);
}

const parity = screenPlugin(info, (show, finish, display) => {
  const hints = html("p", {}, hint("F", "odd"), hint("J", "even"));
  display.append(card("parity", String(show.digit), hints));

  function onKey(event) {
    const key = event.key.toLowerCase();
    if (event.repeat || dialogIsOpen()) return;
    if (key === "f" || key === "j") finish({ said_odd: key === "f" });
  }

  // The signal removes the listener when the trial ends.
  addEventListener("keydown", onKey, { signal: currentTrial().signal });
});

register({ plugins: [parity] });
