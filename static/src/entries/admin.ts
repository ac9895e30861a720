import "htmx.org";
import "../admin/layout.css";
import "../styles/shared.css";
import "../admin/controls.css";
import "../admin/status.css";
import "../admin/tables.css";
import "../admin/data.css";
import "../admin/charts.css";
import "../admin/statement.css";
import "../admin/manual.css";
import { keepDrafts } from "../admin/drafts";
import { sendDroppedFile } from "../admin/dropping";
import { enhanceEditor } from "../admin/editor";

/** On a phone each row is stacked, and every cell shows its column's heading. */
function labelCells(): void {
  for (const table of document.querySelectorAll("table")) {
    const headings = [...table.querySelectorAll("th")].map((heading) => heading.textContent ?? "");
    for (const cell of table.querySelectorAll("td")) cell.dataset.label = headings[cell.cellIndex];
  }
}

async function copy(button: HTMLElement): Promise<void> {
  const code = button.previousElementSibling;
  if (!code) return;
  // Over plain HTTP there is no clipboard to write to, and the selection is left to copy by hand.
  getSelection()?.selectAllChildren(code);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(code.textContent ?? "");
  button.textContent = "Copied";
  setTimeout(() => button.replaceChildren("Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.matches("[data-copy]")) void copy(target);
});

document.addEventListener("submit", ({ submitter }) => {
  if (submitter instanceof HTMLButtonElement && submitter.dataset.busy) {
    submitter.textContent = submitter.dataset.busy;
    submitter.disabled = true;
  }
});

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () =>
    document.querySelector("#stale")?.removeAttribute("hidden"),
  );
}

document.addEventListener("htmx:afterSwap", labelCells);
labelCells();
for (const editor of document.querySelectorAll(".editor")) enhanceEditor(editor);
keepDrafts();
sendDroppedFile();
