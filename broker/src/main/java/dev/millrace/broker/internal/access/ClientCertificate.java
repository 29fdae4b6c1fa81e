package dev.millrace.broker.internal.access;

import java.security.cert.X509Certificate;
import javax.naming.NamingException;
import javax.naming.directory.Attribute;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import org.jspecify.annotations.Nullable;

/** A client's own certificate, which the TLS handshake has verified. */
public record ClientCertificate(
        X509Certificate certificate, @Nullable String commonName) {
    public static ClientCertificate of(X509Certificate certificate) throws NamingException {
        String name = null;
        // A subject runs from the general to the particular, so the last of several names counts.
        for (Rdn part : new LdapName(certificate.getSubjectX500Principal().getName()).getRdns()) {
            Attribute common = part.toAttributes().get("CN");
            if (common != null && common.get() instanceof String text) {
                name = text;
            }
        }
        return new ClientCertificate(certificate, name);
    }
}
