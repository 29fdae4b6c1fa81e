package dev.millrace.connectors.parquet.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.connectors.aws.internal.AwsAccess;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.connector.ConnectionFailures;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.pipeline.OutageException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.ResponseBytes;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** A table in a bucket. Conditional writes make writers take turns at the manifest. */
final class BucketStore implements TableStore {
    private static final Set<Integer> OVERTAKEN = Set.of(409, 412);
    private static final Duration SILENCE = Duration.ofSeconds(60);
    private static final Duration PROBE_TIME = Duration.ofSeconds(12);
    private static final Duration SMALL_CALL_TIME = Duration.ofSeconds(25);
    private static final Duration FILE_TIME = Duration.ofHours(2);

    private final AwsAccess access;
    private final String bucket;
    private final String prefix;
    private @Nullable S3Client client;
    private boolean closed;

    private BucketStore(AwsAccess access, String bucket, String prefix) {
        this.access = access;
        this.bucket = bucket;
        this.prefix = prefix;
    }

    /** As the interface, so that checking the caller's class does not load this one and the SDK with it. */
    static TableStore of(ConnectorUri uri, String table) {
        String bucket = uri.address().split("/", 2)[0];
        if (!bucket.matches("[\\w.-]{3,255}") || uri.username() != null || uri.password() != null) {
            throw new InvalidInputException(
                    "must be s3://bucket or s3://bucket/prefix, with any keys in access_key and secret_key");
        }
        String prefix = (uri.path() + "/" + table + "/").replaceAll("/+", "/").replaceFirst("^/", "");
        return new BucketStore(access(uri), bucket, prefix);
    }

    private static AwsAccess access(ConnectorUri uri) {
        String endpoint = uri.text("endpoint_url");
        // Other servers want some region in the signature, and this is the one that they expect.
        String region =
                uri.text("region", System.getenv().getOrDefault("AWS_REGION", endpoint == null ? "" : "us-east-1"));
        if (region.isBlank()) {
            throw new InvalidInputException("s3 needs the parameter region, or else endpoint_url");
        }
        return new AwsAccess(uri, region, endpoint == null ? null : AwsAccess.url("endpoint_url", endpoint));
    }

    private static Consumer<AwsRequestOverrideConfiguration.Builder> within(Duration time) {
        return call -> call.apiCallTimeout(time);
    }

    @Override
    public void probe() {
        call(s3 -> s3.listObjectsV2(list ->
                list.bucket(bucket).prefix(prefix + OURS).maxKeys(1).overrideConfiguration(within(PROBE_TIME))));
    }

    @Override
    public @Nullable Versioned readManifest() {
        return call(s3 -> {
                    try {
                        ResponseBytes<GetObjectResponse> found = s3.getObjectAsBytes(get -> get.bucket(bucket)
                                .key(prefix + MANIFEST)
                                .overrideConfiguration(within(SMALL_CALL_TIME)));
                        return Optional.of(new Versioned(
                                found.asUtf8String(), found.response().eTag()));
                    } catch (NoSuchKeyException e) {
                        return Optional.<Versioned>empty();
                    }
                })
                .orElse(null);
    }

    @Override
    public boolean replaceManifest(@Nullable String version, String text) {
        return call(s3 -> {
            try {
                s3.putObject(
                        put -> put.bucket(bucket)
                                .key(prefix + MANIFEST)
                                .contentType("application/json")
                                .ifMatch(version)
                                .ifNoneMatch(version == null ? "*" : null)
                                .overrideConfiguration(within(SMALL_CALL_TIME)),
                        RequestBody.fromBytes(text.getBytes(UTF_8)));
                return true;
            } catch (S3Exception e) {
                if (OVERTAKEN.contains(e.statusCode())) {
                    return false;
                }
                throw e;
            }
        });
    }

    @Override
    public void upload(Path file, String name) {
        call(s3 -> s3.putObject(
                put -> put.bucket(bucket)
                        .key(prefix + name)
                        .contentType("application/vnd.apache.parquet")
                        .overrideConfiguration(within(FILE_TIME)),
                RequestBody.fromFile(file)));
    }

    @Override
    public void move(String from, String to) {
        boolean copied = call(s3 -> {
            try {
                s3.copyObject(copy -> copy.sourceBucket(bucket)
                        .sourceKey(prefix + from)
                        .destinationBucket(bucket)
                        .destinationKey(prefix + to)
                        .overrideConfiguration(within(FILE_TIME)));
                return true;
            } catch (NoSuchKeyException movedAlready) {
                return false;
            }
        });
        if (copied) {
            delete(from);
        }
    }

    @Override
    public List<String> listOurs() {
        return call(s3 -> s3.listObjectsV2(list ->
                        list.bucket(bucket).prefix(prefix + OURS + "/").overrideConfiguration(within(SMALL_CALL_TIME))))
                .contents()
                .stream()
                .map(object -> object.key().substring(prefix.length()))
                .toList();
    }

    @Override
    public void delete(String name) {
        call(s3 -> s3.deleteObject(
                delete -> delete.bucket(bucket).key(prefix + name).overrideConfiguration(within(SMALL_CALL_TIME))));
    }

    private <T> T call(Function<S3Client, T> work) {
        String what = "cannot write to " + identity();
        try {
            return work.apply(client());
        } catch (S3Exception e) {
            String code = e.awsErrorDetails().errorCode();
            String words =
                    Objects.requireNonNullElse(e.awsErrorDetails().errorMessage(), "it answered " + e.statusCode());
            throw new OutageException(what + ": " + Printable.escape(words), code, false, e);
        } catch (SdkException | UncheckedIOException e) {
            throw ConnectionFailures.of(what, e);
        }
    }

    private synchronized S3Client client() {
        if (closed) {
            throw new MillraceException("the integration is stopping");
        }
        if (client == null) {
            S3ClientBuilder builder = access.applyTo(S3Client.builder(), SILENCE);
            if (access.hasEndpoint()) {
                // Few other servers have a name for each bucket, or know Amazon's newer checksums.
                builder.forcePathStyle(true)
                        .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                        .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
            }
            client = builder.build();
        }
        return client;
    }

    @Override
    public String identity() {
        return "s3://" + bucket + "/" + prefix.substring(0, prefix.length() - 1) + access.atServer();
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (client != null) {
            client.close();
        }
    }
}
