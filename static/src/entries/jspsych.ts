/*! jsPsych and its plugins: by Josh de Leeuw and contributors, under the MIT License. */
// The copy of jsPsych that the preset's example starts with, under the names of its own builds.
import jsPsychHtmlKeyboardResponse from "@jspsych/plugin-html-keyboard-response";
import jsPsychImageKeyboardResponse from "@jspsych/plugin-image-keyboard-response";
import jsPsychPreload from "@jspsych/plugin-preload";
import jsPsychSurveyText from "@jspsych/plugin-survey-text";
import * as jsPsychModule from "jspsych";

Object.assign(window, {
  jsPsychModule,
  initJsPsych: jsPsychModule.initJsPsych,
  jsPsychHtmlKeyboardResponse,
  jsPsychImageKeyboardResponse,
  jsPsychPreload,
  jsPsychSurveyText,
});
