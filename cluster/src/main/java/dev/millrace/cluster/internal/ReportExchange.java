package dev.millrace.cluster.internal;

import dev.millrace.core.internal.DaemonThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Members swap their {@link MemberReport}s. That is how they find each other, ask to be let in, and make a status. */
final class ReportExchange implements AutoCloseable {
    private static final String SERVICE = "report";
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    /**
     * What came of asking some members.
     *
     * @param silent the reason, by address, for each that gave no report
     */
    record Survey(Map<String, MemberReport> reports, Map<String, String> silent) {
        /** Of those that think they lead, the one with the latest term. */
        Optional<MemberReport> leader() {
            return reports.values().stream()
                    .filter(MemberReport::leads)
                    .max(Comparator.comparingLong(
                            report -> Objects.requireNonNull(report.progress()).term()));
        }

        String describeSilent() {
            return silent.entrySet().stream()
                    .map(each -> each.getKey() + " (" + each.getValue() + ")")
                    .collect(Collectors.joining(" and "));
        }
    }

    private final MemberCalls calls;
    private final Supplier<MemberReport> own;

    ReportExchange(MemberPort port, Supplier<MemberReport> own) {
        this.calls = new MemberCalls(port, SERVICE, TIMEOUT);
        this.own = own;
    }

    /** Has the port answer with this member's report, and hand over the caller's. */
    static void serve(MemberPort port, Supplier<MemberReport> own, Consumer<MemberReport> heard) {
        port.serve(SERVICE, (caller, link) -> {
            while (true) {
                link.closeAfter(MemberCalls.IDLE);
                heard.accept(read(link));
                write(own.get(), link);
            }
        });
    }

    MemberReport ask(String member) throws IOException {
        MemberReport mine = own.get();
        return calls.call(member, link -> {
            write(mine, link);
            return read(link);
        });
    }

    /** Asks them all at once. */
    Survey survey(Collection<String> members) {
        Map<String, MemberReport> reports = new ConcurrentSkipListMap<>();
        Map<String, String> failures = new ConcurrentSkipListMap<>();
        List<CompletableFuture<Void>> questions = members.stream()
                .map(member -> CompletableFuture.runAsync(
                        () -> {
                            try {
                                reports.put(member, ask(member));
                            } catch (IOException e) {
                                failures.put(member, MemberCalls.reason(e));
                            }
                        },
                        question -> DaemonThreads.start("millrace-survey", question)))
                .toList();
        CompletableFuture.allOf(questions.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, TIMEOUT.toMillis() + 500, TimeUnit.MILLISECONDS)
                .join();
        Survey survey = new Survey(new TreeMap<>(reports), new TreeMap<>());
        members.stream()
                .filter(member -> !survey.reports().containsKey(member))
                .forEach(member -> survey.silent().put(member, failures.getOrDefault(member, "it does not answer")));
        return survey;
    }

    private static void write(MemberReport report, MemberLink link) throws IOException {
        byte[] json = ClusterFiles.JSON.writeValueAsBytes(report);
        link.out().writeInt(json.length);
        link.out().write(json);
        link.out().flush();
    }

    private static MemberReport read(MemberLink link) throws IOException {
        byte[] json = new byte[link.in().readInt()];
        link.in().readFully(json);
        return ClusterFiles.JSON.readValue(json, MemberReport.class);
    }

    @Override
    public void close() {
        calls.close();
    }
}
