package dev.millrace.server.internal.repair;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.registry.DeviceState;
import dev.millrace.devices.internal.registry.DeviceView;
import dev.millrace.devices.internal.registry.FactChange;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.devices.DeviceAccess;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.PageRequest;
import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Renaming and recomputing a device, and how all repairs stand. */
public final class RepairRoutes implements Routes {
    static final String PATH = "/api/repairs";

    private static final String DEVICE = "/api/devices/{id}";

    private final Repairs repairs;

    /** @param problem why it waits, or has failed */
    record RepairView(
            String id,
            Instant time,
            String task,
            String state,
            @Nullable String problem) {}

    public RepairRoutes(Repairs repairs) {
        this.repairs = repairs;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.put(DEVICE, this::rename, Allow.ADMIN);
        routes.post(DEVICE + "/recompute", this::recompute, Allow.ADMIN);
        routes.get(PATH, this::list, Allow.ADMIN);
    }

    private DeviceView device(Context request) {
        String id = request.pathParam("id");
        return repairs.node()
                .devices()
                .inTurn(registry -> registry.device(id))
                .flatMap(found -> found)
                .orElseThrow(() -> DeviceAccess.noSuchDevice(id));
    }

    private void rename(Context request) {
        Fields fields = Requests.fields(request);
        String name = fields.text("name", "").strip();
        fields.rejectUnknown();
        if (name.isEmpty()
                || name.length() > DeviceNames.MAX_CHARACTERS
                || name.codePoints().anyMatch(c -> Character.isISOControl(c) || Printable.isNoCharacter(c))) {
            throw fields.invalid("name", "must be one line of 1 to " + DeviceNames.MAX_CHARACTERS + " characters");
        }
        String id = device(request).id();
        answer(
                request,
                repairs.submit(accepted -> new Repair.Rename(accepted, id, name)),
                Json.MAPPER.createObjectNode().put("id", id).put("name", name),
                RepairTally.Count.READINGS);
    }

    private void recompute(Context request) {
        JsonNode body = Requests.json(request, Requests.MAX_BODY_BYTES);
        Fields fields = Fields.of(body.isMissingNode() ? Json.MAPPER.createObjectNode() : body);
        long since = fields.has("since")
                ? fields.blaming("since", () -> EraseRoutes.millis(fields.text("since", "")))
                : Repair.NO_START;
        fields.rejectUnknown();
        DeviceView device = device(request);
        if (device.state().equals(Units.show(DeviceState.IGNORED))) {
            throw new ConflictException(
                    "The device " + device.id() + " is ignored, and has no readings. Accept it first.");
        }
        repairs.requireHistoryCaughtUp();
        List<FactChange> facts = repairs.node()
                .devices()
                .inTurn(registry -> registry.factsOf(device.id()))
                .filter(found -> !found.isEmpty())
                .orElseThrow(() -> DeviceAccess.noSuchDevice(device.id()));
        answer(
                request,
                repairs.submit(accepted -> new Repair.Recompute(accepted, device.id(), since, facts)),
                Json.MAPPER.createObjectNode().put("id", device.id()),
                RepairTally.Count.REPLACED,
                RepairTally.Count.ADDED,
                RepairTally.Count.REMOVED,
                RepairTally.Count.UNCHANGED,
                RepairTally.Count.WITHOUT_MESSAGE,
                RepairTally.Count.ERASED,
                RepairTally.Count.BUCKETS_LEFT);
    }

    private static void answer(
            Context request, Repairs.RepairOutcome outcome, ObjectNode json, RepairTally.Count... counts) {
        outcome.tally().putInto(json.put("finished", outcome.finished()).put("problem", outcome.problem()), counts);
        request.status(outcome.finished() ? HttpStatus.OK : HttpStatus.ACCEPTED).json(json);
    }

    private void list(Context request) {
        PageRequest page = PageRequest.of(request);
        String after = requireNonNullElse(page.after(), "");
        List<RepairView> views = repairs.marks().stored().stream()
                .filter(stored -> stored.id().compareTo(after) > 0)
                .sorted(Comparator.comparing(RepairStore.StoredRepair::id))
                .map(stored -> new RepairView(
                        stored.id(),
                        Instant.ofEpochMilli(stored.repair().accepted().time()),
                        stored.repair().describe(),
                        stored.stage().isOpen() ? "unfinished" : Units.show(stored.stage()),
                        repairs.problemOf(stored)))
                .toList();
        request.json(page.answer(views, RepairView::id));
    }
}
