import assert from "node:assert/strict";
import { test } from "node:test";
import { keyAt } from "../src/admin/key-at";

const at = (marked: string) => keyAt(marked.replace("|", ""), marked.indexOf("|")).steps.join(".");

test("the key at the cursor is found however it is written", () => {
  const cases = {
    '|title = "a"': "title",
    'title = "a"|\nhelp = ""': "title",
    "[[waves]]\nday = 0\n|base_pay = $5": "waves.base_pay",
    "[[wa|ves]]\nday = 0": "waves",
    "[pay]\n|\n[device]": "pay",
    '[parts.a]\ntext = """\n[pay]\nx = |1\n"""': "parts.a.text",
    '[parts.a]\nitems = [\n  "a", # 1\n  "b|",\n]': "parts.a.items",
    "[parts.a]\natt|ention.text = 1": "parts.a.attention.text",
    "[[rules]]\nwhen = { all = [{ day = 0 }, { day = 1, be|low = 2 }] }": "rules.when.all.below",
    "[[rules]]\nwhen = { day = 0 }\nna|me = 1": "rules.name",
    "[recruitment]\n# capa|city = 110\n# paid_stops = 2": "recruitment.capacity",
  };
  for (const [marked, steps] of Object.entries(cases)) assert.equal(at(marked), steps, marked);
});

test("a part's type is known even if it stands below the cursor", () => {
  assert.equal(keyAt('[parts.game]\nblocks = 2\ntype = "robot"', 14).types.get("game"), "robot");
});
