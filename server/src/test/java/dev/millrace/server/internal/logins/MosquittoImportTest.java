package dev.millrace.server.internal.logins;

import static dev.millrace.server.internal.logins.LocalNode.HASH;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.access.Profile;
import dev.millrace.broker.internal.access.RuleLists;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.broker.internal.access.TopicRules;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.server.internal.logins.MosquittoImport.Reading;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MosquittoImportTest {
    private static final String PASSWORDS = "attic:" + HASH + "\nboiler:" + HASH + "\n";

    private static Reading read(String passwords, String acl, String profile) {
        return new MosquittoImport(passwords, acl, profile, null).read("homeassistant", Instant.EPOCH, name -> false);
    }

    private static Rules filtering(List<String> publish, List<String> subscribe) {
        return new Rules(granting(publish, subscribe), RuleLists.NONE, true);
    }

    private static RuleLists granting(List<String> publish, List<String> subscribe) {
        return new Rules(publish, subscribe).own();
    }

    private static List<Rules> rules(Reading reading) {
        return reading.logins().stream().map(StoredLogin::rules).toList();
    }

    @Test
    void usersTopicsAndPatternsBecomeRules() {
        Reading reading = read(PASSWORDS, """
                user attic
                topic read a/read
                topic write a/with space
                topic a/both
                pattern readwrite own/%u/#
                user boiler
                topic read $SYS/#
                user attic
                topic read
                """, null);

        assertThat(rules(reading))
                .containsExactly(
                        new Rules(
                                granting(
                                        List.of("a/with space", "a/both", "read"), List.of("a/read", "a/both", "read")),
                                granting(List.of("own/attic/#"), List.of("own/attic/#")),
                                true),
                        new Rules(
                                granting(List.of(), List.of("$SYS/#")),
                                granting(List.of("own/boiler/#"), List.of("own/boiler/#")),
                                true));
        assertThat(reading.result().notes()).isEmpty();
    }

    @Test
    void filesAsPeopleSaveThemReadLikeCleanOnes() {
        Reading reading = read(
                "\uFEFFattic:" + HASH + " \r\n\r\n# the garage\r\n boiler : " + HASH,
                "\uFEFFuser attic \r\n\r\n  # a note\r\n\ttopic\tread   a/#\t\r\nuser boiler\r\ntopic write b",
                null);

        assertThat(reading.logins()).extracting(StoredLogin::name).containsExactly("attic", "boiler");
        assertThat(rules(reading))
                .containsExactly(filtering(List.of(), List.of("a/#")), filtering(List.of("b"), List.of()));
    }

    @Test
    void everyLineCarriesOverAndOnlyThoseForNobodyAreReported() {
        Reading reading = read(PASSWORDS, """
                topic read public/#
                pattern write clients/%c/#
                pattern write home/dev-%u/#
                pattern write %p/#
                user attic
                topic readwrite plant/#
                topic deny plant/boiler/set
                topic write literal/%u
                topic write $SYS/#
                topic read $share/g/a
                user gate
                topic #
                """, null);

        assertThat(reading.logins()).extracting(StoredLogin::name).containsExactly("attic", "boiler", "anonymous");
        assertThat(rules(reading).get(0).own())
                .isEqualTo(new RuleLists(
                        List.of("plant/#", "literal/%%u", "$SYS/broker/connection/+/state"),
                        List.of("plant/#"),
                        List.of("plant/boiler/set"),
                        List.of("plant/boiler/set")));
        assertThat(rules(reading).get(0).fallback())
                .isEqualTo(granting(List.of("clients/%c/#", "home/dev-attic/#", "%%p/#"), List.of()));
        assertThat(rules(reading).get(2))
                .isEqualTo(new Rules(
                        granting(List.of(), List.of("public/#")),
                        granting(List.of("clients/%c/#", "%%p/#"), List.of()),
                        true));
        assertThat(reading.result().notes())
                .zipSatisfy(
                        List.of("line 10: left out", "line 11: left out with its topics", "broker.anonymous_login"),
                        (note, expected) -> assertThat(note).contains(expected));
    }

    @Test
    void aUsersOwnGrantBeatsAPatternThatDenies() {
        List<Rules> rules =
                rules(read(PASSWORDS, "pattern #\npattern deny keys/#\nuser attic\ntopic read keys/attic", null));
        TopicRules attic = rules.get(0).expand("attic", "homeassistant");

        assertThat(List.of("keys/attic", "other")).allMatch(attic::mayReceive);
        assertThat(attic.mayReceive("keys/boiler") || attic.mayPublish("keys/attic"))
                .isFalse();
        assertThat(rules.get(1).own().denySubscribe())
                .as("for a user with no such grant")
                .containsExactly("keys/#");
    }

    @Test
    void aClientIdWithAWildcardKeepsItsUsersLinesAndGetsNoPattern() {
        TopicRules attic = rules(read(PASSWORDS, "pattern news\npattern dev/%u\nuser attic\ntopic own", null))
                .get(0)
                .expand("attic", "homeassistant");
        List<String> topics = List.of("own", "news", "dev/attic");

        assertThat(topics).allMatch(attic.forClient("a/b")::mayReceive);
        for (String id : List.of("a+b", "#")) {
            assertThat(topics).filteredOn(attic.forClient(id)::mayReceive).containsExactly("own");
            assertThat(topics).filteredOn(attic.forClient(id)::mayPublish).containsExactly("own");
            assertThat(attic.forClient(id)).asString().endsWith("since its client id holds + or #");
        }
    }

    @Test
    void aProfileIsForThoseWhomTheAclFileDoesNotNameAndIsDeniedLikeAPattern() {
        List<Rules> rules = rules(read(PASSWORDS, "pattern deny stat/#\nuser attic\ntopic read a", "tasmota"));
        TopicRules boiler = rules.get(1).expand("boiler", "homeassistant");

        assertThat(rules.get(0).publish()).isEmpty();
        assertThat(List.of("tele/boiler/x", "stat/boiler/x"))
                .map(boiler::mayPublish)
                .containsExactly(true, false);
    }

    @Test
    void withoutAnAclFileAllGetTheProfileOrWhatMosquittoGaveThem() {
        assertThat(read(PASSWORDS, null, "device").logins())
                .allMatch(login -> login.profile().equals("device")
                        && login.rules().filterSubscriptions()
                        && login.rules().grantsAs(Profile.named("device").rules()));

        Reading open = read(PASSWORDS, null, null);
        TopicRules rules = rules(open).get(0).expand("attic", "homeassistant");
        assertThat(List.of("a/b", "$SYS/broker/connection/shed.main/state")).allMatch(rules::mayPublish);
        assertThat(List.of("#", "$SYS/#")).map(TopicFilter::parse).allMatch(rules::covers);
        assertThat(open.result().notes()).singleElement().asString().contains("may use all of #");
    }

    @Test
    void anEmptyAclFileGrantsNothing() {
        assertThat(rules(read(PASSWORDS, "", null))).allMatch(Rules::grantsNothing);
    }

    @Test
    void everyFaultyLineOfThePasswordFileIsNamedWithoutItsSecret() {
        String passwords = PASSWORDS + "hunter2\ncellar:hunter2\na/b:" + HASH + "\nattic:" + HASH + "\ntele:" + HASH;

        assertThatThrownBy(() -> read(passwords, null, "device"))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContainingAll(
                        "line 3: expected a name",
                        "line 4: the password is not",
                        "line 5: name: \"a/b\"",
                        "line 6: an earlier line",
                        "line 7: name: \"tele\"",
                        "Nothing was imported")
                .hasMessageNotContainingAny("hunter2", "v6sHpGb2");
    }

    @Test
    void anAclFileThatMosquittoWouldRefuseIsRefused() {
        assertThatThrownBy(() -> read(PASSWORDS, "user\ntopic raed a\ntopic a/#/b\n" + PASSWORDS, null))
                .hasMessageContainingAll("ACL file, line 1:", "line 2: expected read", "line 3: the topic", "line 4:")
                .hasMessageNotContaining("v6sHpGb2");
        assertThatThrownBy(() -> read("# nobody\n", null, null)).hasMessageContaining("has no users");
    }

    @Test
    void theRulesOfOneLoginAndOfOneImportAreLimited() {
        String patterns =
                IntStream.range(0, 1000).mapToObj(i -> "pattern deny " + i).collect(joining("\n"));
        String users = IntStream.range(0, 600).mapToObj(i -> i + ":" + HASH).collect(joining("\n"));

        assertThatThrownBy(() -> read(PASSWORDS, patterns + "\npattern a", null))
                .hasMessageContaining("line 1001: a login can have at most 1000 rules");
        assertThatThrownBy(() -> read(users, patterns, null))
                .hasMessageContainingAll("line 501: one import can make at most", "The rest was not read");
    }
}
