import { useEffect, useState } from "preact/hooks";

const MAX_PAUSE_MS = 60_000;

/**
 * Loads again and again while the tab is visible, and returns a function that stops it. Once answers are slow it rests
 * for `rest` times as long as they take, so that an open page never takes a large share of a busy node. One slow answer
 * is not yet a sign of that.
 */
export function poll(load, onResult, { every = 2000, rest = 4 } = {}) {
  const stopped = new AbortController();
  const { signal } = stopped;
  let timer;
  let lastTook = 0;
  async function round() {
    if (document.hidden) {
      document.addEventListener("visibilitychange", round, { once: true, signal });
      return;
    }
    const started = performance.now();
    const result = await load(signal).then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    if (signal.aborted) return;
    onResult(result);
    const took = result.error?.status === 0 ? 0 : performance.now() - started;
    const resting = Math.min(rest * Math.min(took, lastTook), MAX_PAUSE_MS);
    lastTook = took;
    timer = setTimeout(round, Math.max(every, resting));
  }
  round();
  return () => {
    stopped.abort();
    clearTimeout(timer);
  };
}

/** Keeps `data` fresh. The last good answer stays while a request fails, or new dependencies are loading. */
export function useLive(load, dependencies, options) {
  const [state, setState] = useState({});
  const [refreshes, setRefreshes] = useState(0);
  useEffect(
    () => poll(load, (result) => setState((old) => ({ data: old.data, ...result })), options),
    [...dependencies, refreshes],
  );
  return { ...state, refresh: () => setRefreshes((count) => count + 1) };
}

/** Follows a value once it has held still for a while. */
export function useSettled(value, milliseconds) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
