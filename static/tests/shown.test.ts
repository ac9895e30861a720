import assert from "node:assert/strict";
import { test } from "node:test";
import type { Answer } from "../src/plugins/form/fields";
import { askedFields } from "../src/plugins/form/shown";
import type { FormField } from "../src/plugins/form/wire";

const daily = { answer: "about.smokes", is: [3] };
const FIELDS = [
  { name: "smokes", options: ["Never", "Weekly", "Daily"] },
  { name: "count", options: [], when: daily },
  { name: "brands", options: ["A", "B"], when: { answer: "about.count", above: 0, at_most: 20 } },
  {
    name: "why",
    options: [],
    when: { any: [{ all: [daily, { answer: "about.brands", is: [2] }] }] },
  },
] as FormField[];
const asked = (...answers: Answer[]) => [...askedFields(FIELDS, (i) => answers[i] ?? null)].join();

test("a question is shown while its condition holds of the answers above it", () => {
  assert.equal(asked(), "smokes");
  assert.equal(asked(2), "smokes,count");
  assert.equal(asked(2, 0), "smokes,count");
  assert.equal(asked(2, 21), "smokes,count");
  assert.equal(asked(2, 20, [0]), "smokes,count,brands");
  assert.equal(asked(2, 20, [0, 1]), "smokes,count,brands,why");
});

test("an answer left in a hidden question shows nothing further", () => {
  assert.equal(asked(0, 20, [1]), "smokes");
});
