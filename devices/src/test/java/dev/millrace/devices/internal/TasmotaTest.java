package dev.millrace.devices.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.devices.internal.registry.DeviceView;
import dev.millrace.devices.internal.registry.FactChange;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TasmotaTest {
    private static final String SENSORS = "tasmota/discovery/02005E5C0FFE/sensors";
    private static final String ATTRIBUTES = "{'Device':'0x1A2B','Temperature':19.25,'Endpoint':1}";

    private final Site site = new Site();

    private List<String> publish(String topic, String payload) {
        return site.publish("device", topic, payload);
    }

    private void announce(String fullTopic) {
        publish(
                "tasmota/discovery/02005E5C0FFE/config",
                "{'dn':'Hub','t':'hub','hn':'host','swn':['Door'],'ft':'" + fullTopic + "'}");
    }

    @Test
    void tasmotaFollowsItsOwnTopicsAndWords() {
        publish("tasmota/discovery/02005E5C0FFE/config", """
                {'dn':'Pump','t':'pump','ft':'farm/%id%/%topic%/%prefix%','tp':['c','s','t'],'rl':[1,1],
                 'state':['AUS','EIN'],'onln':'Da','ofln':'Weg'}""");
        assertThat(publish("farm/02005E5C0FFE/pump/s/POWER2", "EIN")).containsExactly("Pump | POWER2 | 1.0 on");
        assertThat(publish("farm/02005E5C0FFE/pump/t/SENSOR", "{'Switch1':'AUS'}"))
                .containsExactly("Pump | Switch1 | 0.0 off");
        publish("farm/02005E5C0FFE/pump/t/LWT", "Weg");
        assertThat(site.device("tasmota:farm:5C0FFE:pump").online()).isFalse();
    }

    @Test
    void tasmotaTakesUnitsFromEachMessage() {
        assertThat(publish("roof/tele/SENSOR", """
                {'BME280':{'Temperature':70.2,'Pressure':760},'TX23':{'Speed':{'Act':14.8}},
                 'TempUnit':'F','PressureUnit':'mmHg','SpeedUnit':'km/h'}"""))
                .containsExactly(
                        "roof | BME280 Temperature | 70.2 °F",
                        "roof | BME280 Pressure | 760.0 mmHg",
                        "roof | TX23 Speed Act | 14.8 km/h");
        assertThat(publish("roof/stat/STATUS10", "{'StatusSNS':{'BME280':{'Temperature':21.2},'TempUnit':'C'}}"))
                .containsExactly("roof | BME280 Temperature | 21.2 °C");
    }

    @ParameterizedTest
    @CsvSource({"Power", "Power2"})
    void eachEndpointOfAZigbeeDeviceHasItsOwnSeries(String power) {
        assertThat(publish("tele/zb/SENSOR", "{'ZbReceived':{'hall':{'Device':'0x1','Power':1,'Endpoint':1}}}"))
                .containsExactly("zb | ZbReceived hall Power | 1.0 on");
        assertThat(publish(
                        "tele/zb/SENSOR",
                        "{'ZbReceived':{'hall':{'Device':'0x1','" + power
                                + "':0,'CO2':5,'Endpoint':2,'LinkQuality':80}}}"))
                .containsExactly(
                        "zb | ZbReceived hall Endpoint 2 Power | 0.0 off",
                        "zb | ZbReceived hall Endpoint 2 CO2 | 5.0",
                        "zb | ZbReceived hall LinkQuality | 80.0");
    }

    @Test
    void tasmotasNumberedInputsHaveUnits() {
        assertThat(publish(
                        "tele/panel/SENSOR",
                        "{'ANALOG':{'Temperature1':27.4,'A2':512},'SDS':{'PM10':4},'TempUnit':'C'}"))
                .containsExactly(
                        "panel | ANALOG Temperature1 | 27.4 °C",
                        "panel | ANALOG A2 | 512.0",
                        "panel | SDS PM10 | 4.0 µg/m³");
    }

    @Test
    void powerFromTasmotasZigbeeBridgeIsASwitchAndNotWatts() {
        assertThat(publish("tele/zb/SENSOR", """
                {'ZbReceived':{'spot':{'Device':'0xE53A','Name':'spot','Power':1,'Temperature':20.3,'Endpoint':1}}}"""))
                .containsExactly("zb | ZbReceived spot Power | 1.0 on", "zb | ZbReceived spot Temperature | 20.3 °C");
    }

    @ParameterizedTest
    @CsvSource({
        "/villa/%topic%/%prefix%/, /villa/hub/tele/, villa:hub",
        "/%prefix%/%topic%, /tele/hub/, hub",
        "a//%prefix%/%hostname%/, a/tele/host/, a:host",
        "%topic%/, hub/, hub",
        "%prefix%/%topic%/%id%/, tele/hub/02005E5C0FFE/, hub:5C0FFE",
        "%prefix%/%id%/, tele/02005E5C0FFE/, 02005E5C0FFE"
    })
    void aFullTopicIsFilledInAsTheFirmwareDoes(String fullTopic, String base, String id) {
        announce(fullTopic);
        assertThat(publish(base + "SENSOR", "{'COUNTER':{'C1':4}}")).containsExactly("Hub | COUNTER C1 | 4.0");
        assertThat(publish(base + "RESULT", "{'POWER3':'ON'}")).containsExactly("Hub | POWER3 | 1.0 on");
        publish(base + "INFO1", "{'Info1':{'Module':'Generic'}}");
        assertThat(site.devices()).extracting(DeviceView::id).containsExactly("tasmota:" + id);
        assertThat(unread("tasmota:" + id)).containsExactly("Info1");
    }

    @ParameterizedTest
    @CsvSource({
        "%prefix%/%topic%/, tele/hub/1A2B/SENSOR",
        "%prefix%/%topic%/, tele/hub/Hall_sensor/SENSOR",
        "%topic%/%prefix%/, hub/1A2B_1/tele/SENSOR",
        "%topic%/%prefix%/, hub/tele/1A2B/SENSOR",
        "/villa/%topic%/%prefix%/, /villa/hub/1A2B/tele/SENSOR",
        "%prefix%/villa/%topic%/, tele/villa/hub/1A2B/SENSOR"
    })
    void aBridgesDeviceHasOneSeriesWhateverTheShapeOfItsMessages(String fullTopic, String topic) {
        announce(fullTopic);
        String reading = "Hub | ZbReceived 0x1A2B Temperature | 19.25 °C";
        assertThat(publish(topic, "{'ZbReceived':{'0x1A2B':" + ATTRIBUTES + "}}"))
                .containsExactly(reading);
        assertThat(publish(topic, "{'ZbReceived':" + ATTRIBUTES + "}")).containsExactly(reading);
        assertThat(publish(topic.replace("SENSOR", "ZbReceived"), ATTRIBUTES)).containsExactly(reading);
    }

    @Test
    void aConfigStoredUnderSixDigitsDoesNotDoubleTheSeriesThatHasTwelve() {
        announce("%prefix%/%id%/");
        site.journal.append(
                site.journal.asOf(Long.MAX_VALUE).stream()
                        .map(change -> new FactChange(
                                change.sequence(),
                                change.offset(),
                                change.key().replace("tasmota:02005E", "tasmota:"),
                                change.fact().replace("tasmota:02005E", "tasmota:")))
                        .toList(),
                site.journal.progress().orElseThrow());
        site.restart();
        assertThat(publish("tele/02005E5C0FFE/SENSOR", "{'C1':4}")).containsExactly("02005E5C0FFE | C1 | 4.0");
        announce("%prefix%/%id%/");
        assertThat(publish("tele/02005E5C0FFE/SENSOR", "{'C1':5}")).containsExactly("Hub | C1 | 5.0");
        assertThat(site.devices()).extracting(DeviceView::id).containsExactly("tasmota:02005E5C0FFE");
    }

    @Test
    void aZigbeeAddressGivesABridgeAwayButAnotherDevicesFullTopicIsNotTakenForOne() {
        assertThat(publish("tele/villa/1A2B/SENSOR", "{'0x1A2B':" + ATTRIBUTES + "}"))
                .containsExactly("villa | 0x1A2B Temperature | 19.25 °C");
        announce("%prefix%/villa/%topic%/");
        assertThat(publish("tele/villa/hub/SENSOR", "{'0x1A2B':" + ATTRIBUTES + "}"))
                .containsExactly("Hub | 0x1A2B Temperature | 19.25 °C");
        assertThat(publish("tele/villa/plug/SENSOR", "{'ENERGY':{'Power':4}}")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(quoteCharacter = '"', delimiter = ';', textBlock = """
            {'LD2410':{'Energy':[40]}}; LD2410 Energy 1 | 40.0
            {'LD2410':{'Distance':[40]}}; LD2410 Distance 1 | 40.0 cm
            {'RG-15':{'Total':3}}; RG-15 Total | 3.0
            {'AS3935':{'Distance':12}}; AS3935 Distance | 12.0 km
            {'VL53L0X':{'Distance':12}}; VL53L0X Distance | 12.0
            {'SML':{'Power':2}}; SML Power | 2.0
            {'Power':{'Level':2}}; Power Level | 2.0
            {'Tank':{'Pressure':2}}; Tank Pressure | 2.0
            {'INA219-1':{'Current':2}}; INA219-1 Current | 2.0 A
            {'INA3221':{'Energy':[2]}}; INA3221 Energy 1 | 2.0 Wh
            {'INA228':{'Energy':2}}; INA228 Energy | 2.0
            {'SPM':{'Energy':[2]}}; SPM Energy 1 | 2.0 kWh
            {'Wooliis':{'Import':2}}; Wooliis Import | 2.0 Wh
            {'SPS30':{'PM2_5':2}}; SPS30 PM2_5 | 2.0 µg/m³
            {'ME007':{'Temperature':2},'TempUnit':'F'}; ME007 Temperature | 2.0 °C
            {'LwDecoded':{'a':{'Temperature':2}},'TempUnit':'F'}; LwDecoded a Temperature | 2.0
            {'ZbReceived':{'Device':'0x1','Temperature':2,'Endpoint':1}}; ZbReceived 0x1 Temperature | 2.0 °C
            {'Device':'0x1','Temperature':2,'Endpoint':1}; 0x1 Temperature | 2.0 °C
            {'ANALOG':{'CTEnergy1':{'Energy':2}}}; ANALOG CTEnergy1 Energy | 2.0 kWh
            {'PN532':{'UID':'0012E003'}}; PN532 UID | 0012E003
            {'RDM6300':{'UID':'12345678'}}; RDM6300 UID | 12345678
            {'SML':{'Meter_id':'1234'}}; SML Meter_id | 1234
            {'Script':{'Shown':'12E3'}}; Script Shown | 12E3
            {'Script':{'Shown':'007'}}; Script Shown | 007
            {'Script':{'Grid':'-12.5'}}; Script Grid | -12.5
            {'ZbReceived':{'a':{'Device':'0x1','ModelId':'1.10'}}}; ZbReceived a ModelId | 1.10
            """)
    void aUnitIsOnlyWhatTheDriverUsesAndACodeStaysText(String payload, String reading) {
        assertThat(publish("tele/t/SENSOR", payload)).containsExactly("t | " + reading);
    }

    @Test
    void announcedUnitsHoldWhereAMessageHasNoneAndOnlyFromTheDevicesLogin() {
        announce("%prefix%/%topic%/");
        assertThat(publish(SENSORS, "{'sn':{'DS18B20':{'Temperature':1},'TempUnit':'F'},'ver':1}"))
                .isEmpty();
        site.publish("other", SENSORS, "{'sn':{'TempUnit':'K'}}");
        site.restart();
        assertThat(publish("tele/hub/SENSOR", "{'DS18B20':{'Temperature':70}}"))
                .containsExactly("Hub | DS18B20 Temperature | 70.0 °F");
        assertThat(publish("tele/hub/SENSOR", "{'DS18B20':{'Temperature':21},'TempUnit':'C'}"))
                .containsExactly("Hub | DS18B20 Temperature | 21.0 °C");
        publish(SENSORS, "");
        assertThat(publish("tele/hub/SENSOR", "{'DS18B20':{'Temperature':70}}"))
                .containsExactly("Hub | DS18B20 Temperature | 70.0");
    }

    @Test
    void aStoredUnitThatNoLongerHoldsIsReplaced() {
        publish("tele/t/SENSOR", "{'DS18B20':{'Temperature':70},'TempUnit':'F'}");
        site.restart();
        publish("tele/t/SENSOR", "{'DS18B20':{'Temperature':21},'TempUnit':'C'}");
        site.restart();
        assertThat(site.device("tasmota:t").entities().get(0).unit()).isEqualTo("°C");
    }

    @ParameterizedTest
    @CsvSource(quoteCharacter = '"', delimiter = ';', textBlock = """
            stat/t/RESULT; {'Shutter2':{'Position':62}}; Shutter2 Position | 62.0 %
            tele/t/SENSOR; {'Shutter2':{'Position':62}}; Shutter2 Position | 62.0 %
            stat/t/SHUTTER; {'Shutter2':{'Direction':-1}}; Shutter2 Direction | -1.0
            stat/t/RESULT; {'Switch1':{'Action':'ON'}}; Switch1 | 1.0 on
            stat/t/RESULT; {'Door':{'Action':'OFF'}}; Door | 0.0 off
            stat/t/RESULT; {'Button1':{'Action':'DOUBLE'}}; Button1 | DOUBLE
            stat/t/SHUTTER2; 62; Shutter2 | 62.0 %
            stat/t/SWITCH1; {'STATE':'ON'}; Switch1 | 1.0 on
            stat/t/BUTTON1; {'ACTION':'HOLD'}; Button1 | HOLD
            stat/t/POWER; {'POWER':'ON'}; POWER | 1.0 on
            stat/t/RESULT; {'Color':'001000'}; Color | 001000
            tele/t/RESULT; {'RfReceived':{'Sync':7,'Data':'12E300'}}; RfReceived Data | 12E300
            stat/t/STATUS0; {'StatusSNS':{'Switch1':'ON'}}; Switch1 | 1.0 on
            """)
    void whatIsReportedAsItHappensIsRead(String topic, String payload, String reading) {
        assertThat(publish(topic, payload)).containsExactly("t | " + reading);
    }

    @Test
    void whatIsSentInVainIsListedButNotTheHousekeeping() {
        publish("tele/t/STATE", "{'Time':'x','Heap':24,'POWER':'ON','Novel':3}");
        publish("tele/t/SENSOR", "{'a':{'b':{'c':{'d':{'e':1}}}},'f':1}");
        publish("stat/t/POWER2", "EIN");
        publish("stat/t/by/rule", "3");
        publish("cmnd/t/POWER", "ON");
        assertThat(unread("tasmota:t")).containsExactly("POWER2", "stat/t/by/rule", "a b c d", "Novel");
    }

    private List<String> unread(String id) {
        return site.device(id).unread().stream()
                .map(line -> line.what() == null ? line.topic() : line.what())
                .toList();
    }
}
