package dev.millrace.connectors.kafka.internal;

/** The names of the headers that carry what a forwarded entry has beside its topic and payload. */
final class EnvelopeHeaders {
    static final String PLAIN_VERSION = "1";

    /** Only for a record with an index. An executor that does not know of those would take all but the first for resends. */
    static final String CURRENT_VERSION = "2";

    static final String VERSION = "millrace";
    static final String ID = "mr.id";
    static final String INDEX = "mr.index";
    static final String FORWARDER = "mr.forwarder";
    static final String TIME = "mr.ts";
    static final String NODE = "mr.node";
    static final String CLIENT_ID = "mr.client_id";
    static final String USERNAME = "mr.username";
    static final String CERTIFICATE_CN = "mr.cert_cn";

    static final String QOS = "mr.qos";
    static final String RETAIN = "mr.retain";
    static final String UTF8_PAYLOAD = "mr.utf8";
    static final String EXPIRY = "mr.expiry";
    static final String CONTENT_TYPE = "mr.content_type";
    static final String RESPONSE_TOPIC = "mr.response_topic";
    static final String CORRELATION_DATA = "mr.correlation_data";
    static final String USER_PROPERTY_PREFIX = "mr.props.";
    static final String SOURCE = "mr.source";
    static final String SOURCE_ID = "mr.source_id";
    static final String METADATA_PREFIX = "mr.metadata.";

    static final String EVENT_TYPE = "mr.event_type";
    static final String SESSION_ID = "mr.session_id";
    static final String IP_ADDRESS = "mr.ip_address";

    private EnvelopeHeaders() {}
}
