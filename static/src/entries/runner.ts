import "../styles/participant.css";
import * as api from "../api";
import attractiveness from "../plugins/attractiveness";
import consent from "../plugins/consent";
import custom from "../plugins/custom";
import form from "../plugins/form";
import moneyChoice from "../plugins/money-choice";
import mood from "../plugins/mood";
import pages from "../plugins/pages";
import pause from "../plugins/pause";
import questionnaire from "../plugins/questionnaire";
import { localizeTimes } from "../runner/ending";
import { offerToBegin } from "../runner/enter";
import { plugins, register } from "../runner/registry";
import { awaitTasks } from "../runner/task-files";

const stage = document.querySelector<HTMLElement>("#stage");
const beginButton = document.querySelector<HTMLButtonElement>("#begin");
const notice = document.querySelector(".not-loaded");

[attractiveness, consent, custom, form, moneyChoice, mood, pages, pause, questionnaire].forEach(
  register,
);
Object.assign(window, { cuewaveRunner: api });
localizeTimes(document);

void awaitTasks(notice).then((problem) => {
  notice?.remove();
  if (stage && beginButton) offerToBegin(stage, beginButton, plugins, problem);
});
