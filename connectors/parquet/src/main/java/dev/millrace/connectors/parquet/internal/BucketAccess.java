package dev.millrace.connectors.parquet.internal;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.Connector;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.connector.TlsOptions;
import java.net.URI;
import java.time.Duration;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Where a bucket's server is, and how to sign requests to it. */
final class BucketAccess {
    private static final Duration SILENCE = Duration.ofSeconds(60);

    private final String region;
    private final @Nullable URI endpoint;
    private final @Nullable AwsCredentials credentials;
    private final @Nullable TlsOptions tls;

    BucketAccess(ConnectorUri uri) {
        String given = uri.text("endpoint_url");
        this.endpoint = given == null ? null : endpoint(given);
        // Other servers want some region in the signature, and this is the one that they expect.
        this.region = uri.text("region", System.getenv().getOrDefault("AWS_REGION", given == null ? "" : "us-east-1"));
        if (region.isBlank()) {
            throw new InvalidInputException("s3 needs the parameter region, or else endpoint_url");
        }
        this.credentials = credentials(uri);
        this.tls = uri.tls();
        if (tls != null && endpoint != null && !endpoint.getScheme().equals("https")) {
            throw new InvalidInputException("the tls parameters need an https:// endpoint_url");
        }
    }

    private static URI endpoint(String text) {
        if (!text.matches("https?://(?:[A-Za-z0-9.-]+|\\[[\\p{XDigit}:.]+])(?::\\d{1,5})?(?:/[\\w./-]*)?")) {
            throw new InvalidInputException(
                    "the s3 parameter endpoint_url must be an http:// or https:// URL without a login");
        }
        return URI.create(text);
    }

    private static @Nullable AwsCredentials credentials(ConnectorUri uri) {
        String token = uri.text("session_token");
        if (uri.text("access_key") == null && uri.text("secret_key") == null && token == null) {
            return null;
        }
        String key = uri.required("access_key");
        String secret = uri.required("secret_key");
        return token == null
                ? AwsBasicCredentials.create(key, secret)
                : AwsSessionCredentials.create(key, secret, token);
    }

    /** Without keys in the URI, the SDK looks for credentials where it always does. */
    S3Client client() {
        UrlConnectionHttpClient.Builder http = UrlConnectionHttpClient.builder()
                .connectionTimeout(Connector.CONNECT_TIMEOUT)
                .socketTimeout(SILENCE);
        if (tls != null) {
            http.tlsTrustManagersProvider(tls.trust()::getTrustManagers);
            KeyManagerFactory identity = tls.identity();
            if (identity != null) {
                http.tlsKeyManagersProvider(identity::getKeyManagers);
            }
        }
        S3ClientBuilder client = S3Client.builder().region(Region.of(region)).httpClientBuilder(http);
        if (endpoint != null) {
            // Few other servers have a name for each bucket, or know Amazon's newer checksums.
            client.endpointOverride(endpoint)
                    .forcePathStyle(true)
                    .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                    .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
        }
        if (credentials != null) {
            client.credentialsProvider(StaticCredentialsProvider.create(credentials));
        }
        return client.build();
    }

    /** Nothing for AWS, where a bucket's name is unique. */
    String server() {
        return endpoint == null ? "" : " at " + endpoint.getAuthority();
    }
}
