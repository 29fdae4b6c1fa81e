package dev.millrace.testkit;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Three processes of the shipped jar that are one cluster. They share a token, and are numbered from 0. */
public final class MillraceCluster implements AutoCloseable {
    public static final int SIZE = 3;

    private final Scratch scratch = Scratch.create("cluster");
    private final List<Integer> ports = Stream.generate(Ports::free).limit(SIZE).toList();
    private final List<MillraceProcess> members = new ArrayList<>();

    private MillraceCluster() {
        String key = scratch.path().resolve("cluster.key").toString();
        MillraceProcess.command("cluster", "keygen", key).run().orFail();
        String addresses = IntStream.range(0, SIZE).mapToObj(this::address).collect(Collectors.joining(","));
        String token = UUID.randomUUID().toString();
        for (int member = 0; member < SIZE; member++) {
            members.add(MillraceProcess.create()
                    .token(token)
                    .setting("cluster.members", addresses)
                    .setting("cluster.address", address(member))
                    .setting("cluster.key_file", key));
        }
    }

    /** One that is not started yet. */
    public static MillraceCluster create() {
        return new MillraceCluster();
    }

    public List<MillraceProcess> members() {
        return Collections.unmodifiableList(members);
    }

    public MillraceProcess member(int number) {
        return members.get(number);
    }

    /** The port on which a member hears the others. */
    public int memberPort(int number) {
        return ports.get(number);
    }

    public String address(int number) {
        return Ports.HOST + ":" + memberPort(number);
    }

    public MillraceCluster start() {
        members.forEach(MillraceProcess::launch);
        awaitWhole();
        return this;
    }

    /** Waits until every member serves and votes, and returns the leader. */
    public int awaitWhole() {
        members.forEach(MillraceProcess::awaitReady);
        List<String> states = new ArrayList<>();
        member(0).process().awaitUntil("a leader and two followers", () -> {
            states.clear();
            states.addAll(states(0));
            return states.stream().sorted().toList().equals(List.of("follower", "follower", "leader"));
        });
        return states.indexOf("leader");
    }

    /** Each member's state, as one of them finds it. */
    public List<String> states(int askedMember) {
        JsonNode found = member(askedMember).api().get("/api/cluster").orFail().get("members");
        return IntStream.range(0, SIZE)
                .mapToObj(number -> found.valueStream()
                        .filter(each -> each.get("address").asString().equals(address(number)))
                        .map(each -> each.get("state").asString())
                        .findFirst()
                        .orElse("absent"))
                .toList();
    }

    @Override
    public void close() {
        members.forEach(MillraceProcess::close);
        scratch.close();
    }
}
