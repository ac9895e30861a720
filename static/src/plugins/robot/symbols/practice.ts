export default {
  one: { lines: "M7 7l5-4v18M7 21h10" },
  two: { lines: "M6 7c1-6 13-5 12 1-1 5-9 7-12 13h13" },
  three: { lines: "M6 5c5-5 14 0 10 5l-5 2c11-1 9 14-5 8" },
  four: { lines: "M15 22V2L4 16h16" },
};
