package dev.millrace.server.internal.mosquitto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.integrations.Planner;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Turns one bridge into integrations: one for each direction, and more where its topics are not treated alike. */
final class BridgeImport {
    private static final int MAX_TOPICS = 1000;
    private static final int MAX_NAME_LENGTH = 50;

    /** What happens to a message on its way. */
    private record Passage(boolean inward, int qos, String strip, String add) {}

    /** @param excluded the filters of earlier lines, so that a message crosses once */
    private record Flow(
            Passage passage, List<ConfigLine> lines, List<TopicFilter> filters, List<TopicFilter> excluded) {}

    private final ConfigBlock bridge;
    private final ConfigLine connection;
    private final List<Flow> flows = new ArrayList<>();

    BridgeImport(ConfigBlock bridge) {
        this.bridge = bridge;
        this.connection = bridge.take("connection").orElseThrow();
    }

    /** @param names of the integrations so far, to which these are added */
    List<ObjectNode> run(Set<String> names) {
        List<ConfigLine> topics = bridge.all("topic");
        if (topics.isEmpty()
                || topics.size() > MAX_TOPICS
                || bridge.find("address", "addresses").isEmpty()) {
            throw connection.invalid("needs an address line, and 1 to " + MAX_TOPICS + " topic lines");
        }
        if (bridge.find("bridge_psk", "bridge_identity").isPresent()) {
            bridge.leaveOut("the bridge uses TLS with a pre-shared key, which Millrace does not have");
            return List.of();
        }
        topics.forEach(this::read);
        noteEchoes();
        String remote = remote();
        List<ObjectNode> integrations = new ArrayList<>();
        for (Flow flow : flows) {
            ObjectNode integration = integration(flow, remote, freeName(flow, names));
            try {
                new Planner(new HostNode("node", Planner.TRIAL)).readAll(List.of(Fields.of(integration)));
                integrations.add(integration);
            } catch (InvalidInputException e) {
                String problem = String.valueOf(e.getMessage()).replaceFirst("\\.$", "");
                flow.lines().forEach(line -> line.leaveOut("its integration would be refused: " + problem));
            }
        }
        return integrations;
    }

    /** {@code topic PATTERN [in|out|both [QOS [LOCAL-PREFIX [REMOTE-PREFIX]]]]} */
    private void read(ConfigLine line) {
        List<String> words = line.carry().words();
        String direction = words.size() > 1 ? words.get(1).toLowerCase(Locale.ROOT) : "out";
        String qos = words.size() > 2 ? words.get(2) : "0";
        if (!List.of("in", "out", "both").contains(direction) || !qos.matches("[012]")) {
            throw line.invalid("must have in, out or both after its pattern, and then a QoS of 0, 1 or 2");
        }
        String local = word(words, 3);
        String remote = word(words, 4);
        if (!direction.equals("in")) {
            add(line, new Passage(false, Integer.parseInt(qos), local, remote), word(words, 0));
        }
        if (!direction.equals("out")) {
            add(line, new Passage(true, Integer.parseInt(qos), remote, local), word(words, 0));
        }
    }

    private static String word(List<String> words, int index) {
        return index < words.size() && !words.get(index).equals("\"\"") ? words.get(index) : "";
    }

    private void add(ConfigLine line, Passage passage, String pattern) {
        TopicFilter filter;
        try {
            filter = TopicFilter.parse(passage.strip() + pattern);
        } catch (InvalidInputException e) {
            throw line.invalid("is wrong: " + e.getMessage());
        }
        if (!passage.inward() && filter.toString().startsWith("$SYS/")) {
            line.remark("does not forward the broker's own figures under $SYS, which no integration is given");
        }
        List<TopicFilter> earlier = flows.stream()
                .filter(flow -> flow.passage().inward() == passage.inward())
                .flatMap(flow -> flow.filters().stream())
                .filter(filter::overlaps)
                .toList();
        Flow flow = flows.stream()
                .filter(known -> earlier.isEmpty()
                        && known.excluded().isEmpty()
                        && known.passage().equals(passage))
                .findFirst()
                .orElse(null);
        if (flow == null) {
            flow = new Flow(passage, new ArrayList<>(), new ArrayList<>(), earlier);
            flows.add(flow);
        }
        flow.lines().add(line);
        flow.filters().add(filter);
    }

    /** A message is kept from going back only to the topic that it came from. */
    private void noteEchoes() {
        for (Flow first : flows) {
            Passage there = first.passage();
            List<TopicFilter> arrivals = first.filters().stream()
                    .map(filter -> there.add()
                            + filter.toString().substring(there.strip().length()))
                    .map(text -> TopicFilter.parse(text.replaceAll("[^/]+([+#])", "$1")))
                    .toList();
            for (Flow second : flows) {
                Passage back = second.passage();
                boolean undoes = (back.strip().equals(there.add()) && back.add().equals(there.strip()));
                if (back.inward() != there.inward()
                        && !undoes
                        && second.filters().stream()
                                .anyMatch(filter -> arrivals.stream().anyMatch(filter::overlaps))) {
                    second.lines()
                            .forEach(
                                    line -> line.remark(
                                            "also sends back, under its own prefix, what another line brings; exclude that if you need to"));
                }
            }
        }
    }

