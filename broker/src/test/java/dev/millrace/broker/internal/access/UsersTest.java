package dev.millrace.broker.internal.access;

import static dev.millrace.broker.internal.access.Access.Refusal.ANONYMOUS_NOT_ALLOWED;
import static dev.millrace.broker.internal.access.Access.Refusal.BAD_USERNAME_OR_PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.core.internal.InvalidInputException;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UsersTest {
    private static Verdict connect(Users users, String name, String password) {
        byte[] bytes = password == null ? null : password.getBytes(UTF_8);
        return users.authenticate(ConnectRequests.of(name, bytes, InetAddress.getLoopbackAddress()))
                .join();
    }

    @Test
    void onlyTheFirstColonSplits() {
        Grant grant = (Grant) connect(new Users("attic:a:b:ü", false), "attic", "a:b:ü");

        assertThat(grant.username()).isEqualTo("attic");
        assertThat(grant.permissions()).isSameAs(Permissions.UNRESTRICTED);
    }

    @Test
    void spacesAroundEntriesAndATrailingCommaAreIgnored() {
        Users users = new Users(" attic:one , boiler:two words,\r\n", false);

        assertThat(connect(users, "attic", "one")).isInstanceOf(Grant.class);
        assertThat(connect(users, "boiler", "two words")).isInstanceOf(Grant.class);
    }

    @ParameterizedTest
    @CsvSource({
        "attic,on",
        "attic,one1",
        "attic,two",
        "attic,''",
        "attic,",
        "Attic,one",
        "gate,one",
        "gate,",
        ",one",
        "gate,'\0'"
    })
    void aWrongPasswordOrUnknownNameIsRefusedEvenWithAnonymousOn(String name, String password) {
        assertThat(connect(new Users("attic:one,boiler:two", true), name, password))
                .isEqualTo(BAD_USERNAME_OR_PASSWORD);
    }

    @ParameterizedTest
    @CsvSource({",", "'',", "'',''"})
    void absentOrBlankCredentialsAreAnonymous(String name, String password) {
        assertThat(connect(new Users("attic:one", false), name, password)).isEqualTo(ANONYMOUS_NOT_ALLOWED);
        assertThat(((Grant) connect(new Users("", true), name, password)).username())
                .isNull();
    }

    @Test
    void aPrincipalOutlastsItsSettingSoThatATypoEndsNoSession() {
        Users users = new Users("anonymous:one", true);
        Grant named = (Grant) connect(users, "anonymous", "one");
        Grant anonymous = (Grant) connect(users, null, null);
        Users nobody = new Users("", false);

        assertThat(nobody.current(named.principal()))
                .isEqualTo(new Grant(named.principal(), "anonymous", Grant.WITHDRAWN, Permissions.UNRESTRICTED));
        assertThat(nobody.current(anonymous.principal()))
                .isEqualTo(new Grant(anonymous.principal(), null, Grant.WITHDRAWN, Permissions.UNRESTRICTED));
        assertThat(nobody.current("login:deleted")).isNull();
        assertThat(nobody.admitsNobody()).isTrue();
        assertThat(users.admitsNobody()).isFalse();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "attic:x,secret|entry 2 of broker.users has no colon",
                ":secret|entry 1 of broker.users has no name",
                "attic:x,secret:|entry 2 of broker.users has no password",
                "attic:secret,attic:secret|entry 2 of broker.users repeats an earlier name"
            })
    void aMalformedSettingIsNamedWithoutItsPasswords(String setting, String message) {
        assertThatThrownBy(() -> new Users(setting, false))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageStartingWith(message)
                .hasMessageNotContaining("secret");
    }
}
