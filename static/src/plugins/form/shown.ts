import type { Answer } from "./fields";
import type { Condition, FormField } from "./wire";

// Only tests of this page's answers arrive here. The server has settled the rest, and checks these.
function holds(when: Condition, given: Map<string, number[]>): boolean {
  if (when.all) return when.all.every((each) => holds(each, given));
  if (when.any) return when.any.some((each) => holds(each, given));
  const values = given.get(when.answer?.split(".")[1] ?? "") ?? [];
  return values.some(
    (value) =>
      (when.is?.includes(value) ?? true) &&
      value > (when.above ?? -Infinity) &&
      value < (when.below ?? Infinity) &&
      value >= (when.at_least ?? value) &&
      value <= (when.at_most ?? value),
  );
}

/** The names of the questions to show. What was typed into a hidden one counts for nothing. */
export function askedFields(fields: FormField[], answerAt: (index: number) => Answer): Set<string> {
  const given = new Map<string, number[]>();
  fields.forEach((field, index) => {
    if (field.when && !holds(field.when, given)) return;
    const numbers = [answerAt(index)].flat().filter((each) => typeof each === "number");
    given.set(
      field.name,
      numbers.map((each) => (field.options.length ? each + 1 : each)),
    );
  });
  return new Set(given.keys());
}
