import { h } from "../app/dom.js";

const PATHS = {
  overview: "M2 11h3l2.5-6.5 4 11 2.5-6h4",
  topics: "M3 4h7M5.5 4v11.5H10M5.5 9.75H10M13 9.75h4M13 15.5h4",
  devices:
    "M6.5 5h7A1.5 1.5 0 0 1 15 6.5v7a1.5 1.5 0 0 1-1.5 1.5h-7A1.5 1.5 0 0 1 5 13.5v-7A1.5 1.5 0 0 1 6.5 5M8 2v3m4-3v3M8 15v3m4-3v3M2 8h3m-3 4h3m10-4h3m-3 4h3",
  sql: "M3.5 5c0-3 13-3 13 0s-13 3-13 0v10c0 3 13 3 13 0V5M3.5 10c0 3 13 3 13 0",
  integrations: "M2 10h10M9 6.5l3.5 3.5L9 13.5M10 3h5.5A1.5 1.5 0 0 1 17 4.5v11a1.5 1.5 0 0 1-1.5 1.5H10",
  logins: "M9.5 10.5a3.75 3.75 0 1 0 .01.01L17 3M14.5 5.5l2.5 2.5",
  clients: "M7 2.5V6m6-3.5V6M4.5 6h11v3a5.5 5.5 0 0 1-11 0zM10 14.5V18",
  "test-client": "M17.5 2.5 2.5 8.5l6 3 3 6zM8.5 11.5l9-9",
  tokens: "M10 2.5 4 5v5c0 3.5 2.5 6 6 7.5 3.5-1.5 6-4 6-7.5V5zM7.5 10l2 2 3-4",
  theme: "M16.5 12A7 7 0 0 1 8 3.5 7 7 0 1 0 16.5 12",
  "sign-out": "M8 3H4.5A1.5 1.5 0 0 0 3 4.5v11A1.5 1.5 0 0 0 4.5 17H8M8 10h9.5M14 6.5l3.5 3.5-3.5 3.5",
  menu: "M3 5h14M3 10h14M3 15h14",
  chevron: "m8 5.5 4.5 4.5L8 14.5",
  close: "m5 5 10 10M15 5 5 15",
  check: "m4 10.5 4 4 8-9",
  alert: "M10 3 2 16.5h16zM10 8.5v3.5m0 2.25v.01",
  copy: "M7 7h10v10H7zM13 4V3H3v10h1",
  plus: "M10 4v12M4 10h12",
  expand: "M12 3h5v5M8 17H3v-5M17 3l-5.5 5.5M3 17l5.5-5.5",
};

export const icon = (name) =>
  h.svg({ class: "icon", viewBox: "0 0 20 20", "aria-hidden": true }, h.path({ d: PATHS[name] }));
