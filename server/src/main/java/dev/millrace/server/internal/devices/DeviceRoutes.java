package dev.millrace.server.internal.devices;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.devices.internal.registry.DeviceState;
import dev.millrace.devices.internal.registry.DeviceView;
import dev.millrace.devices.internal.registry.DeviceView.ProblemView;
import dev.millrace.devices.internal.registry.Registry;
import dev.millrace.devices.internal.registry.Registry.Outcome;
import dev.millrace.server.internal.NotFoundException;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.PageRequest;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.integrations.History;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Devices, and the operator's decisions about them. An id always has a colon, so none is taken for a fixed path. */
public final class DeviceRoutes implements Routes {
    private static final String DEVICES = "/api/devices";
    private static final String ONE = DEVICES + "/{id}";

    private final @Nullable Devices devices;
    private final LastReadings lastReadings;
    private final ReadingRepairs repairs;

    record Summary(boolean enabled, long devices, long reviews, long problems) {}

    /** With null, discovery is off and the lists are empty. */
    public DeviceRoutes(@Nullable Devices devices, History history, ReadingRepairs repairs) {
        this.repairs = repairs;
        this.devices = devices;
        this.lastReadings = new LastReadings(history);
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get(DEVICES, this::list, Allow.VIEWER);
        routes.get(DEVICES + "/summary", request -> request.json(summary()), Allow.VIEWER);
        routes.get(DEVICES + "/problems", this::problems, Allow.VIEWER);
        routes.delete(
                DEVICES + "/problems",
                request -> {
                    decide(Registry::clearProblems);
                    request.status(HttpStatus.NO_CONTENT);
                },
                Allow.ADMIN);
        routes.get(ONE, this::show, Allow.VIEWER);
        routes.delete(
                ONE,
                request -> {
                    change(request, Registry::forget);
                    request.status(HttpStatus.NO_CONTENT);
                },
                Allow.ADMIN);
        routes.post(ONE + "/accept", request -> setState(request, DeviceState.ACCEPTED), Allow.ADMIN);
        routes.post(ONE + "/ignore", request -> setState(request, DeviceState.IGNORED), Allow.ADMIN);
        routes.post(ONE + "/review/apply", request -> review(request, true), Allow.ADMIN);
        routes.post(ONE + "/review/reject", request -> review(request, false), Allow.ADMIN);
    }

    private void list(Context request) {
        PageRequest page = PageRequest.of(request);
        List<DeviceView> found = devices == null ? List.of() : registry().devices(page.after(), page.limit() + 1);
        request.json(page.answer(
                lastReadings.complete(found.stream().map(this::named).toList()), DeviceView::id));
    }

    private Summary summary() {
        if (devices == null) {
            return new Summary(false, 0, 0, 0);
        }
        Registry.Totals totals = registry().totals();
        return new Summary(true, totals.devices(), totals.reviews(), totals.problems());
    }

    private void problems(Context request) {
        PageRequest page = PageRequest.of(request);
        String after = Objects.requireNonNullElse(page.after(), "");
        List<ProblemView> all = devices == null ? List.of() : registry().problems();
        request.json(page.answer(
                all.stream()
                        .filter(problem -> problem.topic().compareTo(after) > 0)
                        .toList(),
                ProblemView::topic));
    }

    private void show(Context request) {
        String id = request.pathParam("id");
        DeviceView device = registry().device(id).orElseThrow(() -> DeviceAccess.noSuchDevice(id));
        request.json(lastReadings.complete(List.of(named(device))).get(0));
    }

    private DeviceView named(DeviceView device) {
        String given = repairs.givenName(device.id());
        return given == null ? device : device.named(given);
    }

    private void setState(Context request, DeviceState state) {
        change(request, (registry, id) -> registry.setState(id, state));
        show(request);
    }

    private void review(Context request, boolean apply) {
        String revision = request.queryParam("revision");
        change(request, (registry, id) -> registry.review(id, apply, revision));
        show(request);
    }

    private void change(Context request, BiFunction<Registry, String, Outcome> action) {
        String id = request.pathParam("id");
        switch (decide(registry -> action.apply(registry, id))) {
            case DONE -> {}
            case NO_SUCH_DEVICE -> throw DeviceAccess.noSuchDevice(id);
            case NOTHING_HELD -> throw new ConflictException("No change to the device " + id + " is held.");
            case REVIEW_CHANGED ->
                throw new ConflictException("What is held for the device " + id + " has changed. Look at it again.");
        }
    }

    private Outcome decide(Function<Registry, Outcome> action) {
        return new DeviceAccess(devices).inTurn(action).orElseThrow(DeviceRoutes::off);
    }

    private Registry registry() {
        if (devices == null) {
            throw off();
        }
        return devices.discovery().registry();
    }

    private static NotFoundException off() {
        return new NotFoundException("There are no devices, because broker.discovery is false.");
    }
}
