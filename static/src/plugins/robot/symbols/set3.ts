import { disc } from "../svg";

export default {
  dumbbell: { lines: "M1 12h22", solid: "M3 6h4.5v12H3zM16.5 6H21v12h-4.5z" },
  cup: { lines: "M17 11c7-2 7 8-1 7M7 2v3M12 2v3", solid: "M2 8h15v8c0 8-15 8-15 0z" },
  castle: { solid: "M3 2h4v3h3V2h4v3h3V2h4v7l-3 2 1 12h-4v-5c0-4-6-4-6 0v5H5l1-12-3-2z" },
  pi: { lines: "M2 8q1-3 5-3h15M9 5q0 11-4 15M16 5v12c0 4 4 4 5 1" },
  anchor: { lines: `${disc(12, 4, 2.4)}M12 7v15M8 10h8M2 17l1-3c1 10 17 10 18 0l1 3` },
  hat: { lines: "M2 20q10 2 20 0M7 20L6 4h12l-1 16", solid: "M6 13h12v4H6z" },
  headphones: { lines: "M3 15v-3C3 0 21 0 21 12v3", solid: "M2 13h6v9H4l-2-2zM22 13h-6v9h4l2-2z" },
  pencil: { lines: "M2 2l7 2 13 13-5 5L4 9zM14 19l5-5", solid: "M2 2l7 2-5 5z" },
  stairs: { solid: "M1 22v-5h5.5v-5H12V7h5.5V2H23v20z" },
  rainbow: {
    lines:
      "M1.5 18v-2a10.5 10.5 0 0 1 21 0v2M5.5 18v-2a6.5 6.5 0 0 1 13 0v2M9.5 18v-2a2.5 2.5 0 0 1 5 0v2",
  },
  fir: { solid: "M12 0l5 7h-2.5l5 6H16l6 6h-8v4h-4v-4H2l6-6H4.5l5-6H7z" },
  scallop: { lines: "M12 19L2 10C4 0 20 0 22 10zM12 19L8 4M12 19l4-15", solid: "M8 17h8l1 5H7z" },
  snail: {
    lines: "M23 20H8c-4 0-4-4-4-9L2 6m2 5l2-5",
    solid: `${disc(15, 11.5, 7)}${disc(15, 11.5, 4)}${disc(15, 11.5, 2)}`,
  },
  cactus: {
    lines: "M6 22h12",
    solid:
      "M9.5 22v-6C4 16 3 14 3 9c0-3 4-3 4 0q0 3 2.5 3V4c0-4 5-4 5 0v6Q17 10 17 6c0-3 4-3 4 0 0 6-1 8-6.5 8v8z",
  },
  comb: { lines: "M3 9v8M7.5 9v8M12 9v8M16.5 9v8M21 9v8", solid: "M2 6h20v4H2z" },
  windmill: { lines: "M12 10v12M8 22h8", solid: "M12 10L3 5l4-4zl5-9 4 4zl9 5-4 4zl-5 9-4-4z" },
  television: { lines: "M2 9h20v13H2zM7 2l5 7 5-7", solid: "M17 9h5v13h-5z" },
  key: { lines: `${disc(6, 12, 4.2)}M10.5 12h12v5M18 12v4` },
  bone: { solid: "M6 15l9-9c-2-6 6-7 5-2 5-1 4 7-2 5l-9 9c2 6-6 7-5 2-5 1-4-7 2-5z" },
  drop: { lines: "M12 2c3 5 7.5 8 7.5 13 0 9.5-15 9.5-15 0C4.5 10 9 7 12 2zM8.5 15q0 3 3 3.5" },
  cheese: {
    lines: "M2 11L16 4q5 2 6 7",
    solid: `M1 10h22v11H1z${disc(6, 15, 2)}${disc(13, 17, 1.6)}${disc(18.5, 14, 1.6)}`,
  },
  trousers: { lines: "M6 2h12l3 20h-6.5L12 11 9.5 22H3z", solid: "M6 2h12v4H6z" },
  cube: { lines: "M12 2l9 5v10l-9 5-9-5V7zM3 7l9 5", solid: "M12 12l9-5v10l-9 5z" },
  bottle: { solid: "M10 1h4v5l3 4v13H7V10l3-4zM9 13v5h6v-5z" },
};
