export type Bounds = [x: number, y: number, width: number, height: number];

/** Path data for a circle. */
export function disc(x: number, y: number, r: number): string {
  return `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
}

export function box(x: number, y: number, w: number, h: number, fill: string, r = 0): string {
  return `<rect x="${x}" y="${y}" width="${w}" height="${h}" rx="${r}" fill="${fill}"/>`;
}

export function shape(d: string, fill: string): string {
  return `<path d="${d}" fill="${fill}" fill-rule="evenodd"/>`;
}

export function line(d: string, stroke: string, width: number): string {
  return `<path d="${d}" fill="none" stroke="${stroke}" stroke-width="${width}" stroke-linecap="round" stroke-linejoin="round"/>`;
}

/** Joins `count` pieces of markup or path data. */
export function repeat(count: number, piece: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => piece(index)).join("");
}

/** `markup` must be our own art: it is parsed, so it never carries anything from the server. */
export function drawing(className: string, bounds: Bounds, markup: string): SVGSVGElement {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("class", className);
  svg.setAttribute("viewBox", bounds.join(" "));
  svg.setAttribute("aria-hidden", "true");
  svg.innerHTML = markup;
  return svg;
}

export function group(attributes: string, ...pieces: string[]): string {
  return `<g ${attributes}>${pieces.join("")}</g>`;
}

/** The pieces, and their reflection in the scene's centre line. */
export function mirrored(...pieces: string[]): string {
  return pieces.join("") + group('transform="scale(-1 1)"', ...pieces);
}
