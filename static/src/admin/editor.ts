/** Numbers the study file's lines, and keeps its problems and the help for a key beside them. */

import "./editor.css";
import { element, followCursor, withCode } from "./key-help";

type Problem = { line: number; message: string };

export function enhanceEditor(editor: Element): void {
  const area = editor.querySelector("textarea");
  const gutter = editor.querySelector(".gutter");
  const list = editor.querySelector(".problems");
  const help = editor.querySelector<HTMLElement>("[data-keys]");
  if (!area || !gutter || !list || !help) return;

  const problems = [...document.querySelectorAll<HTMLElement>("[data-line]")].map(
    ({ dataset }) => ({ line: Number(dataset.line), message: dataset.message ?? "" }),
  );
  const showHelp = followCursor(area, help);
  let lines = area.value.split("\n");

  const goTo = ({ line }: Problem) => {
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    area.setSelectionRange(start, start);
    area.focus({ preventScroll: true });
    gutter.children[line - 1]?.scrollIntoView({ block: "center" });
    showHelp();
  };

  const draw = () => {
    area.rows = lines.length + 1;
    gutter.replaceChildren(...lines.map((_, index) => element("div", String(index + 1))));
    for (const { line, message } of problems) {
      gutter.children[line - 1]?.setAttribute("data-problem", message);
    }
    list.replaceChildren(...problems.map((each) => note(each, () => goTo(each))));
  };

  area.addEventListener("input", () => {
    const before = lines;
    lines = area.value.split("\n");
    if (lines.length === before.length) return;
    moveWithTheirLines(problems, before, lines);
    draw();
  });
  draw();
  showHelp();
  if (problems[0]) goTo(problems[0]);
}

function moveWithTheirLines(problems: Problem[], before: string[], after: string[]): void {
  const differing = before.findIndex((line, index) => line !== after[index]);
  const firstChanged = differing < 0 ? before.length : differing;
  const added = after.length - before.length;
  for (const problem of problems) {
    const wasEdited =
      problem.line - 1 === firstChanged && after[firstChanged + added] !== before[firstChanged];
    if (problem.line > firstChanged && !wasEdited) {
      problem.line = Math.max(firstChanged + 1, problem.line + added);
    }
  }
}

function note({ line, message }: Problem, go: () => void): HTMLElement {
  const button = element("button", `Line ${line}`);
  Object.assign(button, { type: "button", className: "plain", onclick: go });
  const made = element("p", button, ": ", ...withCode(message));
  made.className = "note failed";
  return made;
}
