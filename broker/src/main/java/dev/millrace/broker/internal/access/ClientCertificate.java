package dev.millrace.broker.internal.access;

import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import javax.naming.NamingException;
import javax.naming.directory.Attribute;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import org.jspecify.annotations.Nullable;

/**
 * A client's own certificate, which the TLS handshake has verified.
 *
 * @param revoked by the revocation list as that is at the time of asking
 */
public record ClientCertificate(X509Certificate certificate, List<String> commonNames, BooleanSupplier revoked) {
    public static ClientCertificate of(X509Certificate certificate, BooleanSupplier revoked) throws NamingException {
        List<String> names = new ArrayList<>();
        for (Rdn part : new LdapName(certificate.getSubjectX500Principal().getName()).getRdns()) {
            Attribute common = part.toAttributes().get("CN");
            for (Object value : common == null ? List.of() : Collections.list(common.getAll())) {
                if (value instanceof String text) {
                    names.add(text);
                }
            }
        }
        return new ClientCertificate(certificate, List.copyOf(names), revoked);
    }

    /** A subject runs from the general to the particular, so the last of several names counts. */
    public @Nullable String commonName() {
        return commonNames.isEmpty() ? null : commonNames.get(commonNames.size() - 1);
    }

    /** Programs disagree on which of several names counts, and an authority may have checked only the other. */
    @Nullable
    String soleCommonName() {
        return commonNames.stream().distinct().count() == 1 ? commonName() : null;
    }
}
