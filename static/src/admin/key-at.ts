/** Which key of the study file the cursor is at. The text need not be valid TOML. */

const TOKEN =
  /"""[\s\S]*?(?:"{3,5}|$)|'''[\s\S]*?(?:'{3,5}|$)|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|#.*|[\w-]+|[^ \t]/g;

export interface Place {
  /** The names from the top of the file, without the positions in lists. */
  steps: string[];
  /** The type of each part, by its name. */
  types: Map<string, string>;
}

export function keyAt(text: string, cursor: number): Place {
  const types = new Map<string, string>();
  const open: { bracket: string; steps: string[] }[] = [];
  let table: string[] = [];
  let key: string[] = [];
  let names: string[] = [];
  let reading: "key" | "heading" | "value" = "key";
  let found: string[] | undefined;

  const present = (): string[] => {
    if (reading === "key") return [...(open.at(-1)?.steps ?? table), ...names];
    return reading === "heading" ? names : key;
  };

  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const isPast = index + token.length > cursor;
    // A key that is commented out, as the presets have many, has help too.
    const unset = /^#\s*([\w.-]+)\s*=/.exec(token)?.[1];
    if (unset && reading === "key" && index + token.length >= cursor) {
      found ??= [...table, ...unset.split(".")];
    }
    // A name is read to its end, wherever in it the cursor is.
    if (isPast && (reading === "value" || "=,}\n".includes(token))) found ??= present();

    if (token === "\n") {
      if (reading === "heading") table = names;
      if (!open.length) [reading, names] = ["key", []];
    } else if (reading !== "value" && /^[\w"'-]/.test(token)) {
      names = [...names, unquoted(token)];
    } else if (reading === "key" && token === "[") {
      reading = "heading";
    } else if (reading === "key" && token === "=") {
      [key, reading] = [present(), "value"];
    } else if (reading === "value" && "[{".includes(token)) {
      open.push({ bracket: token, steps: key });
      if (token === "{") [reading, names] = ["key", []];
    } else if (reading !== "heading" && "]}".includes(token)) {
      [key, reading] = [open.pop()?.steps ?? key, "value"];
    } else if (token === "," && open.at(-1)?.bracket === "{") {
      [reading, names] = ["key", []];
    } else if (reading === "value" && /^["']/.test(token)) {
      const [top, part = "", last] = key;
      if (top === "parts" && last === "type") types.set(part, unquoted(token));
    }
  }
  return { steps: found ?? present(), types };
}

function unquoted(token: string): string {
  return token.replace(/^["']+|["']+$/g, "");
}
