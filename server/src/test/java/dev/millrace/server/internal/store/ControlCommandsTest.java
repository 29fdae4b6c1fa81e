package dev.millrace.server.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A command must mean the same to another process, so it may hold nothing but plain data. */
class ControlCommandsTest {
    private static final Set<Class<?>> PLAIN = Set.of(String.class, Long.class, byte[].class);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "dev.millrace.integrations.internal.store.IntegrationCommand",
                "dev.millrace.server.internal.logins.LoginStore$Command",
                "dev.millrace.server.internal.tokens.TokenStore$TokenChange",
                "dev.millrace.server.internal.devices.StoredJournal$Command"
            })
    void commandsAreRecordsOfPlainData(String family) throws ClassNotFoundException {
        assertThat(strangersIn(Class.forName(family))).isEmpty();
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
