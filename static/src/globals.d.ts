declare const cuewaveRunner: typeof import("./api");

declare module "*.css";
