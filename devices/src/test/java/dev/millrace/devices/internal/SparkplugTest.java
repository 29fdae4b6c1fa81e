package dev.millrace.devices.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.devices.internal.registry.DeviceReading;
import dev.millrace.devices.internal.registry.DeviceState;
import dev.millrace.devices.internal.registry.DeviceView.EntityView;
import dev.millrace.devices.internal.registry.DeviceView.UnreadView;
import java.math.BigInteger;
import java.util.Date;
import java.util.List;
import org.eclipse.tahu.message.SparkplugBPayloadDecoder;
import org.eclipse.tahu.message.SparkplugBPayloadEncoder;
import org.eclipse.tahu.message.model.Metric;
import org.eclipse.tahu.message.model.Metric.MetricBuilder;
import org.eclipse.tahu.message.model.MetricDataType;
import org.eclipse.tahu.message.model.PropertyDataType;
import org.eclipse.tahu.message.model.PropertySet.PropertySetBuilder;
import org.eclipse.tahu.message.model.PropertyValue;
import org.eclipse.tahu.message.model.SparkplugBPayload.SparkplugBPayloadBuilder;
import org.eclipse.tahu.message.model.Template.TemplateBuilder;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload;
import org.eclipse.tahu.util.CompressionAlgorithm;
import org.eclipse.tahu.util.PayloadUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every payload here is built by Eclipse Tahu's encoder. */
@SuppressWarnings("JavaUtilDate") // Tahu's API takes dates.
class SparkplugTest {
    private static final String NODE = "sparkplug:plant:edge";
    private static final String BIRTH = "spBv1.0/plant/NBIRTH/edge";
    private static final String DATA = "spBv1.0/plant/NDATA/edge";

    private final Site site = new Site();

    private static byte[] payload(long seq, boolean withoutTypes, Metric... metrics) throws Exception {
        return new SparkplugBPayloadEncoder()
                .getBytes(
                        new SparkplugBPayloadBuilder(seq)
                                .setTimestamp(new Date(Site.START - 1000))
                                .addMetrics(List.of(metrics))
                                .createPayload(),
                        withoutTypes);
    }

    private List<String> send(String topic, long seq, Metric... metrics) throws Exception {
        return site.publish("edge", topic, payload(seq, topic.contains("DATA"), metrics));
    }

    private static Metric named(String name, long alias, int value) throws Exception {
        return new MetricBuilder(name, MetricDataType.Int32, value).alias(alias).createMetric();
    }

    private static MetricBuilder aliased(long alias, int value) {
        return new MetricBuilder(alias, MetricDataType.Int32, value);
    }

    private static Metric session(long number) throws Exception {
        return new MetricBuilder("bdSeq", MetricDataType.Int64, number).createMetric();
    }

    static List<Arguments> scalars() {
        return List.of(
                Arguments.of(MetricDataType.Int8, Byte.MIN_VALUE, "-128.0"),
                Arguments.of(MetricDataType.Int16, Short.MIN_VALUE, "-32768.0"),
                Arguments.of(MetricDataType.Int32, Integer.MIN_VALUE, "-2.147483648E9"),
                Arguments.of(MetricDataType.Int64, -9L, "-9.0"),
                Arguments.of(MetricDataType.Int64, Long.MIN_VALUE + 1, "-9.223372036854776E18 -9223372036854775807"),
                Arguments.of(MetricDataType.UInt8, (short) 255, "255.0"),
                Arguments.of(MetricDataType.UInt16, 65535, "65535.0"),
                Arguments.of(MetricDataType.UInt32, 4294967295L, "4.294967295E9"),
                Arguments.of(
                        MetricDataType.UInt64,
                        new BigInteger("18446744073709551615"),
                        "1.8446744073709552E19 18446744073709551615"),
                Arguments.of(MetricDataType.Float, 21.3f, "21.3"),
                Arguments.of(MetricDataType.Double, -0.125, "-0.125"),
                Arguments.of(MetricDataType.Boolean, true, "1.0 on"),
                Arguments.of(MetricDataType.String, "running", "running"),
                Arguments.of(MetricDataType.String, "000123", "000123"),
                Arguments.of(MetricDataType.String, "ON", "ON"),
                Arguments.of(MetricDataType.String, "None", "None"),
                Arguments.of(MetricDataType.Text, "1.10", "1.10"),
                Arguments.of(MetricDataType.UUID, "12E3", "12E3"),
                Arguments.of(MetricDataType.DateTime, new Date(Site.START), "1.7724429E12 2026-03-02T09:15:00Z"),
                Arguments.of(MetricDataType.Text, "Füllstand", "Füllstand"),
                Arguments.of(
                        MetricDataType.UUID,
                        "123e4567-e89b-12d3-a456-426614174000",
                        "123e4567-e89b-12d3-a456-426614174000"));
    }

