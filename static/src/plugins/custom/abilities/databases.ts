// Where studies share one address, each person in each study gets names of their own for IndexedDB,
// caches and private files. Without an origin none works, and libraries do best if they are absent.
import { type Method, wrap } from "../bridge/wrap";

export function separateDatabases(owner: string): void {
  if (window.origin === "null") {
    for (const name of ["indexedDB", "caches"]) Reflect.deleteProperty(window, name);
    return;
  }
  const prefix = `${owner} `;
  const own = (names: string[]) =>
    names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const prefixed = (native: Method): Method =>
    function (name, ...rest) {
      return native.call(this, prefix + name, ...rest);
    };

  for (const name of ["open", "deleteDatabase"]) wrap(IDBFactory.prototype, name, prefixed);
  wrap(IDBFactory.prototype, "databases", (native) => async () => {
    const all = (await native.call(indexedDB)) as Required<IDBDatabaseInfo>[];
    return all.flatMap(({ name, version }) => own([name]).map((name) => ({ name, version })));
  });
  const fullName = Object.getOwnPropertyDescriptor(IDBDatabase.prototype, "name")?.get;
  Object.defineProperty(IDBDatabase.prototype, "name", {
    get() {
      return own([fullName?.call(this)])[0];
    },
  });

  wrap(navigator.storage ?? {}, "getDirectory", (native) => async () => {
    const shared = (await native.call(navigator.storage)) as FileSystemDirectoryHandle;
    return shared.getDirectoryHandle(encodeURIComponent(owner), { create: true });
  });

  if (typeof CacheStorage === "undefined") return;
  const shelves = CacheStorage.prototype;
  for (const name of ["open", "has", "delete"]) wrap(shelves, name, prefixed);
  wrap(shelves, "keys", (native) => async () => own((await native.call(caches)) as string[]));
  shelves.match = async (request, options) => {
    for (const name of await caches.keys()) {
      if (name !== (options?.cacheName ?? name)) continue;
      const found = await (await caches.open(name)).match(request, options);
      if (found) return found;
    }
    return undefined;
  };
}
