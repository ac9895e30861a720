import assert from "node:assert/strict";
import { test } from "node:test";
import { _, bothReadings, ngettext, parseNumber } from "../src/runner/language";

test("a decimal comma is read only where the language has one", () => {
  const read = (typed: string) => [parseNumber(typed, true), parseNumber(typed, false)];
  assert.deepEqual(read("1,5"), [1.5, Number.NaN]);
  assert.deepEqual(read("-0.125"), [-0.125, -0.125]);
  assert.deepEqual(read("1.500"), [Number.NaN, 1.5]);
  for (const typed of ["1.234,5", "1,2,3", "1e3", ",", "0x10"]) {
    assert.deepEqual(read(typed), [Number.NaN, Number.NaN]);
  }
});

test("only the values given are filled in, and they stay as they are", () => {
  assert.equal(_("{a} {b} {constructor}", { a: "{b} $&", b: 0 }), "{b} $& 0 {constructor}");
  assert.equal(ngettext("{count} day", "{count} days", 1), "1 day");
});

test("a number that could mean two things is offered back both ways", () => {
  assert.deepEqual(bothReadings("1.500"), { whole: "1500", fraction: "1,5" });
  assert.deepEqual(bothReadings("-12.000"), { whole: "-12000", fraction: "-12" });
  assert.equal(bothReadings("0.500"), null);
});