    @ParameterizedTest
    @MethodSource("scalars")
    void everyScalarIsReadInABirthAndThenByAliasAlone(MetricDataType type, Object value, String shown)
            throws Exception {
        assertThat(send(BIRTH, 0, new MetricBuilder("m", type, value).alias(7L).createMetric()))
                .containsExactly("edge | m | " + shown);
        assertThat(send(DATA, 1, new MetricBuilder(7L, type, value).createMetric()))
                .containsExactly("edge | m | " + shown);
        assertThat(send(DATA, 2, new MetricBuilder(7L, type, null).createMetric()))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "500, 0", "192, 1"})
    void aValueOfBadOrStaleQualityIsNoReading(int quality, int readings) throws Exception {
        send(BIRTH, 0, named("Pressure", 1, 6));
        Metric pressure = aliased(1, 0).createMetric();
        pressure.setProperties(new PropertySetBuilder()
                .addProperty("Quality", new PropertyValue<>(PropertyDataType.Int32, quality))
                .createPropertySet());
        assertThat(send(DATA, 1, pressure)).hasSize(readings);
    }

    @ParameterizedTest
    @ValueSource(strings = {"announce", "status", "online"})
    void aDeviceMayBeNamedLikeAShellysTopic(String name) throws Exception {
        send("spBv1.0/plant/DDATA/edge/" + name, 0, aliased(1, 5).createMetric());
        assertThat(site.device(NODE + ":" + name).counters()).containsEntry("unknown_aliases", 1L);
        assertThat(send("spBv1.0/plant/DBIRTH/edge/" + name, 1, named("m", 1, 6)))
                .containsExactly(name + " | m | 6.0");
    }

    @ParameterizedTest
    @EnumSource
    void compressedBirthsDataAndDeathsAreRead(CompressionAlgorithm algorithm) throws Exception {
        assertThat(site.publish("edge", BIRTH, compressed(algorithm, 0, session(4), named("m", 1, 5))))
                .containsExactly("edge | m | 5.0");
        assertThat(site.publish(
                        "edge", DATA, compressed(algorithm, 1, aliased(1, 6).createMetric())))
                .containsExactly("edge | m | 6.0");
        site.publish("edge", "spBv1.0/plant/NDEATH/edge", compressed(algorithm, 0, session(4)));
        assertThat(site.device(NODE).online()).isFalse();
        assertThat(site.device(NODE).counters().values()).containsOnly(0L);
    }

    @ParameterizedTest
    @EnumSource
    void inflationIsBounded(CompressionAlgorithm algorithm) throws Exception {
        send(BIRTH, 0, named("m", 1, 5));
        Metric large = new MetricBuilder("m", MetricDataType.Bytes, new byte[1 << 20]).createMetric();
        assertThat(site.publish("edge", DATA, compressed(algorithm, 1, large))).isEmpty();
        assertThat(site.device(NODE).unread().get(0).reason()).isEqualTo("the payload inflates to more than 1024 KiB");
    }

    @Test
    void anEnvelopeWithNoAlgorithmIsDeflatedAndOneCutShortIsCounted() throws Exception {
        Payload.Builder envelope =
                Payload.parseFrom(compressed(CompressionAlgorithm.DEFLATE, 0, named("m", 1, 5))).toBuilder()
                        .clearMetrics();
        assertThat(site.publish("edge", BIRTH, envelope.build().toByteArray())).containsExactly("edge | m | 5.0");
        envelope.setBody(envelope.getBody().substring(0, 9));
        assertThat(site.publish("edge", DATA, envelope.build().toByteArray())).isEmpty();
        assertThat(site.device(NODE).counters()).containsEntry("unreadable_messages", 1L);
    }

    private static byte[] compressed(CompressionAlgorithm algorithm, long seq, Metric... metrics) throws Exception {
        return new SparkplugBPayloadEncoder()
                .getBytes(
                        PayloadUtil.compress(
                                new SparkplugBPayloadBuilder(seq)
                                        .addMetrics(List.of(metrics))
                                        .createPayload(),
                                algorithm,
                                false),
                        false);
    }

    @Test
    void aMetricThatIsNotReadIsListedAndSparesItsNeighbours() throws Exception {
        Metric note = new MetricBuilder("Note", MetricDataType.Text, "x".repeat(5000)).createMetric();
        Metric image = new MetricBuilder("Image", MetricDataType.Bytes, new byte[] {1}).createMetric();
        assertThat(send(BIRTH, 0, note, image, named("m", 1, 5))).containsExactly("edge | m | 5.0");
        send(DATA, 1, aliased(9, 1).createMetric());
        assertThat(site.device(NODE).unread()).extracting(UnreadView::what).containsExactly("Image", "Note", "alias 9");
    }

    @Test
    void aUnitComesFromTheBirth() throws Exception {
        Metric pressure = named("Pressure", 1, 6);
        pressure.setProperties(new PropertySetBuilder()
                .addProperty("engUnit", new PropertyValue<>(PropertyDataType.String, "bar"))
                .createPropertySet());
        send(BIRTH, 0, pressure);
        assertThat(send(DATA, 1, aliased(1, 7).createMetric())).containsExactly("edge | Pressure | 7.0 bar");
    }

    @Test
    void aHistoricalValueKeepsItsTimeAndIsNotTheCurrentOne() throws Exception {
        send(BIRTH, 0, named("m", 1, 5));
        byte[] payload = payload(
                1,
                true,
                aliased(1, 6).timestamp(new Date(14_000)).createMetric(),
                aliased(1, 3)
                        .timestamp(new Date(Site.START - 60_000))
                        .isHistorical(true)
                        .createMetric(),
                aliased(1, 4)
                        .timestamp(new Date(Site.START - 50_000))
                        .isHistorical(true)
                        .createMetric());
        assertThat(site.read(site.append("edge", DATA, payload)))
                .extracting(DeviceReading::value, DeviceReading::time)
                .containsExactly(
                        tuple(6.0, Site.START - 1000),
                        tuple(3.0, Site.START - 60_000),
                        tuple(4.0, Site.START - 50_000));
        assertThat(site.device(NODE).entities().get(0).value()).isEqualTo(6.0);
    }

    @Test
    void aTemplatesMembersAreEntitiesAndWhatIsNotRecordedSaysSo() throws Exception {
        Metric motor = new MetricBuilder(
                        "Motor",
                        MetricDataType.Template,
                        new TemplateBuilder()
                                .templateRef("M")
                                .definition(false)
                                .addMetric(named("RPM", 2, 900))
                                .createTemplate())
                .createMetric();
        Metric image = new MetricBuilder("Image", MetricDataType.Bytes, new byte[] {1}).createMetric();
        Metric fleeting = new MetricBuilder("Tick", MetricDataType.Int32, 1)
                .isTransient(true)
                .createMetric();
        assertThat(send(BIRTH, 0, session(1), motor, image, fleeting)).containsExactly("edge | Motor/RPM | 900.0");
        assertThat(site.device(NODE).entities())
                .extracting(EntityView::name, EntityView::problem)
                .containsExactly(
                        tuple("Image", "values of the type Bytes are not recorded"),
                        tuple("Motor/RPM", null),
                        tuple("Tick", null));
    }

    @Test
    void gapsAndUnknownAliasesAreCountedAndAskForOneRebirth() throws Exception {
        send(BIRTH, 254, named("m", 1, 5));
        send("spBv1.0/plant/DBIRTH/edge/press", 255, named("n", 2, 5));
        send(DATA, 0, aliased(1, 6).createMetric());
        assertThat(site.commands).isEmpty();

        assertThat(send(DATA, 2, aliased(1, 7).createMetric())).containsExactly("edge | m | 7.0");
        assertThat(send(DATA, 3, aliased(9, 1).createMetric(), aliased(1, 8).createMetric()))
                .containsExactly("edge | m | 8.0");
        assertThat(site.device(NODE).counters())
                .containsEntry("sequence_gaps", 1L)
                .containsEntry("unknown_aliases", 1L);
        assertThat(site.commands).extracting(Site.Command::topic).containsExactly("spBv1.0/plant/NCMD/edge");
        assertThat(new SparkplugBPayloadDecoder()
                        .buildFromByteArray(site.commands.get(0).payload(), null)
                        .getMetrics())
                .extracting(Metric::getName, Metric::getValue)
                .containsExactly(tuple("Node Control/Rebirth", true));
    }

    @Test
    void dataWithoutABirthShowsTheNodeButGivesNoReading() throws Exception {
        assertThat(send(DATA, 9, aliased(1, 6).createMetric())).isEmpty();
        assertThat(site.device(NODE).counters()).containsEntry("unknown_aliases", 1L);
        assertThat(site.commands).hasSize(1);
    }

    @Test
    void theLateWillOfAnEarlierConnectionIsNoDeath() throws Exception {
        send(BIRTH, 0, session(4));
        send("spBv1.0/plant/NDEATH/edge", 0, session(3));
        assertThat(site.device(NODE).online()).isTrue();
        send("spBv1.0/plant/NDEATH/edge", 0, session(4));
        assertThat(site.device(NODE).online()).isFalse();
    }

    @Test
    void aRefusedBirthEndsTheAliasesOfTheOneBefore() throws Exception {
        send(BIRTH, 0, named("old", 1, 5));
        send(BIRTH, 0, named("a", 1, 5), named("b", 1, 5));
        assertThat(site.problems().get(0).reason()).contains("the same alias");
        assertThat(send(DATA, 1, aliased(1, 6).createMetric())).isEmpty();
    }

    @Test
    void anImpostorsBirthAndDataAreNotReadWithTheAcceptedAliases() throws Exception {
        send(BIRTH, 0, named("m", 1, 5));
        site.decide(registry -> registry.setState(NODE, DeviceState.ACCEPTED));
        assertThat(site.publish("other", BIRTH, payload(0, false, named("m", 2, 66))))
                .isEmpty();
        assertThat(site.publish("other", DATA, payload(1, true, aliased(1, 66).createMetric())))
                .isEmpty();
        assertThat(send(DATA, 1, aliased(1, 6).createMetric())).containsExactly("edge | m | 6.0");
        assertThat(site.device(NODE).review().login()).isEqualTo("other");
    }
}
