import { withQuery } from "./router.js";
import { createStore } from "./store.js";

const SESSION_KEY = "millrace.session";

// Release 0.1.0 kept the token itself.
for (const storage of [sessionStorage, localStorage]) storage.removeItem("millrace.token");

const sessionIn = (storage) => JSON.parse(storage.getItem(SESSION_KEY));

/** { token, name, role }. Not a cookie: the browser then sends it nowhere by itself, so no other site can borrow it. */
export const sessionStore = createStore(sessionIn(sessionStorage) ?? sessionIn(localStorage));

export const isAdmin = () => sessionStore.value?.role === "admin";

/** A problem that the node reported or, with status 0, that it could not be reached. */
export class ApiError extends Error {
  constructor(message, status, field) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

/** Trades a token, or a link's code, for a session. The browser keeps only that. */
export async function signIn(token, remember) {
  const session = await (await send("POST", withQuery("sign-in", { remember }), { token })).json();
  (remember ? localStorage : sessionStorage).setItem(SESSION_KEY, JSON.stringify(session));
  sessionStore.set(session);
}

/** Ends this tab's session, and the one that the device remembers. They are forgotten even if the node is away. */
export async function signOut() {
  const tokens = new Set([sessionStore.value.token, sessionIn(localStorage)?.token].filter(Boolean));
  localStorage.removeItem(SESSION_KEY);
  const end = (token) => send("DELETE", "api/session", { token, signal: AbortSignal.timeout(5000) });
  await Promise.allSettled([...tokens].map(end));
  forgetSession();
}

/** Reloads, so that nothing that the screens have kept is left for the next person. */
function forgetSession() {
  sessionStorage.clear();
  // Another tab may have signed in anew.
  if (sessionIn(localStorage)?.token === sessionStore.value.token) localStorage.removeItem(SESSION_KEY);
  location.reload();
}

/** Paths are relative, so the console also works under a proxy's prefix. */
export async function send(method, path, { body, signal, accept, token = sessionStore.value?.token } = {}) {
  const headers = { Accept: accept ?? "application/json", "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const content = body instanceof Blob ? body : body && JSON.stringify(body);
  const response = await fetch(path, { method, headers, signal, body: content }).catch(() => {
    throw new ApiError("The node cannot be reached.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && token && token === sessionStore.value?.token) forgetSession();
  const problem = await response.json().catch(() => null);
  throw problem?.detail
    ? new ApiError(problem.detail, response.status, problem.field)
    : new ApiError(`The node cannot be reached (HTTP ${response.status}).`, 0);
}

async function call(method, path, options) {
  const response = await send(method, `api/${path}`, options);
  return response.status === 204 ? null : response.json();
}

export const api = {
  get: (path, params, signal) => call("GET", withQuery(path, params), { signal }),
  post: (path, body = {}, signal) => call("POST", path, { body, signal }),
  put: (path, body) => call("PUT", path, { body }),
  delete: (path, params) => call("DELETE", withQuery(path, params)),

  /** The items of every page. */
  async all(path, params, signal) {
    const items = [];
    let after = null;
    do {
      const page = await api.get(path, { ...params, limit: 1000, after }, signal);
      items.push(...page.items);
      after = page.next;
    } while (after);
    return items;
  },
};

/** A template tag that escapes each value as one segment of a path. */
export const apiPath = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));
