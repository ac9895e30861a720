// What Pavlovia adds to an experiment's folder: its config.json, and its plugin under lib/.
import { store } from "./payloads";

interface JsPsych {
  data: { get(): { csv(): string } };
  finishTrial(): void;
}

interface Trial {
  command?: string;
  participantId?: string;
  dataFilter?: (data: string) => string;
  completedCallback?: () => void;
  errorCallback?: (error: unknown) => void;
  setPavloviaInfo?: (info: object) => void;
}

const page = window as { jsPsych?: JsPsych; jsPsychPavlovia?: unknown };

export const PAVLOVIA_CONFIG = {
  experiment: { name: "experiment", fullpath: "experiment" },
  pavlovia: { URL: "https://pavlovia.org" },
  // Later plugins name the experiment by this, and earlier ones by its path.
  gitlab: { projectId: 1 },
};

/** In jsPsych 7 and 8, the global complains of being looked into. */
const pluginsOfSix = () => Object.getOwnPropertyDescriptor(page.jsPsych ?? {}, "plugins")?.value;

let lacksConfig = false;

/** The server puts a call to this before the plugin's tag, if the folder has no config.json. */
export function supplyPavloviaConfig(): void {
  lacksConfig = true;
}

export function wantsPavloviaConfig(url: URL): boolean {
  return lacksConfig && url.pathname.endsWith("/config.json");
}

async function run(jsPsych: JsPsych, trial: Trial): Promise<void> {
  const { command = "init", participantId = "PARTICIPANT", dataFilter = String } = trial;
  try {
    if (command.toLowerCase() === "finish") {
      const name = `${PAVLOVIA_CONFIG.experiment.name}_${participantId}.csv`;
      const data = String(dataFilter(jsPsych.data.get().csv()));
      await store({ service: "Pavlovia", address: "results", name }, data);
      trial.completedCallback?.();
    } else trial.setPavloviaInfo?.({ config: PAVLOVIA_CONFIG, session: { status: "RUNNING" } });
  } catch (error) {
    trial.errorCallback?.(error);
  } finally {
    jsPsych.finishTrial();
  }
}

export function installPavlovia(): void {
  const six = pluginsOfSix();
  const types = six?.parameterType ?? Reflect.get(window, "jsPsychModule")?.ParameterType;
  // jsPsych calls a parameter that is a function, unless it is declared as one.
  const callbacks = ["dataFilter", "completedCallback", "errorCallback", "setPavloviaInfo"];
  const parameters = Object.fromEntries([
    ["command", { type: types?.STRING, default: "init" }],
    ["participantId", { type: types?.STRING, default: "PARTICIPANT" }],
    ...callbacks.map((name) => [name, { type: types?.FUNCTION, default: (it: unknown) => it }]),
  ]);
  const info = { name: "pavlovia", version: "1.0.0", parameters, data: {} };
  if (six) {
    const trial = (_: unknown, trial: Trial) => void run(page.jsPsych as JsPsych, trial);
    six.pavlovia = { info, trial };
  }
  page.jsPsychPavlovia = class {
    static info = info;
    constructor(private readonly jsPsych: JsPsych) {}
    trial(_: unknown, trial: Trial): void {
      void Promise.resolve().then(() => run(this.jsPsych, trial));
    }
  };
}
