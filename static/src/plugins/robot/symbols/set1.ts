import { disc } from "../svg";

export default {
  helicopter: {
    lines: "M6 4h16M14 4v4M2 8v4h8M9 21h13M12 17v4M18 17v4",
    solid: "M8 11c2-6 15-5 15 3 0 5-15 6-15-3zM16 9.5V13h5q-1-3-5-3.5z",
  },
  wheat: { lines: "M12 23V2M6 4l6 5 6-5M6 9.5l6 5 6-5M6 15l6 5 6-5" },
  fence: {
    lines: "M1 10h22M1 17h22",
    solid: "M2.5 21V6l2-3 2 3v15zM10 21V6l2-3 2 3v15zM17.5 21V6l2-3 2 3v15z",
  },
  fish: {
    lines: "M2 6v12l5-6c4-8 12-8 15.5 0C19 20 11 20 7 12z",
    solid: `${disc(17, 11, 1.5)}M2 6v12l5-6z`,
  },
  moon: { solid: "M13 1A11 11 0 1 0 22 17C12 20 6 9 13 1z" },
  chequer: { solid: "M2 2h6.7v20H2zM15.3 2H22v20h-6.7zM2 8.7h20v6.6H2z" },
  umbrella: {
    lines: "M12 11v8c0 4-5 4-5 0M2 12C3-1 21-1 22 12q-2.5-3-5 0-2.5-3-5 0-2.5-3-5 0-2.5-3-5 0z",
  },
  hanger: { lines: "M9 6c0-5 7-4 6 0l-3 3v2L1.5 19h21L12 11" },
  chair: { lines: "M7 2v20M7 14h11v8M7 18h11", solid: "M6 12h13v3H6z" },
  hourglass: {
    lines: "M5 2h14M5 22h14M7 2c0 11 10 9 10 20M17 2c0 11-10 9-10 20",
    solid: "M7 22l5-6 5 6z",
  },
  rocket: {
    lines: "M5 19l-3 3",
    solid: `M23 1c0 7-3 11-7 14v4l-4 4-1-5-5-5-5-1 4-4h4c3-4 7-7 14-7z${disc(16, 8, 2.2)}`,
  },
  cat: {
    lines: "M1 14l4 1M1 19l4-1M23 14l-4 1M23 19l-4-1",
    solid: `M4 2l6 5h4l6-5v13c0 9-16 9-16 0z${disc(8.5, 13, 1.6)}${disc(15.5, 13, 1.6)}M10.3 16.5h3.4L12 19z`,
  },
  jigsaw: { solid: "M2 7h6c-4-8 9-8 5 0h5v5c8-4 8 9 0 5v5H2v-5c7 4 7-9 0-5z" },
  giraffe: {
    lines: "M5.5 16v6.5M13.5 16v6.5M5 14l-2.5 3M15.5 3V1.5",
    solid: "M4 14l8-3 2-8h3l5 3-1 2-4-1-2 11H4z",
  },
  engine: {
    solid: `M1 3h11v7h5V7l-1-3h6l-1 3v3l2 2v4H2V6H1zM5 6v4h4V6z${disc(5, 19.5, 2.6)}${disc(12, 19.5, 2.6)}${disc(19, 19.5, 2.6)}`,
  },
  cone: { lines: "M7 12l5 10.5L17 12", solid: "M6 12c-3-1-2-5 0-5 0-8 12-8 12 0 2 0 3 4 0 5z" },
  ladder: { lines: "M7 1.5v21M17 1.5v21M7 5h10M7 12h10M7 19h10" },
  speech: { lines: "M3 3h18v13h-9l-6 6v-6H3z" },
  scissors: { lines: `${disc(6, 19, 3)}${disc(18, 19, 3)}M8 16.5L18 2M16 16.5L6 2` },
  cloud: { lines: "M6 19c-6 0-6-8 0-8 0-8 11-8 12-1 6 1 6 9 0 9z" },
  kite: { lines: "M9 15c-7-1 0 8-7 7M22 2L11 3 9 15l12-2zM11 3l10 10M22 2L9 15" },
  pretzel: { lines: "M12 9C6 0-1 8 2.5 15c4 7 15 7 19 0C25 8 18 0 12 9l7 10.5M12 9L5 19.5" },
  tulip: {
    lines: "M12 12v10M12 22q-6 0-7-6M12 22q6 0 7-6",
    solid: "M6 2l3.5 3L12 1l2.5 4L18 2c2 15-14 15-12 0z",
  },
  magnet: { solid: "M3 2h6v4H3zM15 2h6v4h-6zM3 7.5h6V13c0 5 6 5 6 0V7.5h6V13c0 13-18 13-18 0z" },
};
