// Catches each way in which a script can send something, so that nothing leaves the page.
import type { Told } from "../../messages";
import { waitFor } from "../ending";
import { PAVLOVIA_CONFIG, wantsPavloviaConfig } from "./pavlovia";
import { readBody } from "./payloads";
import { type Reply, serve } from "./services";

type Absorb = (url: URL, body: unknown, headers?: Headers) => Promise<Reply>;

const NOT_KEPT = 507;

function resolved(address: unknown): URL | null {
  try {
    const url = new URL(String(address), document.baseURI);
    return /^https?:$/.test(url.protocol) ? url : null;
  } catch {
    return null;
  }
}

const sends = (method: unknown) => /^(POST|PUT|PATCH|DELETE)$/i.test(String(method));
const textOf = ({ json }: Reply) => (json ? JSON.stringify(json) : "");
const typeOf = ({ json }: Reply) => (json ? "application/json" : "text/html");
const statusText = ({ status }: Reply) => (status < 300 ? "OK" : "Not saved");

/** The folder's own address says nothing, and an encoded ID would get past the server's gate. */
function asWritten(url: URL): string {
  const here = new URL(location.href);
  const near = url.pathname.replace(/^.*?\/files\/[^/]+\/[^/]+\/(.*\.root(?=\/))?/, "");
  const address = (url.host === here.host ? near : url.origin + url.pathname) + url.search;
  try {
    return decodeURIComponent(address);
  } catch {
    return address;
  }
}

const pavloviaConfig: Absorb = async () => ({ status: 200, json: PAVLOVIA_CONFIG });

/** What answers a request, unless it is left to the browser. */
function answerer(method: unknown, url: URL | null, absorb: Absorb): Absorb | null {
  if (sends(method)) return absorb;
  return url && wantsPavloviaConfig(url) ? pavloviaConfig : null;
}

function catchFetch(absorb: Absorb): void {
  const native = window.fetch;
  window.fetch = async (...[input, init]: Parameters<typeof fetch>) => {
    const request = input instanceof Request ? input : null;
    const url = resolved(request?.url ?? input);
    const answer = answerer(init?.method ?? request?.method, url, absorb);
    if (!url || !answer) return native(input, init);
    const headers = new Headers(init?.headers ?? request?.headers);
    const reply = await answer(url, init?.body ?? (await request?.blob()), headers);
    const how = { status: reply.status, statusText: statusText(reply) };
    return new Response(textOf(reply), { ...how, headers: { "Content-Type": typeOf(reply) } });
  };
}

/** The request goes on to a data address that holds the reply, so its events are the real ones. */
function catchXhr(absorb: Absorb): void {
  type Opened = { url: URL; async: boolean; headers: Headers; sent?: boolean; answer: Absorb };
  const opened = new WeakMap<XMLHttpRequest, Opened>();
  const xhr = XMLHttpRequest.prototype;
  const { open, send, abort, setRequestHeader } = xhr;

  function deliver(request: XMLHttpRequest, reply: Reply, async: boolean): void {
    opened.delete(request);
    open.call(request, "GET", `data:${typeOf(reply)},${encodeURIComponent(textOf(reply))}`, async);
    Object.defineProperties(request, {
      status: { value: reply.status, configurable: true },
      statusText: { value: statusText(reply), configurable: true },
    });
    send.call(request);
  }

  xhr.open = function (this: XMLHttpRequest, ...given: [string, string | URL, boolean?]) {
    const [method, address, async = true] = given;
    const url = resolved(address);
    const answer = answerer(method, url, absorb);
    for (const name of ["status", "statusText"]) Reflect.deleteProperty(this, name);
    if (url && answer) opened.set(this, { url, async, headers: new Headers(), answer });
    else opened.delete(this);
    Reflect.apply(open, this, given);
  };
  xhr.setRequestHeader = function (name, value) {
    setRequestHeader.call(this, name, value);
    opened.get(this)?.headers.append(name, value);
  };
  xhr.abort = function () {
    const wasWaiting = opened.get(this)?.sent;
    opened.delete(this);
    abort.call(this);
    for (const type of wasWaiting ? ["abort", "loadend"] : []) {
      this.dispatchEvent(new ProgressEvent(type));
    }
  };
  xhr.send = function (body) {
    const request = opened.get(this);
    if (!request) return send.call(this, body);
    request.sent = true;
    const reply = request.answer(request.url, body, request.headers).catch(failure);
    // A page that is blocked could not hear the runner. It is queued, and the part waits for it.
    if (!request.async) return deliver(this, { status: 200, json: { success: true } }, false);
    void waitFor(reply.then((it) => opened.get(this) === request && deliver(this, it, true)));
  };
}

/** Where a form that posts nothing leads, if that is a page of the experiment. */
function nextPage(url: URL, fields: FormData): URL | null {
  if (url.host !== location.host || !/\.html?$/i.test(url.pathname)) return null;
  const query = new URLSearchParams();
  fields.forEach((value, name) => {
    query.append(name, value instanceof File ? value.name : value);
  });
  url.search = String(query);
  return url;
}

/** The frame's policy lets no form be submitted, so each is carried out here. */
function catchForms(absorb: Absorb): void {
  /** A field's name can hide a form's own properties, so these are read as attributes. */
  function carriedOut(form: HTMLFormElement, button: HTMLElement | null = null): boolean {
    const setting = (name: string) =>
      button?.getAttribute(`form${name}`) ?? form.getAttribute(name) ?? "";
    const url = resolved(setting("action") || location.href);
    if (!url || /^dialog$/i.test(setting("method"))) return false;
    const leaves = ["", "_self", "_top", "_parent"].includes(setting("target"));
    if (sends(setting("method"))) {
      // It then goes where the browser would have, which ends the part only if no trial remains.
      const stored = absorb(url, new FormData(form, button));
      void waitFor(stored.then(() => leaves && location.assign(url)));
      return true;
    }
    // One that names no page is mostly submitted by a stray Enter, and would restart the task.
    const namesPage = /^[^#]/.test(setting("action"));
    const next = leaves && namesPage && nextPage(url, new FormData(form, button));
    if (next) location.assign(next);
    return !!next;
  }

  const { submit } = HTMLFormElement.prototype;
  HTMLFormElement.prototype.submit = function () {
    if (!carriedOut(this)) submit.call(this);
  };
  addEventListener("submit", (event) => {
    if (event.defaultPrevented || !(event.target instanceof HTMLFormElement)) return;
    if (carriedOut(event.target, event.submitter)) event.preventDefault();
  });
}

function failure(error: Error): Reply {
  return { status: NOT_KEPT, json: { error: "NOT_SAVED", success: false, message: error.message } };
}

export function catchRequests(told: Told): void {
  const absorb: Absorb = (url, body, headers = new Headers()) => {
    const sent = readBody(body, headers).then((it) => ({ ...it, url, address: asWritten(url) }));
    return waitFor(sent.then((it) => serve(it, told)).catch(failure));
  };
  catchXhr(absorb);
  catchFetch(absorb);
  catchForms(absorb);
  navigator.sendBeacon = (address, body) => {
    const url = resolved(address);
    if (url) void absorb(url, body);
    return !!url;
  };
}
