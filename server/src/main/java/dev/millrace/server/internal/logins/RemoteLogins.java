package dev.millrace.server.internal.logins;

import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.command.NodeClient;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** A running node's logins, through its API. */
record RemoteLogins(NodeClient node) implements LoginAdministration {
    @Override
    public List<LoginView> all() {
        return node.list(LoginRoutes.LOGINS).stream().map(RemoteLogins::view).toList();
    }

    @Override
    public LoginView add(LoginEdit edit) {
        return view(node.send("POST", LoginRoutes.LOGINS, edit));
    }

    @Override
    public LoginView change(String name, LoginEdit edit) {
        return view(node.send("PUT", path(name), edit));
    }

    @Override
    public void remove(String name) {
        node.send("DELETE", path(name), null);
    }

    @Override
    public MosquittoImport.Result importAll(MosquittoImport files) {
        return Json.MAPPER.treeToValue(node.send("POST", LoginRoutes.IMPORT, files), MosquittoImport.Result.class);
    }

    private static String path(String name) {
        return LoginRoutes.LOGINS + "/" + NodeClient.encode(name);
    }

    private static LoginView view(JsonNode json) {
        return Json.MAPPER.treeToValue(json, LoginView.class);
    }
}
