package dev.millrace.pgwire.internal.session;

import dev.millrace.core.internal.Printable;
import dev.millrace.pgwire.internal.session.SessionObjects.Portal;
import dev.millrace.pgwire.internal.session.StatementPlan.SessionCommand;
import dev.millrace.pgwire.internal.session.StatementPlan.Verb;
import dev.millrace.pgwire.internal.wire.ServerMessage;
import dev.millrace.pgwire.internal.wire.SqlState;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Does what a portal's statement asks, whichever of the two protocols brought it. */
final class PortalRunner {
    private final PgSettings settings;
    private final TransactionBlock transaction;
    private final SessionObjects objects;
    private final SessionQueries queries;
    private final OutputStream out;

    PortalRunner(
            PgSettings settings,
            TransactionBlock transaction,
            SessionObjects objects,
            SessionQueries queries,
            OutputStream out) {
        this.settings = settings;
        this.transaction = transaction;
        this.objects = objects;
        this.queries = queries;
        this.out = out;
    }

    void requireRunnable(StatementPlan plan) {
        boolean ends = plan instanceof SessionCommand command
                && Set.of(Verb.COMMIT, Verb.ROLLBACK, Verb.ROLLBACK_TO, Verb.NOTHING)
                        .contains(command.verb());
        if (transaction.hasFailed() && !ends) {
            throw SqlState.FAILED_TRANSACTION.error(
                    "current transaction is aborted; say ROLLBACK before another statement");
        }
    }

    /** Null if it gives no rows. A query runs now, since describing it first would be a second turn in the queue. */
    @Nullable
    SpooledResult resultOf(Portal portal) throws IOException {
        requireRunnable(portal.plan);
        if (portal.plan instanceof StatementPlan.Fetch fetch) {
            if (Arrays.stream(portal.formatCodes).anyMatch(code -> code != 0)) {
                throw SqlState.FEATURE_NOT_SUPPORTED.error("FETCH gives rows only in the text format here");
            }
            return cursor(fetch);
        } else if (portal.result() == null && portal.plan instanceof StatementPlan.Select select) {
            objects.keep(portal, queries.run(select.query(), portal.formatCodes));
        } else if (portal.result() == null && portal.plan instanceof StatementPlan.Show show) {
            objects.keep(portal, queries.show(show.name(), portal.formatCodes));
        }
        SpooledResult result = portal.result();
        if (result != null
                && portal.promisedTypes != null
                && !Arrays.equals(portal.promisedTypes, typesOf(result.fields()))) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("cached plan must not change result type\n"
                    + "A table has changed, or a parameter needs a cast such as $1::int. Prepare the statement again.");
        }
        return result;
    }

    private SpooledResult cursor(StatementPlan.Fetch fetch) throws IOException {
        Portal cursor = objects.portal(fetch.cursor());
        if (!(cursor.plan instanceof StatementPlan.Select)) {
            throw SqlState.NO_SUCH_CURSOR.error(Printable.quote(fetch.cursor()) + " is not the cursor of a query");
        }
        return Objects.requireNonNull(resultOf(cursor));
    }

    static int[] typesOf(List<ServerMessage.Field> fields) {
        return fields.stream().mapToInt(ServerMessage.Field::typeOid).toArray();
    }

    /** The RowDescription, or null. */
    byte @Nullable [] description(Portal portal) throws IOException {
        SpooledResult result = resultOf(portal);
        boolean moves = portal.plan instanceof StatementPlan.Fetch fetch && fetch.move();
        return result == null || moves ? null : ServerMessage.rowDescription(result.fields());
    }

    void execute(Portal portal, long mostRows) throws IOException {
        SpooledResult result = resultOf(portal);
        if (result != null && portal.plan instanceof StatementPlan.Fetch fetch) {
            long rows = result.send(
                    fetch.rows(), fetch.move() ? OutputStream.nullOutputStream() : out, queries::requireNotCancelled);
            complete((fetch.move() ? "MOVE " : "FETCH ") + rows);
        } else if (result != null) {
            long rows = result.send(mostRows, out, queries::requireNotCancelled);
            if (result.hasMore()) {
                out.write(ServerMessage.portalSuspended());
            } else {
                // The portal may stay until its transaction ends, but its rows need not.
                result.close();
                complete(portal.plan instanceof StatementPlan.Show ? "SHOW" : "SELECT " + rows);
            }
        } else if (portal.plan instanceof StatementPlan.Declare declare) {
            declare(declare);
        } else {
            complete(perform((SessionCommand) portal.plan));
        }
    }

    private void declare(StatementPlan.Declare declare) throws IOException {
        if (!declare.held()) {
            transaction.requireOpen("a cursor without WITH HOLD");
        }
        Portal cursor =
                objects.add(declare.cursor(), new Portal(new StatementPlan.Select(declare.query()), new int[0], null));
        resultOf(cursor);
        cursor.held = declare.held();
        complete("DECLARE CURSOR");
    }

    private void complete(String tag) throws IOException {
        out.write(tag.isEmpty() ? ServerMessage.emptyQueryResponse() : ServerMessage.commandComplete(tag));
    }

    /** Returns the tag. */
    private String perform(SessionCommand command) throws IOException {
        String name = command.name();
        switch (command.verb()) {
            case NOTHING, UNLISTEN -> {}
            case BEGIN -> {
                settings.set(name, command.value(), true);
                transaction.begin();
            }
            case COMMIT, ROLLBACK -> {
                objects.closePortals(false);
                return (transaction.end(command.verb() == Verb.COMMIT) ? Verb.COMMIT : Verb.ROLLBACK).tag();
            }
            case SAVEPOINT -> transaction.savepoint(name);
            case RELEASE -> transaction.release(name);
            case ROLLBACK_TO -> transaction.rollBackTo(name);
            case SET, SET_LOCAL, RESET -> {
                if (name.isEmpty()) {
                    settings.resetAll();
                } else {
                    settings.set(name, command.value(), command.verb() == Verb.SET_LOCAL);
                }
            }
            case DEALLOCATE -> {
                if (name.isEmpty()) {
                    objects.closeStatements();
                    // Drivers that keep statements look for this tag.
                    return "DEALLOCATE ALL";
                }
                objects.statement(name);
                objects.closeStatement(name);
            }
            case CLOSE -> {
                if (name.isEmpty()) {
                    objects.closePortals(true);
                } else {
                    objects.portal(name);
                    objects.closePortal(name);
                }
            }
            case DISCARD -> {
                objects.closePortals(true);
                objects.closeStatements();
                settings.resetAll();
            }
        }
        return command.verb().tag();
    }
}
