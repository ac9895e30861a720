/** Numbers the study file's lines, and sets each problem beside the line that it is about. */
export function enhanceEditor(editor: Element): void {
  const area = editor.querySelector("textarea");
  const gutter = editor.querySelector(".gutter");
  if (!area || !gutter) return;

  const problems = new Map<number, string>();
  for (const item of document.querySelectorAll<HTMLElement>("[data-line]")) {
    problems.set(Number(item.dataset.line), item.dataset.message ?? "");
  }

  const draw = () => {
    const lines = area.value.split("\n");
    area.rows = lines.length + 1;
    gutter.replaceChildren(...lines.map((_, index) => lineNumber(index + 1, problems)));
  };
  area.addEventListener("input", () => {
    // Once lines have moved, the marks would point at the wrong ones.
    if (area.value.split("\n").length !== gutter.childElementCount) problems.clear();
    draw();
  });
  draw();

  const [first] = problems.keys();
  if (first !== undefined) {
    const end = area.value.split("\n").slice(0, first).join("\n").length;
    area.setSelectionRange(end, end);
    area.focus({ preventScroll: true });
    gutter.children[first - 1]?.scrollIntoView({ block: "center" });
  }
}

function lineNumber(line: number, problems: Map<number, string>): HTMLElement {
  const number = document.createElement("div");
  number.textContent = String(line);
  const message = problems.get(line);
  if (message !== undefined) number.dataset.problem = message;
  return number;
}
