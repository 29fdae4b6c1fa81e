package dev.millrace.connectors.aws.internal;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.Connector;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.connector.TlsOptions;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.core.client.builder.SdkSyncClientBuilder;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;

/** Where a service of AWS is, or another server that stands in for it, and how to sign requests to it. */
public final class AwsAccess {
    private final String region;
    private final @Nullable URI endpoint;
    private final @Nullable AwsCredentials credentials;
    private final @Nullable TlsOptions tls;

    /** Takes the keys and the TLS settings from the URI's parameters. The endpoint is null for the region's own. */
    public AwsAccess(ConnectorUri uri, String region, @Nullable URI endpoint) {
        this.region = region;
        this.endpoint = endpoint;
        this.credentials = credentials(uri);
        this.tls = uri.tls();
        if (tls != null && endpoint != null && !endpoint.getScheme().equals("https")) {
            throw new InvalidInputException("the tls parameters need the server's URL to start with https://");
        }
    }

    /** Reads the text of a parameter that names a server. */
    public static URI url(String parameter, String text) {
        String expected = "the parameter " + parameter + " must be an http:// or https:// URL without a login";
        try {
            URI url = new URI(text);
            if (!text.matches("https?://.*")
                    || url.getAuthority() == null
                    || url.getAuthority().contains("@")) {
                throw new InvalidInputException(expected);
            }
            return url;
        } catch (URISyntaxException e) {
            throw new InvalidInputException(expected);
        }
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

    /**
     * Without keys in the URI, the SDK looks for credentials where it always does.
     *
     * @param silence how long the server may send nothing
     */
    public <B extends AwsClientBuilder<B, ?> & SdkSyncClientBuilder<B, ?>> B applyTo(B client, Duration silence) {
        UrlConnectionHttpClient.Builder http = UrlConnectionHttpClient.builder()
                .connectionTimeout(Connector.CONNECT_TIMEOUT)
                .socketTimeout(silence);
        if (tls != null) {
            http.tlsTrustManagersProvider(tls.trust()::getTrustManagers);
            KeyManagerFactory identity = tls.identity();
            if (identity != null) {
                http.tlsKeyManagersProvider(identity::getKeyManagers);
            }
        }
        if (endpoint != null) {
            client.endpointOverride(endpoint);
        }
        if (credentials != null) {
            client.credentialsProvider(StaticCredentialsProvider.create(credentials));
        }
        return client.region(Region.of(region)).httpClientBuilder(http);
    }

    public String region() {
        return region;
    }

    public boolean hasEndpoint() {
        return endpoint != null;
    }

    /** To follow a name in a message. It is empty for AWS itself. */
    public String atServer() {
        return endpoint == null ? "" : " at " + endpoint.getAuthority();
    }
}
