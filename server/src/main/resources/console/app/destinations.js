import { useEffect, useState } from "preact/hooks";
import { api } from "./api.js";
import { poll } from "./live.js";

/** The kinds of destination, as each declares itself. Empty until the node has answered. */
export let destinations = [];

/** Asks once it is signed in, and again only until it has an answer. */
export function useDestinations(signedIn) {
  const [loaded, setLoaded] = useState(false);
  useEffect(() => {
    if (!signedIn || loaded) return undefined;
    return poll(
      (signal) => api.get("destinations", undefined, signal),
      ({ data }) => {
        if (!data) return;
        destinations = data.items;
        setLoaded(true);
      },
    );
  }, [signedIn, loaded]);
}

export function destinationOf(to) {
  const scheme = to.match(/^[a-z0-9]*/i)[0].toLowerCase();
  return destinations.find(({ schemes }) => schemes.includes(scheme));
}
