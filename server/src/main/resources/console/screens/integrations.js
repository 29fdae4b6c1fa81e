import { isAdmin } from "../app/api.js";
import { component } from "../app/dom.js";
import { healthStore } from "../app/node.js";
import { linkTo } from "../app/router.js";
import { useStore } from "../app/store.js";
import { adminButton, card, loadState, muted, pageHeader } from "../components/controls.js";
import { IntegrationForm } from "./integration-form.js";
import { integrationTable, noIntegrations } from "./integration-parts.js";
import { IntegrationPage } from "./integration.js";

const IntegrationList = component(() => {
  const integrations = useStore(healthStore)?.integrations;
  const own = integrations?.filter(({ defined_in }) => defined_in !== "built_in");
  const builtIn = integrations?.filter(({ defined_in }) => defined_in === "built_in");
  return [
    pageHeader({
      title: "Integrations",
      tools: adminButton("New integration", { kind: "primary", symbol: "plus", href: linkTo("integrations", { new: "" }) }),
    }),
    loadState({ data: integrations }),
    own && card({ flush: true }, own.length > 0 ? integrationTable(own) : noIntegrations()),
    builtIn?.length > 0 &&
      card({ title: ["Built in ", muted("by the history settings")], flush: true }, integrationTable(builtIn)),
  ];
});

export const IntegrationsScreen = component(({ params }) => {
  if ("new" in params && isAdmin()) return IntegrationForm({ key: params.topic, topic: params.topic });
  return params.name ? IntegrationPage({ key: params.name, ...params }) : IntegrationList();
});
