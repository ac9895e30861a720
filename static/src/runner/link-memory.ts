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

export function isUnderWay(): boolean {
  return recall(`under-way:${link}`) !== null;
}

export function setUnderWay(underWay: boolean): void {
  if (underWay) keep(`under-way:${link}`, true);
  else forget(`under-way:${link}`);
}
