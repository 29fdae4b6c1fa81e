package dev.millrace.core.internal.tls;

import dev.millrace.core.internal.InvalidInputException;
import java.io.ByteArrayInputStream;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.x500.X500Principal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The certificates that a file of revocation lists names. The file is the operator's own and can only shut clients
 * out, so its signatures are not checked, and a list that is out of date still counts.
 */
public final class Revocations {
    private static final Logger LOG = LoggerFactory.getLogger(Revocations.class);
    private static final byte DER_SEQUENCE = 0x30;

    private final Map<X500Principal, Set<BigInteger>> serialsByIssuer = new HashMap<>();

    /** A client need not show an authority that the server trusts, so those are known by name. */
    private final Set<X500Principal> revokedAuthorities = new HashSet<>();

    /** Throws {@link InvalidInputException} if the files cannot be used now */
    public static FollowedFile<Revocations> follow(Path crlFile, Path clientCaFile) {
        return FollowedFile.follow(crlFile, file -> new Revocations(file, Tls.certificates(clientCaFile)));
    }

    Revocations(PemFile file, List<X509Certificate> authorities) {
        for (X509CRL list : read(file)) {
            Set<BigInteger> serials =
                    serialsByIssuer.computeIfAbsent(list.getIssuerX500Principal(), issuer -> new HashSet<>());
            if (list.getRevokedCertificates() != null) {
                list.getRevokedCertificates().forEach(entry -> serials.add(entry.getSerialNumber()));
            }
            if (list.getNextUpdate() != null && list.getNextUpdate().toInstant().isBefore(Instant.now())) {
                LOG.warn("A revocation list in {} is out of date. It stays in use.", file);
            }
        }
        authorities.stream()
                .filter(this::lists)
                .forEach(authority -> revokedAuthorities.add(authority.getSubjectX500Principal()));
        if (authorities.stream()
                .map(X509Certificate::getSubjectX500Principal)
                .noneMatch(serialsByIssuer::containsKey)) {
            LOG.warn("No list in {} is from an authority in the client CA file. Check that it is the right one.", file);
        }
    }

    private static List<X509CRL> read(PemFile file) {
        file.requireWhole();
        List<X509CRL> lists = new ArrayList<>();
        try {
            List<byte[]> encoded = file.text().startsWith(Character.toString(DER_SEQUENCE))
                    ? List.of(file.bytes())
                    : file.blocks("CRL").stream().map(PemFile.Block::bytes).toList();
            for (byte[] list : encoded) {
                lists.add(
                        (X509CRL) CertificateFactory.getInstance("X.509").generateCRL(new ByteArrayInputStream(list)));
            }
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw file.invalid("holds a damaged revocation list. Copy the file again.", e);
        }
        if (lists.isEmpty()) {
            throw file.invalid("holds no revocation list. It must be DER, or PEM with a BEGIN X509 CRL line.", null);
        }
        return lists;
    }

    /** Whether a certificate of the chain is revoked, or the authority that signed one. */
    public boolean revoke(List<X509Certificate> chain) {
        for (X509Certificate certificate : chain) {
            if (lists(certificate) || revokedAuthorities.contains(certificate.getIssuerX500Principal())) {
                return true;
            }
        }
        return false;
    }

    private boolean lists(X509Certificate certificate) {
        return serialsByIssuer
                .getOrDefault(certificate.getIssuerX500Principal(), Set.of())
                .contains(certificate.getSerialNumber());
    }
}
