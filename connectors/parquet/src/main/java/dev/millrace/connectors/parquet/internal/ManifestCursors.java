package dev.millrace.connectors.parquet.internal;

import static dev.millrace.core.internal.Printable.quote;
import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.OutageException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One writer's view of the manifest's cursors: the partitions it has claimed, and where it left each. */
final class ManifestCursors {
    private static final TableManifest.Cursor UNUSED = new TableManifest.Cursor(null, 0);

    private final ParquetTable table;
    private final String cursorId;
    private final Map<String, Claim> claims = new HashMap<>();

    /** The name is the partition's, unless that has branched. */
    private record Claim(String name, TableManifest.Cursor cursor) {}

    ManifestCursors(ParquetTable table, String cursorId) {
        this.table = table;
        this.cursorId = cursorId;
    }

    @Nullable
    String claim(String partition) {
        return keep(partition, table.transaction(manifest -> take(manifest, partition, null)));
    }

    @Nullable
    String claimBranch(String partition, Function<List<Cursors.Stored>, Cursors.Branch> choice) {
        return keep(partition, table.transaction(manifest -> {
            Cursors.Branch chosen = choice.apply(manifest.cursorsOf(cursorId).entrySet().stream()
                    .filter(each ->
                            each.getKey().equals(partition) || each.getKey().startsWith(partition + "/"))
                    .sorted(Map.Entry.comparingByKey())
                    .map(each -> new Cursors.Stored(
                            each.getKey(),
                            each.getValue().position(),
                            each.getValue().token()))
                    .toList());
            return take(manifest, chosen.name(), chosen.position());
        }));
    }

    private Claim take(TableManifest manifest, String name, @Nullable String movedTo) {
        TableManifest.Cursor found = manifest.cursorsOf(cursorId).getOrDefault(name, UNUSED);
        TableManifest.Cursor taken =
                new TableManifest.Cursor(movedTo == null ? found.position() : movedTo, found.token() + 1);
        manifest.put(cursorId, name, taken);
        return new Claim(name, taken);
    }

    private @Nullable String keep(String partition, Claim claim) {
        claims.put(partition, claim);
        return claim.cursor().position();
    }

    /** Throws if another writer has claimed one of them. */
    void advance(TableManifest manifest, Map<String, String> positions) {
        positions.forEach((partition, position) -> {
            Claim claim = requireNonNull(claims.get(partition), "the source did not claim its partition");
            if (!claim.cursor().equals(manifest.cursorsOf(cursorId).get(claim.name()))) {
                throw new OutageException(
                        "the cursor of " + quote(partition) + " is not as this writer left it: another has taken over,"
                                + " or the manifest was replaced",
                        null,
                        false,
                        null);
            }
            manifest.put(
                    cursorId,
                    claim.name(),
                    new TableManifest.Cursor(position, claim.cursor().token()));
        });
    }

    void committed(Map<String, String> positions) {
        positions.forEach((partition, position) -> claims.computeIfPresent(
                partition,
                (key, claim) -> new Claim(
                        claim.name(),
                        new TableManifest.Cursor(position, claim.cursor().token()))));
    }
}
