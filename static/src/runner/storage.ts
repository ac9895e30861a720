// Even naming localStorage throws where it is blocked, and writing throws where it is full.

function attempt<T>(use: (storage: Storage) => T, otherwise: T): T {
  try {
    return use(localStorage);
  } catch {
    return otherwise;
  }
}

const PREFIX = "cuewave:";

/** Returns whether the value will outlast this page. */
export function keep(key: string, value: unknown): boolean {
  return attempt((storage) => {
    storage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  }, false);
}

export function recall<T>(key: string): T | null {
  return attempt((storage) => JSON.parse(storage.getItem(PREFIX + key) ?? "null"), null);
}

export function forget(key: string): void {
  attempt((storage) => storage.removeItem(PREFIX + key), undefined);
}

export function keysUnder(start: string): string[] {
  return attempt(Object.keys, [])
    .filter((key) => key.startsWith(PREFIX + start))
    .map((key) => key.slice(PREFIX.length));
}

export function storageWorks(): boolean {
  const works = keep("probe", true);
  forget("probe");
  return works;
}
