package dev.millrace.flink;

import dev.millrace.testkit.Command;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Ports;
import java.util.List;

/** The rig's brokers, with Mosquitto's command-line clients as their outside users. */
enum BrokerUnderTest {
    MOSQUITTO,
    MILLRACE;

    int port() {
        return Rig.get().port(this);
    }

    /** The topic is its client id too, so that no two tests share a session. */
    <B extends MqttBuilder<B>> B aim(B builder, String topic) {
        return builder.host(Ports.HOST).port(port()).topic(topic).clientId(topic);
    }

    /** Returns once the broker has acknowledged them all. */
    void publish(String topic, int qos, List<String> lines) {
        publish(port(), topic, qos, lines);
    }

    static void publish(int port, String topic, int qos, List<String> lines) {
        Command.program("mosquitto_pub", "-h", Ports.HOST, "-p", Integer.toString(port))
                .arguments("-q", Integer.toString(qos), "-t", topic, "-l")
                .input(String.join("\n", lines) + '\n')
                .run()
                .orFail();
    }

    MosquittoClients.Subscriber subscribe(String filter) {
        return MosquittoClients.subscribe(port(), "-q", "1", "-t", filter);
    }
}
