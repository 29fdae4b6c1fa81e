package dev.millrace.cluster.internal;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.UUID;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;

/**
 * Who a data directory is. Its id is drawn when it joins and lost with it, so a wiped member comes back as a stranger
 * and cannot vote as if it remembered what it has promised.
 *
 * @param epoch of every record that the cluster writes, whoever leads
 * @param id a random part, {@code @}, and the member's address with {@code ~} for each colon, which Ratis could
 *     not put in the name of its MBean
 */
public record MemberIdentity(UUID clusterId, long epoch, String id, boolean founder) {
    static MemberIdentity founding(String address) {
        return new MemberIdentity(UUID.randomUUID(), new SecureRandom().nextLong(), newId(address), true);
    }

    static String newId(String address) {
        return HexFormat.of().toHexDigits(new SecureRandom().nextLong()) + "@" + address.replace(':', '~');
    }

    static String addressOf(String id) {
        return id.substring(id.indexOf('@') + 1).replace('~', ':');
    }

    static String addressOf(RaftPeerId id) {
        return addressOf(id.toString());
    }

    static RaftPeer peer(String id) {
        return RaftPeer.newBuilder().setId(id).setAddress(addressOf(id)).build();
    }
}
