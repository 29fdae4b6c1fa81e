import { useMemo, useState } from "preact/hooks";
import { api } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { formatAgo, formatCount } from "../app/format.js";
import { useLive } from "../app/live.js";
import { healthStore, refreshHealth } from "../app/node.js";
import { linkTo } from "../app/router.js";
import { useStore } from "../app/store.js";
import {
  actions,
  adminButton,
  button,
  card,
  emptyState,
  loadState,
  mono,
  muted,
  pageHeader,
  searchBox,
  segmented,
} from "../components/controls.js";
import { attempt } from "../components/feedback.js";
import { dataTable, rowLink, stacked, usePages, useSlice } from "../components/table.js";
import { announcer, deviceBadges, deviceDecisions, deviceFormat, deviceModel, devicePresence } from "./device-parts.js";
import { DevicePage } from "./device.js";

const FILTERS = [
  ["all", "All"],
  ["discovered", "New"],
  ["accepted", "Accepted"],
  ["ignored", "Ignored"],
];

const urgency = (device) => (device.review ? 0 : device.state === "ignored" ? 2 : 1);

function deviceColumns(refresh) {
  return [
    {
      title: "Device",
      cell: (device) => stacked(rowLink(device.name, "devices", { id: device.id }), h.bdi(deviceModel(device))),
    },
    { title: "State", cell: deviceBadges },
    {
      title: "Announced by",
      cell: (device) => stacked(announcer(device.announced_by), deviceFormat(device)),
    },
    { title: "Entities", look: "wide number", cell: (device) => device.entities.length },
    { title: "Last seen", cell: devicePresence },
    {
      look: "tools",
      cell: (device) =>
        device.review
          ? button("Review", { kind: "small primary", href: linkTo("devices", { id: device.id }) })
          : actions(deviceDecisions(device, refresh, "small")),
    },
  ];
}

const DeviceProblems = component(() => {
  const { items, pager, refresh } = usePages("devices/problems");
  const clear = () => attempt(() => api.delete("devices/problems").then(refresh).then(refreshHealth));
  const columns = [
    { title: "Topic", cell: ({ topic, reason }) => stacked(mono(topic), h.bdi(reason)) },
    { title: "Login", look: "wide", cell: ({ login }) => announcer(login) },
    { title: "When", look: "wide", cell: ({ time }) => formatAgo(time) },
  ];
  return (
    items?.length > 0 &&
    card(
      {
        title: "Announcements that could not be used",
        flush: true,
        tools: adminButton("Dismiss", { kind: "small", onClick: clear }),
      },
      dataTable(columns, items),
      pager,
    )
  );
});

function noDevices(enabled) {
  return enabled
    ? emptyState(
        "No device has announced itself",
        "Shelly, Tasmota, ESPHome, Zigbee2MQTT and Sparkplug B devices appear here once they connect.",
        adminButton("Create a login for one", { kind: "primary", href: linkTo("logins", { new: "" }) }),
      )
    : emptyState("Discovery is off", "Set broker.discovery to true, and restart the node.");
}

const DeviceList = component(() => {
  const health = useStore(healthStore);
  const live = useLive((signal) => api.all("devices", {}, signal), [], { rest: 20 });
  const [search, setSearch] = useState("");
  const [state, setState] = useState("all");
  const found = useMemo(
    () =>
      (live.data ?? [])
        .filter((device) => state === "all" || device.state === state)
        .filter((device) =>
          [device.name, device.id, device.announced_by, deviceModel(device)]
            .join("\n")
            .toLowerCase()
            .includes(search.trim().toLowerCase()),
        )
        .sort((one, other) => urgency(one) - urgency(other) || one.name.localeCompare(other.name)),
    [live.data, search, state],
  );
  const { items, pager } = useSlice(found);

  return [
    pageHeader({
      title: "Devices",
      beside: live.data && muted(formatCount(live.data.length)),
      tools: live.data?.length > 0 && [
        segmented("State", FILTERS, state, setState),
        searchBox("Search devices", search, setSearch),
      ],
    }),
    loadState(live),
    live.data &&
      card(
        { flush: true, class: "folding" },
        live.data.length === 0 && noDevices(health?.devices.enabled ?? true),
        live.data.length > 0 &&
          (items.length > 0
            ? dataTable(deviceColumns(live.refresh), items, ({ id }) => id)
            : emptyState("No device matches", "Choose All, or change the search.")),
        pager,
      ),
    DeviceProblems(),
  ];
});

export const DevicesScreen = component(({ params: { id } }) => (id ? DevicePage({ key: id, id }) : DeviceList()));
