// What this browser remembers of the link that the page was opened with.
import type { Credentials } from "../protocol";
import { forget, keep, recall } from "./storage";

const link = `${location.pathname}${location.search}`;

export function keptCredentials(): Credentials | null {
  return recall<Credentials>(`link:${link}`);
}

export function keepCredentials({ token, tab }: Credentials): void {
  keep(`link:${link}`, { token, tab });
}

export type Standing = "under-way" | "finished" | null;

export function standing(): Standing {
  return recall<Standing>(`under-way:${link}`);
}

export function setStanding(now: Standing): void {
  if (now) keep(`under-way:${link}`, now);
  else forget(`under-way:${link}`);
}
