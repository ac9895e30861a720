// A flanker task. Every line that has to do with the server says `cuewave`.

const jsPsych = initJsPsych({
  on_finish: (data) => {
    const test = data.filter({ task: "test" });
    cuewave.keep({ right: test.filter({ correct: true }).count(), trials: test.count() });
  },
});
// The same order if this person reloads, and another in each wave.
jsPsych.randomization.setSeed(String(cuewave.seed));

const picture = `images/${cuewave.cell.colour ?? "teal"}.svg`;
const keys = { left: "f", right: "j" };
const shoals = jsPsych.randomization.factorial({
  middle: ["left", "right"],
  flankers: ["left", "right"],
});

function draw({ middle, flankers }) {
  const ways = [flankers, flankers, middle, flankers, flankers];
  const fish = ways.map((way) => `<img class="${way}" src="${picture}" alt="">`);
  return `<div class="shoal">${fish.join("")}</div>`;
}

function message(text) {
  const stimulus = `${text}<p>Press the space bar to go on.</p>`;
  return { type: jsPsychHtmlKeyboardResponse, stimulus, choices: [" "] };
}

function trial(task, shoal) {
  return {
    type: jsPsychHtmlKeyboardResponse,
    stimulus: draw(shoal),
    choices: Object.values(keys),
    trial_duration: 3000,
    post_trial_gap: 400,
    data: { task, ...shoal },
    on_finish: (row) => {
      row.correct = jsPsych.pluginAPI.compareKeys(row.response, keys[shoal.middle]);
    },
  };
}

let rounds = 0;
const practice = {
  timeline: [
    message(`<p>Press <b>F</b> if the <b>middle</b> fish swims left, and <b>J</b> if it swims right.
      Here you would press F.</p>${draw({ middle: "left", flankers: "right" })}`),
    ...shoals.map((shoal) => trial("practice", shoal)),
  ],
  loop_function: (data) => ++rounds < 3 && data.filter({ correct: false }).count() > 1,
};

const { right, trials } = cuewave.kept;
const lastTime = trials ? `<p>Last time you got ${right} of ${trials} right.</p>` : "";

cuewave.run(jsPsych, [
  { type: jsPsychPreload, images: [picture] },
  practice,
  message(`<p>Now it counts. Be quick, but get it right.</p>${lastTime}`),
  ...jsPsych.randomization.repeat(shoals, 4).map((shoal) => trial("test", shoal)),
  {
    type: jsPsychSurveyText,
    questions: [{ name: "strategy", prompt: "How did you go about it? (optional)", rows: 3 }],
  },
]);
