import { disc } from "../svg";

export default {
  flag: { lines: "M4 2v21", solid: "M4 3c6-4 10 4 18 0v10c-8 4-12-4-18 0z" },
  fork: { lines: "M7 2v6c0 6 10 6 10 0V2M12 2v20", solid: "M10.5 14h3l.5 9h-4z" },
  butterfly: {
    lines: "M12 8v11M12 8L9.5 3M12 8l2.5-5",
    solid:
      "M10 11C7 3 0 2 1 8c0 3 2 5 4 5-4 5 1 12 5 3zM14 11c3-8 10-9 9-3 0 3-2 5-4 5 4 5-1 12-5 3z",
  },
  camera: { solid: `M1 7h5l2-3h8l2 3h5v14H1z${disc(12, 13.5, 5.2)}${disc(12, 13.5, 2.8)}` },
  carrot: { lines: "M16 8l1-6M16 8l6-1M16 8l5-5", solid: "M1 23L9 8c4-4 11 3 7 7z" },
  spiral: { lines: "M12 12a2 2 0 0 1 4 0 4.5 4.5 0 0 1-9 0 7 7.5 0 0 1 14 0A9.5 10 0 0 1 2 12" },
  temple: { lines: "M5 11v8M12 11v8M19 11v8", solid: "M1 9V7l11-6 11 6v2zM1 20h22v3H1z" },
  molecule: {
    lines: "M12 13V4M12 13l-8 6M12 13l8 6",
    solid: `${disc(12, 4, 3.4)}${disc(4, 19, 3.4)}${disc(20, 19, 3.4)}`,
  },
  balloon: { lines: "M9 16C-5-3 29-3 15 16zM11 15Q7 6 12 2q5 4 1 13", solid: "M9 19h6v4H9z" },
  bed: {
    lines: "M2 5v15M22 15v5",
    solid: `M2 14h21v3H2zM11 8h8q4 0 4 5H11z${disc(6.8, 10.3, 2.4)}`,
  },
  duck: {
    solid: `M1 8l4-2c0-6 9-5 8 1l-2 5c4 1 8 1 12-3 0 9-4 12-11 12-9 0-10-7-5-11z${disc(8.5, 5.5, 1.1)}`,
  },
  leaf: { lines: "M2 22L15 9M6 18C0 7 11 2 21 3c1 10-4 21-15 15z" },
  planet: { lines: "M6 12c-8 7-4 9 7 2s12-12 3-7", solid: `${disc(12, 12, 7)}` },
  bell: {
    lines: "M12 3c6 1 5 7 6 10l4 5H2l4-5c1-3 0-9 6-10V1.5",
    solid: "M9 19h6c0 5.5-6 5.5-6 0z",
  },
  paw: {
    solid: `${disc(3.5, 11, 2.6)}${disc(8.5, 5, 2.8)}${disc(15.5, 5, 2.8)}${disc(20.5, 11, 2.6)}M12 11c4 0 9 8 6 10-2 2-4 0-6 0s-4 2-6 0c-3-2 2-10 6-10z`,
  },
  plane: { solid: "M10 3c0-4 4-4 4 0v5l10 6v2.5L14 14v4l3 3v2l-5-1-5 1v-2l3-3v-4L0 16.5V14l10-6z" },
  mushroom: {
    lines: "M9.5 13L8 22h8l-1.5-9",
    solid: `M1 14C1-2 23-2 23 14z${disc(7, 9.5, 1.7)}${disc(12.5, 6, 1.7)}${disc(17, 10, 1.7)}`,
  },
  percent: { lines: `${disc(6, 6, 3.4)}${disc(18, 18, 3.4)}M20 3L4 21` },
  glasses: { lines: `${disc(6, 15, 4)}${disc(18, 15, 4)}M10 14h4M2 14l2-8h2M22 14l-2-8h-2` },
  notes: { lines: "M9 18V4l12-2v14M9 8l12-2", solid: `${disc(6, 19, 3.8)}${disc(18, 17, 3.8)}` },
  book: { lines: "M12 6Q7 2 2 4v15q5-2 10 2 5-4 10-2V4q-5-2-10 2v15" },
  bridge: { lines: "M1 16h22M6 5v16M18 5v16M1 11q4-2 5-6c2 9 10 9 12 0q1 4 5 6" },
  sailboat: { solid: "M13 1l9 14h-9zM11 5v10H3zM1 17h22l-4 5H5z" },
  octopus: {
    lines: "M8 12c0 5-5 6-6 3M10.5 13c0 5-1 9-5 8.5M13.5 13c0 5 1 9 5 8.5M16 12c0 5 5 6 6 3",
    solid: `M7 13C1-3 23-3 17 13z${disc(9.7, 8, 1.2)}${disc(14.3, 8, 1.2)}`,
  },
};
