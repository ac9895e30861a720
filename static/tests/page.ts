// As much of a browser as the queue and the frame timing touch, on clocks that a test moves.
import { mock, type TestContext } from "node:test";

export class FakeStorage {
  getItem(key: string): string | null {
    return Object.getOwnPropertyDescriptor(this, key)?.value ?? null;
  }
  setItem(key: string, value: string): void {
    Object.assign(this, { [key]: value });
  }
  removeItem(key: string): void {
    Reflect.deleteProperty(this, key);
  }
}

export function openPage(test: TestContext): { storage: FakeStorage; window: EventTarget } {
  const window = new EventTarget();
  const storage = new FakeStorage();
  const document = Object.assign(new EventTarget(), {
    body: { dataset: {} },
    hidden: false,
    hasFocus: () => true,
    querySelector: () => null,
  });
  Object.assign(globalThis, {
    window,
    document,
    localStorage: storage,
    Element: class {},
    addEventListener: window.addEventListener.bind(window),
    removeEventListener: window.removeEventListener.bind(window),
  });
  mock.timers.enable({ apis: ["setTimeout", "Date"], now: 1_000_000 });
  test.after(() => mock.timers.reset());
  return { storage, window };
}

/** Lets timers run for so long, and then whatever waits on a promise. */
export async function pass(ms = 0): Promise<void> {
  mock.timers.tick(ms);
  await new Promise(setImmediate);
}
