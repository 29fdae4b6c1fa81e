package dev.millrace.cluster.internal;

import dev.millrace.cluster.internal.ClusterFiles.Applied;
import java.util.List;
import java.util.UUID;

/**
 * What leads a copy of the leader's data. The files follow it, in this order.
 *
 * @param voters Ratis's file with the list of members
 */
record CopyManifest(UUID clusterId, long epoch, Applied applied, byte[] voters, List<CopiedFile> files) {
    static final String SERVICE = "copy";

    /** Until the manifest, the leader sends one of these each second. A refusal has its reason after it. */
    static final int PREPARING = 0;

    static final int READY = 1;
    static final int REFUSED = 2;

    /** The name is a path in the data directory. */
    record CopiedFile(String name, long length) {}

    long bytes() {
        return files.stream().mapToLong(CopiedFile::length).sum();
    }
}
