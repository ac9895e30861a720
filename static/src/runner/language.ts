// The study's language. The first page holds the sentences that differ from the English here.
type Values = Record<string, string | number>;

interface Language {
  translations?: Record<string, string | string[]>;
  /** For each count below 200, a digit: which of a plural's forms it takes. */
  plurals?: string;
  decimal?: string;
}

const page = globalThis.document;
const language: Language = JSON.parse(page?.querySelector?.("#language")?.textContent ?? "{}");
const translations = new Map(Object.entries(language.translations ?? {}));

export const locale = page?.documentElement?.lang || "en";
export const commaIsDecimal = language.decimal === ",";

function filled(sentence: string, values: Values): string {
  const known = new Map(Object.entries(values));
  return sentence.replace(/\{(\w+)\}/g, (whole, name) => String(known.get(name) ?? whole));
}

export function _(english: string, values: Values = {}): string {
  const found = translations.get(english);
  return filled(typeof found === "string" ? found : english, values);
}

/** `{count}` is filled in by itself. */
export function ngettext(one: string, many: string, count: number, values: Values = {}): string {
  const forms = translations.get(one);
  const form = Number(language.plurals?.[count < 200 ? count : 100 + (count % 100)]);
  const sentence = (Array.isArray(forms) && forms[form]) || (count === 1 ? one : many);
  return filled(sentence, { count: formatNumber(count), ...values });
}

/** Puts elements where a translated sentence still has their placeholders. */
export function withElements(sentence: string, elements: Record<string, Node>): (Node | string)[] {
  const known = new Map(Object.entries(elements));
  const pieces = sentence.split(/(\{\w+\})/);
  return pieces.map(
    (piece, i) => (i % 2 && known.get(piece.slice(1, -1))?.cloneNode(true)) || piece,
  );
}

export function formatNumber(value: number, options?: Intl.NumberFormatOptions): string {
  return value.toLocaleString(locale, { numberingSystem: "latn", ...options });
}

/** For a number such as 1.500, how to type each of its meanings where decimals follow a comma. */
export function bothReadings(typed: string): { whole: string; fraction: string } | null {
  if (!/^-?[1-9]\d{0,2}\.\d{3}$/.test(typed)) return null;
  return { whole: typed.replace(".", ""), fraction: String(Number(typed)).replace(".", ",") };
}

/**
 * What was typed, or NaN. Where decimals follow a comma a point will do too, except in a number such
 * as 1.500, which may mean fifteen hundred.
 */
export function parseNumber(typed: string, hasComma = commaIsDecimal): number {
  if (hasComma && bothReadings(typed)) return Number.NaN;
  const plain = hasComma ? typed.replace(",", ".") : typed;
  return /^-?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : Number.NaN;
}
