package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.pipeline.Sink.Rejections;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.IntConsumer;

/** A source of numbered messages, a table and a dead-letter store, which fail when told to. */
final class FakeSystems implements DeadLetters {
    final List<Integer> rows = new ArrayList<>();
    final List<Integer> offered = new ArrayList<>();
    final List<Integer> joinedParts = new ArrayList<>();
    final Set<Integer> bad = new HashSet<>();
    final Map<String, DeadLetter> letters = new HashMap<>();
    String cursor;
    int acknowledged;
    boolean seekable = true;
    boolean readsAhead;
    boolean gap;
    boolean lettersFull;
    int failures;
    int lostAnswers;
    int timesOutAbove = Integer.MAX_VALUE;
    byte[] payload = new byte[0];
    Duration joinsFor = Duration.ofHours(1);
    Runnable onJoinedPart = () -> {};
    IntConsumer onStoring = count -> {};
    private int published;

    void publish(int count) {
        published += count;
    }

    @Override
    public void add(DeadLetter letter) {
        if (lettersFull) {
            throw new PausedException("full");
        }
        letters.put(letter.entry().id(), letter);
    }

    @Override
    public Set<String> entryIds() {
        return letters.keySet();
    }

    Source source() {
        return new Source() {
            private int next = acknowledged;

            @Override
            public void resume(Cursors cursors) {
                if (gap) {
                    throw new PausedException("records are gone");
                }
                if (seekable) {
                    String position = cursors.claim("only");
                    next = position == null ? acknowledged : Integer.parseInt(position);
                }
            }

            @Override
            public Batch poll(int maxEntries, Duration wait) {
                List<Entry> entries = new ArrayList<>();
                while (next < published && entries.size() < maxEntries) {
                    entries.add(new Message(
                            "" + next++, 0, "n", Client.UNKNOWN, "t", payload, 1, false, MessageProperties.NONE, null));
                }
                return new Batch(entries, seekable && !entries.isEmpty() ? Map.of("only", "" + next) : Map.of());
            }

            @Override
            public void acknowledge(Batch batch) {
                acknowledged = next;
            }

            @Override
            public boolean readsAhead() {
                return readsAhead;
            }

            @Override
            public OptionalLong lag() {
                return OptionalLong.of(published - acknowledged);
            }

            @Override
            public void close() {}
        };
    }

    Sink sink() {
        return new Sink() {
            @Override
            public String claim(String partition) {
                return cursor;
            }

            @Override
            public void commit(Batch batch, Rejections rejections) {
                offered.add(batch.entries().size());
                if (batch.entries().size() > timesOutAbove) {
                    throw new OutageException("slow", null, true, null);
                }
                List<Integer> accepted = new ArrayList<>();
                for (Entry entry : batch.entries()) {
                    int number = Integer.parseInt(entry.id());
                    if (bad.contains(number)) {
                        rejections.reject(entry, "bad", "22000");
                    } else {
                        accepted.add(number);
                    }
                }
                store(accepted, batch);
            }

            @Override
            public Duration joinsFor() {
                return joinsFor;
            }

            @Override
            public boolean commitJoined(Batches batches) {
                List<Integer> accepted = new ArrayList<>();
                Batch last = Batch.EMPTY;
                for (Batch batch = batches.next(); !batch.isEmpty(); batch = batches.next()) {
                    last = batch;
                    joinedParts.add(batch.entries().size());
                    onJoinedPart.run();
                    batch.entries().forEach(entry -> accepted.add(Integer.parseInt(entry.id())));
                }
                if (accepted.stream().anyMatch(bad::contains)) {
                    return false;
                }
                store(accepted, last);
                return true;
            }

            private void store(List<Integer> accepted, Batch batch) {
                if (failures > 0) {
                    failures--;
                    throw new OutageException("down", "08006", false, null);
                }
                onStoring.accept(accepted.size());
                rows.addAll(accepted);
                cursor = batch.positions().get("only");
                if (lostAnswers > 0) {
                    lostAnswers--;
                    throw new OutageException("cut", "08006", false, null);
                }
            }

            @Override
            public void close() {}
        };
    }
}