    /** The other broker's URI, up to and with the separator of the next parameter. */
    private String remote() {
        ConfigLine addresses = bridge.take("address", "addresses").orElseThrow();
        if (addresses.words().size() > 1) {
            addresses.remark("was carried over with its first address only");
        }
        String address = addresses.words().get(0);
        int colon = address.lastIndexOf(':');
        String host = colon < 0 ? address : address.substring(0, colon);
        String port = colon < 0 ? "1883" : address.substring(colon + 1);
        if (!port.matches("\\d{1,5}") || !host.matches("[\\w.:\\[\\]-]+")) {
            throw addresses.invalid("must be a host, or a host, a colon and a port");
        }
        boolean secure = bridge.find("bridge_cafile", "bridge_capath").isPresent()
                || bridge.take("bridge_tls_use_os_certs").map(ConfigLine::flag).orElse(false);
        StringBuilder uri = new StringBuilder(secure ? "mqtts://" : "mqtt://")
                .append(host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host)
                .append(':')
                .append(port)
                .append('?');
        bridge.take("remote_username", "username").ifPresent(line -> uri.append(parameter("username", line.text())));
        bridge.take("remote_password", "password").ifPresent(line -> uri.append(parameter("password", line.text())));
        bridge.take("keepalive_interval").ifPresent(line -> uri.append(parameter("keep_alive_seconds", line.number())));
        for (String file : secure ? List.of("ca", "cert", "key") : List.<String>of()) {
            bridge.take("bridge_" + file + "file")
                    .ifPresent(line -> uri.append(parameter("tls." + file + "_file", line.path())));
        }
        bridge.find("bridge_capath")
                .ifPresent(line -> line.leaveOut("Millrace trusts the system's authorities, or those in tls.ca_file"));
        bridge.take("remote_clientid", "clientid").ifPresent(line -> {
            if (flows.size() == 1) {
                uri.append(parameter("client_id", line.text()));
            } else {
                line.leaveOut("the bridge became " + flows.size() + " integrations, and each needs its own client_id");
            }
        });
        return uri.append(protocol()).toString();
    }

    /** Only MQTT 5 carries the marks that keep a message from coming back. */
    private String protocol() {
        ConfigLine version = bridge.take("bridge_protocol_version").orElse(null);
        if (version == null) {
            connection.remark("now speaks MQTT 5. Add protocol=v3 to its URIs if the other broker does not");
            return "";
        }
        if (version.words().get(0).equals("mqttv50")) {
            return "";
        }
        if (flows.stream().map(flow -> flow.passage().inward()).distinct().count() > 1) {
            version.remark("was carried over, but without MQTT 5 a message on a topic that is bridged both ways comes"
                    + " back once. Take protocol=v3 out of the URIs if the other broker speaks MQTT 5");
        }
        return parameter("protocol", "v3");
    }

    private ObjectNode integration(Flow flow, String remote, String name) {
        Passage passage = flow.passage();
        String renaming = passage.strip().equals(passage.add())
                ? ""
                : parameter("strip_prefix", passage.strip()) + parameter("add_prefix", passage.add());
        ObjectNode integration = Json.MAPPER.createObjectNode().put("name", name);
        boolean clean = bridge.take("cleansession").map(ConfigLine::flag).orElse(false);
        boolean retains =
                bridge.take("bridge_outgoing_retain").map(ConfigLine::flag).orElse(true);
        if (passage.inward()) {
            String topics = flow.filters().stream()
                    .map(filter -> parameter("topic", filter))
                    .collect(joining());
            integration.put("from", remote + topics + (clean ? "clean_session=true&" : "") + "qos=" + passage.qos());
            integration.put("to", "broker?" + renaming + "qos=original");
        } else {
            flow.filters().stream().map(TopicFilter::toString).forEach(integration.putArray("topics")::add);
            integration.put("to", remote + renaming + (retains ? "" : "retain=false&") + "qos=" + passage.qos());
        }
        flow.excluded()
                .forEach(filter -> integration.withArrayProperty("exclude").add(filter.toString()));
        return integration;
    }

    private String freeName(Flow flow, Set<String> names) {
        String plain = connection.words().get(0).replaceAll("[^\\w.-]", "-");
        String name = plain.substring(0, Math.min(plain.length(), MAX_NAME_LENGTH))
                + (flow.passage().inward() ? "-in" : "-out");
        return Stream.iterate(1, number -> number + 1)
                .map(number -> number == 1 ? name : name + "-" + number)
                .filter(names::add)
                .findFirst()
                .orElseThrow();
    }

    /** Nothing for an empty value. Slashes and wildcards stay as they are, for the sake of whoever reads the file. */
    private static String parameter(String name, Object value) {
        String encoded = URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20");
        String readable = name.equals("password")
                ? encoded
                : encoded.replace("%2F", "/").replace("%23", "#").replace("%2B", "+");
        return readable.isEmpty() ? "" : name + "=" + readable + "&";
    }
}
