import { disc } from "../svg";

export default {
  mountains: { solid: "M0 20L8 4l5 9 4-5 7 12zM8 8l-2 4 2-1 2 1z" },
  rabbit: {
    solid: `M8 12C2 0 11-3 11 11h2c0-14 9-11 3 1 7 6 2 11-4 11S1 18 8 12z${disc(9.3, 16.5, 1.2)}${disc(14.7, 16.5, 1.2)}`,
  },
  lamp: { lines: "M6 22h9M10 22l-7-9 8-8", solid: "M10 3c6-5 12 0 12 4l-9 7c-3-2-5-7-3-11z" },
  clock: { lines: `${disc(12, 12, 10)}M12 6v6l4 3` },
  eye: { lines: "M1.5 12Q12-2 22.5 12 12 26 1.5 12z", solid: `${disc(12, 12, 3.6)}` },
  trolley: {
    lines: "M1 3h3l4 13h11l3-9H5.5M7 11.5h13",
    solid: `${disc(9, 20.5, 2.2)}${disc(18, 20.5, 2.2)}`,
  },
  bicycle: {
    lines: `${disc(5, 16, 4)}${disc(19, 16, 4)}M5 16l4-7h8M19 16L16 5h3M9 9L8 6H6M9 9l3 6 5-6`,
  },
  shirt: { lines: "M8 3q4 4 8 0l6.5 4-2 4-3-1v11h-11V10l-3 1-2-4z", solid: "M6 13h12v3.5H6z" },
  house: { lines: "M1.5 12L12 2l10.5 10M5 10v12h14V10", solid: "M9.5 14h5v8h-5z" },
  palm: {
    lines: "M12 8q3 7 0 14M5 22h14",
    solid: "M12 7C8 0 3 2 1 6l8 1c-5 1-7 4-6 8l9-6 9 6c1-4-1-7-6-8l8-1c-2-4-7-6-11 1z",
  },
  envelope: { lines: "M2 5h20v14H2zl10 8 10-8" },
  turtle: {
    lines: "M5 16l-1 3M14 16l1 3M1 15h16l3-3",
    solid: `M2 13C2 2 17 2 17 13z${disc(20.8, 11, 2.8)}`,
  },
  crab: {
    lines: "M6 14L4 9M18 14l2-5M6 16l-4 1M18 16l4 1M8 18l-3 4M16 18l3 4M10 12V9M14 12V9",
    solid: "M5 15c0-5 14-5 14 0 0 6-14 6-14 0zM4 2v4l3-3c3 9-11 9-3-1zM20 2v4l-3-3c-3 9 11 9 3-1z",
  },
  car: {
    lines: "M5 11l3-5h7l4 5M12 6v5",
    solid: `M1 11h19l3 2v3H1z${disc(6, 18.7, 2.7)}${disc(18, 18.7, 2.7)}`,
  },
  waves: {
    lines: "M2 6q2.5-4 5 0t5 0 5 0 5 0M2 12q2.5-4 5 0t5 0 5 0 5 0M2 18q2.5-4 5 0t5 0 5 0 5 0",
  },
  frames: { lines: "M2 2h13v13H2zM9 9h13v13H9z" },
  grapes: {
    lines: "M12 6V2h4",
    solid: `${disc(5.5, 8.5, 2.7)}${disc(12, 8.5, 2.7)}${disc(18.5, 8.5, 2.7)}${disc(8.7, 14.3, 2.7)}${disc(15.3, 14.3, 2.7)}${disc(12, 20.1, 2.7)}`,
  },
  paperclip: { lines: "M13 7v9c0 3-4 3-4 0V5c0-5 8-5 8 0v12c0 7.5-12 7.5-12 0V8" },
  boot: { lines: "M5 2h8v10l7 3q2 1 2 6H4zM13 7h-3M13 11h-3", solid: "M3 18h20v4H3z" },
  guitar: {
    lines: "M13 11l7-7M19 2l3 3",
    solid: `M9 8c5-3 10 2 7 7l-2.5 1.5C13 28-4 22 2.5 13Q4 11 7.5 10.5z${disc(9.5, 14.5, 2.6)}`,
  },
  sun: {
    lines: "M12 1v2.5M12 23v-2.5M1 12h2.5M23 12h-2.5M4 4l2 2M20 4l-2 2M4 20l2-2M20 20l-2-2",
    solid: `${disc(12, 12, 5)}`,
  },
  quotes: { solid: "M2 4h8.5v8q0 8-8 9v-3.5q4-1 4-5H2zM13.5 4H22v8q0 8-8 9v-3.5q4-1 4-5h-4.5z" },
  apple: { lines: "M12 8C3 2 0 13 6 20c3 3 4 1 6 1s3 2 6-1c6-7 3-18-6-12q0-4 3-6" },
  elephant: {
    lines: "M3 10v7q0 2-2 2",
    solid: `M2 9c0-6 7-6 9-4 7-1 12 1 12 7v9h-4v-5h-6v5H9v-8c-4 1-7-1-7-4z${disc(6, 8.5, 1)}`,
  },
};
