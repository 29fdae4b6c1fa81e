package dev.millrace.flink;

import static org.awaitility.Awaitility.await;

import dev.millrace.testkit.ChildProcess;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** A job on the rig's cluster. Closing it cancels it, which like a crash takes no checkpoint. */
final class FlinkJob implements AutoCloseable {
    private final MiniCluster cluster = Rig.get().cluster;
    private final JobID id;
    private final CompletableFuture<JobResult> result;

    private FlinkJob(StreamExecutionEnvironment environment) {
        id = cluster.submitJob(environment.getStreamGraph().getJobGraph())
                .join()
                .getJobID();
        result = cluster.requestJobResult(id);
    }

    /** Checkpointing is on, but only {@link #checkpoint} takes one in a test's lifetime. */
    static StreamExecutionEnvironment environment(int parallelism, int restarts) {
        return withoutCheckpoints(parallelism, restarts)
                .enableCheckpointing(Duration.ofDays(3650).toMillis());
    }

    static StreamExecutionEnvironment withoutCheckpoints(int parallelism, int restarts) {
        return new StreamExecutionEnvironment(Configuration.fromMap(Map.of(
                        "restart-strategy.type", "fixed-delay",
                        "restart-strategy.fixed-delay.attempts", Integer.toString(restarts),
                        "restart-strategy.fixed-delay.delay", "10 ms")))
                .setParallelism(parallelism);
    }

    static <T> DataStream<T> read(StreamExecutionEnvironment environment, Source<T, ?, ?> source) {
        return environment.fromSource(source, WatermarkStrategy.noWatermarks(), "mqtt");
    }

    static FlinkJob submit(StreamExecutionEnvironment environment) {
        return new FlinkJob(environment);
    }

    /** Returns once every task runs, by when sources have subscribed and sinks have connected. */
    static FlinkJob start(StreamExecutionEnvironment environment) {
        FlinkJob job = new FlinkJob(environment);
        awaitUntil(() -> job.result.isDone() || job.isRunning());
        if (job.result.isDone()) {
            throw new AssertionError(job.failure());
        }
        return job;
    }

    private boolean isRunning() {
        var graph = cluster.getExecutionGraph(id).join();
        return graph.getState() == JobStatus.RUNNING
                && StreamSupport.stream(graph.getAllExecutionVertices().spliterator(), false)
                        .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
    }

    CompletableFuture<?> checkpoint() {
        return cluster.triggerCheckpoint(id);
    }

    /** Waits for the end, and gives the stack trace, or nothing if the job succeeded. */
    String failure() {
        awaitUntil(result::isDone);
        return result.join()
                .getSerializedThrowable()
                .map(ExceptionUtils::stringifyException)
                .orElse("");
    }

    static void awaitUntil(Callable<Boolean> condition) {
        await().atMost(ChildProcess.PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(condition);
    }

    static List<String> numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toList();
    }

    @Override
    public void close() {
        var unused = cluster.cancelJob(id);
        awaitUntil(result::isDone);
    }
}
