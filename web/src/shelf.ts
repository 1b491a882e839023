// The user's projects in the browser's storage. Each has a key of its own, so opening one never replaces another.

import * as v from "valibot";

import { Project } from "./project.ts";

const PREFIX = "primed.v1.project.";
const CURRENT = "primed.v1.current";

/** Storage may be turned off, full or damaged. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export const isKey = (key: string) => key.startsWith(PREFIX);
export const newKey = () => `${PREFIX}${Date.now()}`;
export const dateOf = (key: string) => new Date(Number(key.slice(PREFIX.length)));

/** The newest comes first. */
export const keys = () => attempt(() => Object.keys(localStorage).filter(isKey).sort().reverse()) ?? [];

export const load = (key: string) => attempt(() => v.parse(Project, JSON.parse(localStorage.getItem(key) ?? "")));

/** Says whether it could. */
export function save(key: string, project: Project): boolean {
  return attempt(() => (localStorage.setItem(key, JSON.stringify(project)), true)) ?? false;
}

export const remove = (key: string) => attempt(() => localStorage.removeItem(key));

/** What this tab had open, or in a new tab what any had last. */
export const current = () => attempt(() => sessionStorage.getItem(CURRENT) ?? localStorage.getItem(CURRENT)) ?? "";

export function makeCurrent(key: string) {
  attempt(() => [sessionStorage, localStorage].forEach(storage => storage.setItem(CURRENT, key)));
}
