import { useEffect, useState } from "preact/hooks";
import { api } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { NOTHING, formatBytes, humanize } from "../app/format.js";
import { poll } from "../app/live.js";
import { card, mono, muted, stateDot } from "../components/controls.js";
import { dataTable, stacked } from "../components/table.js";

const TONES = { leader: "good", follower: "good", unreachable: "bad" };
const ABSENCES = {
  candidate: "knows of no leader",
  joining: "is still copying the cluster's data",
  waiting: "has no vote until you run millrace cluster replace",
  unreachable: "cannot be reached",
};

const COLUMNS = [
  { title: "Member", cell: ({ address, problems }) => stacked(mono(address), problems.join("; ")) },
  { title: "State", cell: ({ state }) => stateDot(humanize(state), TONES[state] ?? "warn") },
  { title: "Lag", look: "number", cell: ({ lag }) => (lag == null ? NOTHING : formatBytes(lag)) },
];

/** The members as the one that serves this page finds them, or null. A single node is asked only once. */
export function useCluster() {
  const [cluster, setCluster] = useState(null);
  useEffect(() => {
    const stop = poll(
      (signal) => api.get("cluster", {}, signal),
      ({ data }) => (data?.members.length === 0 ? stop() : setCluster(data ?? null)),
    );
    return stop;
  }, []);
  return cluster;
}

export const clusterConcerns = (cluster) =>
  (cluster?.members ?? [])
    .filter(({ state, problems }) => state in ABSENCES || problems.length > 0)
    .map(({ address, state, problems }) => ({
      tone: TONES[state] === "bad" ? "bad" : "warn",
      title: `The member ${address} ${ABSENCES[state] ?? "has a problem"}`,
      detail: problems.join("; "),
    }));

export const clusterCard = (cluster) =>
  cluster &&
  card(
    { title: "Cluster", flush: true, tools: cluster.leader == null && muted("No leader, so nothing is acknowledged") },
    dataTable(COLUMNS, cluster.members, ({ address }) => address),
  );

/** For when the leader has never answered, so that no screen can be shown. */
export const ClusterAlone = component(() => h.div(clusterCard(useCluster())));
