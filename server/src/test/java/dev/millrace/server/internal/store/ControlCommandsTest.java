package dev.millrace.server.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A command must mean the same to another process, so it may hold nothing but plain data. */
class ControlCommandsTest {
    private static final Set<Class<?>> PLAIN = Set.of(String.class, Long.class, byte[].class);
    private static final Map<Class<?>, Object> SAMPLES = Map.of(
            String.class,
            "é😀\0",
            Long.class,
            Long.MIN_VALUE,
            long.class,
            Long.MAX_VALUE,
            int.class,
            -7,
            double.class,
            0.1,
            boolean.class,
            true,
            byte[].class,
            new byte[] {0, -1});

    @ParameterizedTest
    @ValueSource(
            strings = {
                "dev.millrace.integrations.internal.store.IntegrationCommand",
                "dev.millrace.server.internal.logins.LoginStore$Command",
                "dev.millrace.server.internal.tokens.TokenStore$TokenChange",
                "dev.millrace.server.internal.repair.RepairStore$RepairChange",
                "dev.millrace.server.internal.devices.StoredJournal$Command",
                "dev.millrace.server.internal.member.StoredChanges$Command",
                "dev.millrace.server.internal.member.ClusterValues$SetValue"
            })
    void commandsAreRecordsOfPlainDataThatTravelWhole(String family) throws ClassNotFoundException {
        assertThat(strangersIn(Class.forName(family))).isEmpty();

        List<Object> samples = CommandCodec.kinds(Class.forName(family))
                .map(ControlCommandsTest::sampleOf)
                .toList();
        try (CommandCodec sent = new CommandCodec(CommandCodec.encode("id", "feature", samples))) {
            List<Object> received = List.copyOf(sent.commands(Class.forName(family)));
            assertThat(received).usingRecursiveComparison().isEqualTo(samples);
        }
    }

    /** No value is a type's default, so a field that is left out shows. */
    private static Object sampleOf(Type type) {
        if (type instanceof ParameterizedType list) {
            return List.of(sampleOf(list.getActualTypeArguments()[0]));
        }
        Class<?> named = (Class<?>) type;
        if (named.isEnum()) {
            return named.getEnumConstants()[named.getEnumConstants().length - 1];
        }
        if (named.isSealed()) {
            return sampleOf(named.getPermittedSubclasses()[0]);
        }
        if (!named.isRecord()) {
            return SAMPLES.get(named);
        }
        RecordComponent[] fields = named.getRecordComponents();
        try {
            Constructor<?> canonical = named.getDeclaredConstructor(
                    Arrays.stream(fields).map(RecordComponent::getType).toArray(Class<?>[]::new));
            canonical.setAccessible(true);
            return canonical.newInstance(Arrays.stream(fields)
                    .map(field -> sampleOf(field.getGenericType()))
                    .toArray());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Stream<Type> strangersIn(Type type) {
        if (type instanceof ParameterizedType list && list.getRawType() == List.class) {
            return strangersIn(list.getActualTypeArguments()[0]);
        }
        if (type instanceof Class<?> named) {
            if (named.isPrimitive() || named.isEnum() || PLAIN.contains(named)) {
                return Stream.empty();
            }
            if (named.isRecord()) {
                return Arrays.stream(named.getRecordComponents())
                        .map(RecordComponent::getGenericType)
                        .flatMap(ControlCommandsTest::strangersIn);
            }
            if (named.isSealed()) {
                return Arrays.stream(named.getPermittedSubclasses()).flatMap(ControlCommandsTest::strangersIn);
            }
        }
        return Stream.of(type);
    }
}
