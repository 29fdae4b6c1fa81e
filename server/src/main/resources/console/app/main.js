import { render } from "preact";
import { Shell } from "../components/shell.js";
import { ClientsScreen } from "../screens/clients.js";
import { DevicesScreen } from "../screens/devices.js";
import { IntegrationsScreen } from "../screens/integrations.js";
import { LoginsScreen } from "../screens/logins.js";
import { OverviewScreen } from "../screens/overview.js";
import { SignInScreen } from "../screens/sign-in.js";
import { SqlScreen } from "../screens/sql.js";
import { TestClientScreen } from "../screens/test-client.js";
import { TokensScreen } from "../screens/tokens.js";
import { TopicsScreen } from "../screens/topics.js";
import { isAdmin, sessionStore } from "./api.js";
import { useDestinations } from "./destinations.js";
import { component } from "./dom.js";
import { linkTo, routeStore } from "./router.js";
import { useStore } from "./store.js";

const SCREENS = [
  { id: "overview", title: "Overview", view: OverviewScreen },
  { id: "topics", title: "Topics", view: TopicsScreen },
  { id: "devices", title: "Devices", view: DevicesScreen },
  { id: "sql", title: "SQL", view: SqlScreen },
  { id: "integrations", title: "Integrations", view: IntegrationsScreen },
  { id: "logins", title: "Logins", view: LoginsScreen, forAdmins: true },
  { id: "clients", title: "Clients", view: ClientsScreen },
  { id: "test-client", title: "Test client", view: TestClientScreen, forAdmins: true },
  { id: "tokens", title: "Tokens", view: TokensScreen, forAdmins: true },
];

const App = component(() => {
  const session = useStore(sessionStore);
  useDestinations(Boolean(session));
  const { screen, params } = useStore(routeStore);
  // A link is spent even by someone who is signed in. Left in the address, it would undo their signing out.
  const code = screen === "sign-in" ? params.code : undefined;
  if (!session || code) return SignInScreen({ code });
  const screens = SCREENS.filter(({ forAdmins }) => !forAdmins || isAdmin());
  const current = screens.find(({ id }) => id === screen) ?? screens[0];
  // A tab or a selected topic changes a page in place. Any other parameter leads to another page.
  const page = linkTo(current.id, { ...params, tab: null, topic: null });
  return Shell({ screens, current, page }, current.view({ params }));
});

render(App(), document.getElementById("app"));
