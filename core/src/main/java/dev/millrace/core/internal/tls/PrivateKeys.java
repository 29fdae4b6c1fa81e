package dev.millrace.core.internal.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.HexFormat;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.DERNull;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.jspecify.annotations.Nullable;

/** Reads private keys. The JDK takes only PKCS#8, so the older forms are wrapped in it. */
final class PrivateKeys {
    /** The kinds of key that TLS can use, each with a signature that it can make. */
    private static final Map<String, String> SIGNATURES =
            Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

    private static final Pattern PEM_CIPHER = Pattern.compile("DEK-Info: *([\\w-]+),(\\p{XDigit}+)");

    private PrivateKeys() {}

    static PrivateKey read(PemFile file, @Nullable String password) {
        PemFile.Block block = file.blocks("PRIVATE KEY").stream()
                .findFirst()
                .orElseThrow(() -> file.invalid(
                        "holds no private key. It must be PEM, with a BEGIN ... PRIVATE KEY and an END line.", null));
        boolean encrypted =
                block.label().startsWith("ENCRYPTED") || block.body().contains("DEK-Info");
        String decrypt = "Decrypt it: openssl pkey -in " + file + " -out plain.key";
        if (encrypted && password == null) {
            throw file.invalid("holds an encrypted key, and no password is set. " + decrypt, null);
        }
        try {
            byte[] key = encrypted ? decrypt(block, requireNonNull(password)) : block.bytes();
            return parse(
                    switch (block.label()) {
                        case "RSA PRIVATE KEY" -> wrapRsa(key);
                        case "EC PRIVATE KEY" -> wrapEc(key);
                        default -> key;
                    });
        } catch (GeneralSecurityException | IOException | PKCSException | RuntimeException e) {
            // BouncyCastle reports a malformed structure with unchecked exceptions of several kinds.
            throw file.invalid(
                    encrypted
                            ? "cannot be decrypted: the password is wrong, or the cipher is unknown. " + decrypt
                            : "holds a key that is damaged, or is not RSA, EC or EdDSA in PKCS#1, PKCS#8 or SEC1.",
                    e);
        }
    }

    /** Whether the certificate's public key verifies what this key signs. */
    static boolean belongsTo(PrivateKey key, X509Certificate certificate) {
        try {
            Signature signature = Signature.getInstance(SIGNATURES.get(key.getAlgorithm()));
            signature.initSign(key);
            signature.update((byte) 0);
            byte[] signed = signature.sign();
            signature.initVerify(certificate.getPublicKey());
            signature.update((byte) 0);
            return signature.verify(signed);
        } catch (GeneralSecurityException otherKindOfKey) {
            return false;
        }
    }

    private static PrivateKey parse(byte[] pkcs8) throws GeneralSecurityException {
        InvalidKeySpecException failure = new InvalidKeySpecException();
        for (String algorithm : SIGNATURES.keySet()) {
            try {
                return KeyFactory.getInstance(algorithm).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
            } catch (InvalidKeySpecException e) {
                failure.addSuppressed(e);
            }
        }
        throw failure;
    }

    private static byte[] wrapRsa(byte[] pkcs1) throws IOException {
        return new PrivateKeyInfo(new AlgorithmIdentifier(PKCSObjectIdentifiers.rsaEncryption, DERNull.INSTANCE), pkcs1)
                .getEncoded();
    }

    private static byte[] wrapEc(byte[] sec1) throws IOException {
        ECPrivateKey key = ECPrivateKey.getInstance(sec1);
        return new PrivateKeyInfo(
                        new AlgorithmIdentifier(X9ObjectIdentifiers.id_ecPublicKey, key.getParametersObject()), key)
                .getEncoded();
    }

    private static byte[] decrypt(PemFile.Block block, String password) throws IOException, PKCSException {
        Matcher header = PEM_CIPHER.matcher(block.body());
        if (header.find()) {
            // OpenSSL takes the password as UTF-8, and BouncyCastle takes one byte from each character.
            char[] bytes = new String(password.getBytes(UTF_8), ISO_8859_1).toCharArray();
            return new BcPEMDecryptorProvider(bytes)
                    .get(header.group(1))
                    .decrypt(block.bytes(), HexFormat.of().parseHex(header.group(2)));
        }
        // The provider is not registered, so nothing else in the process comes to use it.
        return new PKCS8EncryptedPrivateKeyInfo(block.bytes())
                .decryptPrivateKeyInfo(new JcePKCSPBEInputDecryptorProviderBuilder()
                        .setProvider(new BouncyCastleProvider())
                        .build(password.toCharArray()))
                .getEncoded();
    }
}
