package dev.millrace.devices.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.devices.internal.registry.DeviceView;
import dev.millrace.testkit.DeviceSamples;
import java.util.List;
import org.junit.jupiter.api.Test;

class SamplesTest {
    private final Site site = new Site();

    private List<String> play(String kind) {
        return DeviceSamples.of(kind).stream()
                .flatMap(sample -> site.publish(kind, sample.topic(), sample.payload()).stream())
                .toList();
    }

    @Test
    void shellyGen1CountsEnergyInWattHours() {
        assertThat(play("shelly-gen1"))
                .containsExactly(
                        "shelly1pm-7A11C0DE42F0 | relay 0 | 1.0 on",
                        "shelly1pm-7A11C0DE42F0 | relay 0 power | 61.37 W",
                        "shelly1pm-7A11C0DE42F0 | relay 0 energy | " + 48211 / 60.0 + " Wh",
                        "shelly1pm-7A11C0DE42F0 | input_event 0 event | S",
                        "shelly1pm-7A11C0DE42F0 | temperature_status | Normal");
        assertThat(site.device("shelly:shelly1pm-7A11C0DE42F0").model()).isEqualTo("SHSW-PM");
    }

    @Test
    void shellyGen2IsReadFromStatusesAndNotifications() {
        assertThat(play("shelly-gen2"))
                .containsExactly(
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 output | 0.0 off",
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 power | 0.0 W",
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 voltage | 229.4 V",
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 current | 0.0 A",
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 energy | 812.406 Wh",
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 temperature | 38.2 °C",
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 output | 1.0 on",
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 energy | 813.808 Wh",
                        "shellyplus1pm-0a1b2c3d4e5f | input:0 event | single_push",
                        "shellyplusht-0a1b2c99aa01 | devicepower:0 battery | 81.0 %",
                        "shellyplusht-0a1b2c99aa01 | devicepower:0 battery voltage | 5.61 V",
                        "shellyplusht-0a1b2c99aa01 | humidity:0 | 48.3 %",
                        "shellyplusht-0a1b2c99aa01 | temperature:0 | 20.0 °C");
        assertThat(site.devices()).extracting(DeviceView::online).containsExactly(false, true);
    }

    @Test
    void tasmotaIsReadBeforeItAnnouncesItselfAndKeepsItsId() {
        assertThat(play("tasmota"))
                .containsExactly(
                        "tasmota_5C0FFE | UptimeSec | 274269.0 s",
                        "tasmota_5C0FFE | POWER | 1.0 on",
                        "tasmota_5C0FFE | Wifi RSSI | 74.0 %",
                        "tasmota_5C0FFE | Wifi Signal | -63.0 dBm",
                        "tasmota_5C0FFE | ENERGY Total | 96.204 kWh",
                        "tasmota_5C0FFE | ENERGY Yesterday | 0.871 kWh",
                        "tasmota_5C0FFE | ENERGY Today | 0.31 kWh",
                        "tasmota_5C0FFE | ENERGY Period | 4.0 Wh",
                        "tasmota_5C0FFE | ENERGY Power | 47.0 W",
                        "tasmota_5C0FFE | ENERGY ApparentPower | 58.0 VA",
                        "tasmota_5C0FFE | ENERGY ReactivePower | 34.0 var",
                        "tasmota_5C0FFE | ENERGY Factor | 0.81",
                        "tasmota_5C0FFE | ENERGY Voltage | 231.0 V",
                        "tasmota_5C0FFE | ENERGY Current | 0.251 A",
                        "tasmota_2CA001 | ENERGY Total | 12.75 kWh",
                        "tasmota_2CA001 | ENERGY Power 1 | 18.0 W",
                        "tasmota_2CA001 | ENERGY Power 2 | 0.0 W",
                        "tasmota_2CA001 | ENERGY Factor 1 | 0.62",
                        "tasmota_2CA001 | ENERGY Factor 2 | 0.0",
                        "tasmota_2CA001 | ENERGY Voltage | 230.0 V",
                        "tasmota_2CA001 | ENERGY Current 1 | 0.126 A",
                        "tasmota_2CA001 | ENERGY Current 2 | 0.0 A",
                        "tasmota_D18B20 | DS18B20-1 Temperature | 54.1 °C",
                        "sonoff_old | BH1750 Illuminance | 212.0 lx",
                        "tasmota_5C0FFE | POWER | 0.0 off",
                        "tasmota_5C0FFE | POWER | 0.0 off");
        assertThat(site.publish("tasmota", "tele/tasmota_5C0FFE/SENSOR", "{'ENERGY':{'Power':48}}"))
                .containsExactly("Freezer | ENERGY Power | 48.0 W");
        assertThat(site.device("tasmota:tasmota_5C0FFE").name()).isEqualTo("Freezer");
    }

    @Test
    void esphomesNanAndNoneAreNoReading() {
        assertThat(play("esphome")).containsExactly("Shed | Air temperature | 21.5 °C", "Shed | Heater | 1.0 on");
    }

    @Test
    void zigbee2mqttIsReadOnceItsConfigHasCome() {
        assertThat(play("zigbee2mqtt")).isEmpty();
        assertThat(play("zigbee2mqtt"))
                .containsExactly("Hall sensor | temperature | 21.0 °C", "Hall sensor | temperature | 21.37 °C");
    }

    @Test
    void sparkplugKeepsSignsAndEveryDigit() {
        assertThat(play("sparkplug-b"))
                .containsExactly(
                        "press-2 | Hydraulics/Pressure | 6.25",
                        "press-2 | Offset | -7.0",
                        "press-2 | Cycles | 1.8446744073709552E19 18446744073709551615",
                        "press-2 | Offset | -9.0");
        assertThat(site.devices()).extracting(DeviceView::online).containsExactly(false, false);
    }

    @Test
    void nothingElseInTheSamplesMakesADeviceOrAProblem() {
        DeviceSamples.all().forEach(sample -> site.publish(sample.device(), sample.topic(), sample.payload()));
        assertThat(site.devices())
                .extracting(DeviceView::id)
                .containsExactly(
                        "homeassistant:02005e7700aa",
                        "homeassistant:zigbee2mqtt_0x00124b00aa55c301",
                        "shelly:shelly1pm-7A11C0DE42F0",
                        "shelly:shellyplus1pm-0a1b2c3d4e5f",
                        "shelly:shellyplusht-0a1b2c99aa01",
                        "sparkplug:plant-a:edge-1",
                        "sparkplug:plant-a:edge-1:press-2",
                        "tasmota:sonoff_old",
                        "tasmota:tasmota_2CA001",
                        "tasmota:tasmota_5C0FFE",
                        "tasmota:tasmota_D18B20");
        assertThat(site.problems()).isEmpty();
        assertThat(site.commands).isEmpty();
    }
}
