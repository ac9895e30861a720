import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type { SaveRequest } from "../src/protocol";
import { Outbox } from "../src/runner/outbox";
import { openPage, pass } from "./page";

type Reply = [status: number, body: object] | "offline";
const SAVED: Reply = [200, { live: true }];
const LONGEST_WAIT_MS = 15_000;

function setUp(context: TestContext, answer: (request: SaveRequest) => Reply = () => SAVED) {
  const { storage } = openPage(context);
  const server = { answer, requests: [] as SaveRequest[], stored: [] as number[] };
  context.mock.method(globalThis, "fetch", async (_: string, { body }: { body: string }) => {
    const request: SaveRequest = JSON.parse(body);
    server.requests.push(request);
    const reply = server.answer(request);
    if (reply === "offline") throw new TypeError("Failed to fetch");
    if (reply === SAVED) server.stored.push(...(request.responses ?? []).map(({ seq }) => seq));
    return { status: reply[0], json: async () => reply[1] };
  });
  const heard: string[] = [];
  const open = (tab = 1, token = "token") =>
    new Outbox(
      { token, tab },
      { onNotLive: () => heard.push("not live"), onRefused: (seq) => heard.push(`refused ${seq}`) },
    );
  return { server, heard, open, storage, kept: () => Object.keys(storage).length };
}

const response = (seq: number, data: Record<string, unknown> = {}) => ({ seq, tab: 1, data });

test("an answer is stored before it is sent, and forgotten once it is acknowledged", async (t) => {
  const { server, open, kept } = setUp(t);
  open().add({ response: response(1) }, 100);
  assert.deepEqual([kept(), server.requests], [1, []]);
  await pass(100);
  assert.deepEqual([kept(), server.stored], [0, [1]]);
});

for (const [name, trouble] of Object.entries<Reply>({
  "no network": "offline",
  "a busy server": [503, { error: "Later" }],
  "a hotel's sign-in page": [200, { welcome: true }],
})) {
  test(`with ${name}, answers wait and then go in order with their ages`, async (t) => {
    const { server, open, kept } = setUp(t, () => trouble);
    const outbox = open();
    outbox.add({ response: response(1) });
    await pass(3000);
    outbox.add({ response: response(2) });
    await pass();
    await pass();
    assert.deepEqual([kept(), outbox.overdue], [2, true]);
    server.answer = () => SAVED;
    await pass(LONGEST_WAIT_MS);
    const ages = server.requests.at(-1)?.responses?.map(({ age_ms }) => age_ms);
    assert.deepEqual([server.stored, ages, kept()], [[1, 2], [18_000, 15_000], 0]);
  });
}

test("a later page load sends what its own session left, and nobody else's", async (t) => {
  const { server, open, kept } = setUp(t);
  open(1).add({ response: response(1) }, 60_000);
  open(1, "another").add({ response: response(7) }, 60_000);
  await open(2).drain();
  assert.deepEqual([server.stored, kept()], [[1], 1]);
});

test("a held answer gives way to the whole one, and stands if that never comes", async (t) => {
  const { server, open } = setUp(t);
  const outbox = open();
  outbox.hold(response(1, { whole: false }), 1200);
  await pass(1200);
  outbox.add({ response: response(1, { whole: true }) });
  await pass();
  outbox.hold(response(2, { whole: false }), 1200);
  await open(2).drain();
  const sent = server.requests.flatMap(({ responses }) => responses?.map(({ data }) => data));
  assert.deepEqual(sent, [{ whole: true }, { whole: false }]);
});

test("without storage, an answer is not held back", async (t) => {
  const { server, open, storage } = setUp(t);
  t.mock.method(Object.getPrototypeOf(storage), "setItem", () => assert.fail("It is full"));
  open().hold(response(1), 1200);
  await pass();
  assert.deepEqual(server.stored, [1]);
});

test("an answer that is refused holds up no other, and stays in storage", async (t) => {
  const { server, heard, open, kept } = setUp(t, ({ responses }) =>
    responses?.some(({ seq }) => seq === 2) ? [400, { error: "Never issued" }] : SAVED,
  );
  const outbox = open();
  for (const seq of [1, 2, 3]) outbox.add({ response: response(seq) }, 100);
  await outbox.drain();
  assert.deepEqual([server.stored, heard, kept()], [[1, 3], ["refused 2"], 1]);
});

test("a long queue goes in batches that a closing page could send", async (t) => {
  const { server, open } = setUp(t);
  const outbox = open();
  const all = Array.from({ length: 600 }, (_, index) => index + 1);
  for (const seq of all) outbox.add({ response: response(seq, { text: "€".repeat(200) }) }, 100);
  await outbox.drain();
  const bytes = server.requests.map((request) => Buffer.byteLength(JSON.stringify(request)));
  assert.deepEqual(server.stored, all);
  assert.ok(Math.max(...bytes) < 64 * 1024);
});

test("the page hears when it is no longer the live one", async (t) => {
  const { heard, open } = setUp(t, () => [200, { live: false }]);
  open().add({ response: response(1) });
  await pass();
  assert.deepEqual(heard, ["not live"]);
});
