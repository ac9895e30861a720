// Reports the text that the experiment hands to its old server, before cuewave gets it.
globalThis.watchSending = () => {
  const log = console.debug.bind(console);
  const isPost = (method) => /^(POST|PUT)$/i.test(method);
  const hasNoData = /\/(api\/(condition|session|base64)|sessions(\/[^/]*)?)\/?$/;

  function report(address, body) {
    if (hasNoData.test(address)) return;
    if (body instanceof FormData || body instanceof URLSearchParams) {
      report(address, JSON.stringify(Object.fromEntries(body)));
    } else if (body && typeof body === "string") log(`Sent ${JSON.stringify(body)}`);
  }

  /** Whatever cuewave puts there, this stays in front of it. */
  function stayInFront(holder, name, around) {
    let current = holder[name];
    Object.defineProperty(holder, name, {
      configurable: true,
      get: () => current,
      set(given) {
        current = around(given);
      },
    });
  }

  const seenBy = (look) => (original) =>
    function (...given) {
      look.apply(this, given);
      return original.apply(this, given);
    };

  const posts = new WeakMap();
  const onFetch = (address, init) => isPost(init?.method) && report(address, init.body);
  function onOpen(method, address) {
    if (isPost(method)) posts.set(this, address);
    else posts.delete(this);
  }
  function onSend(body) {
    if (posts.has(this)) report(posts.get(this), body);
  }
  stayInFront(window, "fetch", seenBy(onFetch));
  stayInFront(navigator, "sendBeacon", seenBy(report));
  stayInFront(XMLHttpRequest.prototype, "open", seenBy(onOpen));
  stayInFront(XMLHttpRequest.prototype, "send", seenBy(onSend));

  const onResult = (data) =>
    report("", typeof data === "object" ? data && JSON.stringify(data) : data);
  stayInFront(window, "jatos", (jatos) => {
    for (const name of Object.keys(jatos)) {
      if (/^((submit|append)ResultData|startNextComponent|endStudy(Ajax)?)$/.test(name)) {
        jatos[name] = seenBy(onResult)(jatos[name]);
      } else if (/^(startComponent|endStudyAndRedirect)/.test(name)) {
        jatos[name] = seenBy((_, data) => onResult(data))(jatos[name]);
      }
    }
    return jatos;
  });
};
