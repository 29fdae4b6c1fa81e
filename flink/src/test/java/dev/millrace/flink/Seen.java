package dev.millrace.flink;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.streaming.api.datastream.DataStream;

/** The records that passed a point in a job. */
final class Seen {
    /** The record that fails a task's first attempt. */
    static final String FAIL_ONCE = "fail once";

    /** Flink copies functions, so they find their test by name. */
    private static final Map<UUID, Seen> ALL = new ConcurrentHashMap<>();

    record Sighting(String value, int subtask, int attempt) {}

    private final Queue<Sighting> sightings = new ConcurrentLinkedQueue<>();
    private final AtomicInteger checkpoints = new AtomicInteger();

    static Seen in(DataStream<String> stream) {
        UUID name = UUID.randomUUID();
        ALL.put(name, new Seen());
        stream.filter(new Watch(name));
        return ALL.get(name);
    }

    List<Sighting> sightings() {
        return List.copyOf(sightings);
    }

    List<String> values() {
        return sightings.stream().map(Sighting::value).toList();
    }

    List<String> await(int atLeast) {
        FlinkJob.awaitUntil(() -> sightings.size() >= atLeast);
        return values();
    }

    /** Returns once the task has heard of the checkpoint's completion. */
    void checkpoint(FlinkJob job) {
        int before = checkpoints.get();
        job.checkpoint().join();
        FlinkJob.awaitUntil(() -> checkpoints.get() > before);
    }

    private static final class Watch extends RichFilterFunction<String> implements CheckpointListener {
        private static final long serialVersionUID = 1L;
        private final UUID name;

        Watch(UUID name) {
            this.name = name;
        }

        @Override
        public boolean filter(String value) {
            TaskInfo task = getRuntimeContext().getTaskInfo();
            if (value.equals(FAIL_ONCE) && task.getAttemptNumber() == 0) {
                throw new IllegalStateException("The test asked for a failure.");
            }
            ALL.get(name).sightings.add(new Sighting(value, task.getIndexOfThisSubtask(), task.getAttemptNumber()));
            return false;
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) {
            ALL.get(name).checkpoints.incrementAndGet();
        }
    }
}
