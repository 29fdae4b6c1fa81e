package dev.millrace.broker.internal.protocol;

import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.ReceivedPacket;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import dev.millrace.core.internal.message.Event;
import io.netty.handler.codec.mqtt.MqttProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ViolationTest {
    private final SimulatedBroker broker = SimulatedBroker.started();

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            reserved packet type                  | 0x81 | 00 00
            a second CONNECT                      | 0x82 | 10 0D 0004 4D515454 05 02 0000 00 0000
            CONNACK from a client                 | 0x82 | 20 03 00 00 00
            AUTH with no method                   | 0x82 | F0 00
            a length of five bytes                | 0x81 | 30 FF FF FF FF 01
            a length longer than it needs to be   | 0x81 | C0 80 00
            PINGREQ with a body                   | 0x81 | C0 01 00
            PINGREQ with flags                    | 0x81 | C1 00
            a claim of 256 MB                     | 0x95 | 30 FF FF FF 7F
            a SUBSCRIBE of a megabyte             | 0x95 | 82 80 80 40
            PUBLISH at QoS 3                      | 0x81 | 36 06 0001 74 0001 00
            a duplicate at QoS 0                  | 0x81 | 38 04 0001 74 00
            packet id 0                           | 0x82 | 32 06 0001 74 0000 00
            a topic that runs past its packet     | 0x81 | 30 04 0009 74 00
            an empty topic                        | 0x82 | 30 03 0000 00
            a wildcard in a topic                 | 0x90 | 30 04 0001 23 00
            a topic that is not UTF-8             | 0x81 | 30 04 0001 FF 00
            a surrogate in a topic                | 0x81 | 30 06 0003 EDA080 00
            NUL in a topic                        | 0x81 | 30 04 0001 00 00
            topic alias 0                         | 0x94 | 30 07 0001 74 03 23 0000
            a topic alias over the maximum        | 0x94 | 30 07 0001 74 03 23 0041
            a topic alias that was never set      | 0x82 | 30 06 0000 03 23 0001
            a repeated property                   | 0x82 | 30 08 0001 74 04 01 01 01 01
            a property of another packet          | 0x81 | 30 07 0001 74 03 21 0001
            payload format 2                      | 0x82 | 30 06 0001 74 02 01 02
            a subscription id in PUBLISH          | 0x82 | 30 06 0001 74 02 0B 01
            a wildcard in the response topic      | 0x82 | 30 08 0001 74 04 08 0001 2B
            PUBREL without its flags              | 0x81 | 60 02 0001
            SUBSCRIBE without its flags           | 0x81 | 80 07 0001 00 0001 74 00
            SUBSCRIBE to nothing                  | 0x82 | 82 03 0001 00
            reserved subscription options         | 0x81 | 82 07 0001 00 0001 74 40
            a subscription at QoS 3               | 0x82 | 82 07 0001 00 0001 74 03
            retain handling 3                     | 0x82 | 82 07 0001 00 0001 74 30
            subscription id 0                     | 0x82 | 82 09 0001 02 0B 00 0001 74 00
            a filter with a misplaced wildcard    | 0x8F | 82 08 0001 00 0002 742B 00
            a share without a filter              | 0x8F | 82 0E 0001 00 0008 2473686172652F67 00
            no-local on a share                   | 0x82 | 82 10 0001 00 000A 2473686172652F672F74 04
            UNSUBSCRIBE from nothing              | 0x82 | A2 03 0001 00
            a session expiry only at DISCONNECT   | 0x82 | E0 07 00 05 11 00000001
            """)
    void aViolationClosesThatConnectionAloneAndSaysWhy(String violation, int code, String hex) {
        SimulatedClient bystander = broker.connect("bystander");
        bystander.subscribe("#", 1);
        SimulatedClient culprit = broker.connect("culprit");
        culprit.sendHex(hex);
        broker.settle();

        assertThat(culprit.isClosed()).isTrue();
        assertThat(culprit.takeAll()).singleElement().satisfies(disconnect -> {
            assertThat(disconnect.code()).isEqualTo(code);
            assertThat((String) disconnect.property(MqttProperties.REASON_STRING))
                    .isNotBlank();
        });
        bystander.publish("t", "unharmed", 1);
        assertThat(bystander.payloads()).containsExactly("unharmed");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            an HTTP request                | 47 45 54 20 2F 20 48 54 54 50
            a TLS handshake                | 16 03 01 02 00 01
            PUBLISH before CONNECT         | 30 03 0001 74
            another protocol's name        | 10 0C 0004 4D515458 04 02 0000 0000
            the reserved flag              | 10 0C 0004 4D515454 04 03 0000 0000
            a password without a username  | 10 0E 0004 4D515454 04 42 0000 0000 0000
            a will's QoS without a will    | 10 0C 0004 4D515454 04 0A 0000 0000
            a wildcard in the will's topic | 10 11 0004 4D515454 04 06 0000 0000 0001 23 0000
            """)
    void aBadBeginningIsClosedWithoutAnAnswer(String violation, String hex) {
        SimulatedClient client = broker.open();
        client.sendHex(hex);
        broker.settle();
        assertThat(client.isClosed()).isTrue();
        assertThat(client.hasConnAck()).isFalse();
        assertThat(broker.events(Event.Type.CLIENT_CONNECTION_FAILED)).hasSize(1);
    }

    @Test
    void anUnknownProtocolLevelIsToldSo() {
        SimulatedClient client = broker.open();
        client.sendHex("10 0C 0004 4D515454 06 02 0000 0000");
        broker.settle();
        assertThat(client.connAckCode()).isEqualTo(1);
    }

    @Test
    void whatCameBeforeAViolationIsStillAcknowledged() {
        SimulatedClient client = broker.connect(Hello.v311("c"));
        client.sendHex("32 05 0001 74 0007  00 00");
        broker.settle();
        assertThat(client.take(PUBACK)).extracting(ReceivedPacket::packetId).containsExactly(7);
        assertThat(client.isClosed()).isTrue();
    }
}
