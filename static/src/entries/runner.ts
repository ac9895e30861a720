import "../styles/participant.css";
import folders from "plugin-folders";
import { localizeTimes } from "../runner/ending";
import { offerToBegin } from "../runner/enter";
import { addFigures } from "../runner/figures";

const stage = document.querySelector<HTMLElement>("#stage");
const beginButton = document.querySelector<HTMLButtonElement>("#begin");

folders.forEach(addFigures);
localizeTimes(document);
document.querySelector(".not-loaded")?.remove();

if (stage && beginButton) {
  const plugins = folders.flatMap((folder) => folder.plugins);
  offerToBegin(stage, beginButton, plugins);
}
