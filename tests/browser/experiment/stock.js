// Stock plugins only, written so that it runs on jsPsych 7 and on 8.
const jsPsych = initJsPsych({
  on_finish: () => {
    jsPsych.data.get().addToLast({ interactions: jsPsych.data.getInteractionData().json() });
    jsPsych.data.addProperties({ version: jsPsych.version()[0] });
    cuewave.keep({ visits: (cuewave.kept.visits ?? 0) + 1 });
    console.log(`DATA ${jsPsych.data.get().json()}`);
  },
  on_trial_start: (trial) => {
    document.body.dataset.type = trial.type.info.name;
    document.body.dataset.rows = jsPsych.data.get().count();
  },
});
jsPsych.data.addProperties({
  subject: cuewave.subject,
  wave: cuewave.wave,
  colour: cuewave.cell.colour,
  seed: cuewave.seed,
  visits_before: cuewave.kept.visits ?? 0,
});

const pictures = ["../static/img/teal.svg", "../static/img/amber.svg"];
const loop = {
  timeline: [
    {
      type: jsPsychImageKeyboardResponse,
      stimulus: jsPsych.timelineVariable("picture"),
      choices: ["f", "j"],
      data: { task: "test" },
      on_finish: (row) => {
        row.correct = row.response === "f";
      },
    },
  ],
  timeline_variables: pictures.map((picture) => ({ picture })),
  loop_function: (data) => data.filter({ correct: false }).count() > 0,
};

cuewave.run(jsPsych, [
  { type: jsPsychPreload, images: pictures, audio: ["../static/beep.wav"] },
  { type: jsPsychHtmlKeyboardResponse, stimulus: "<p style='color: teal'>Press a key</p>" },
  loop,
  { type: jsPsychAudioKeyboardResponse, stimulus: "../static/beep.wav", trial_duration: 50 },
  { type: jsPsychSurveyText, questions: [{ name: "comment", prompt: "Any comments?" }] },
]);
