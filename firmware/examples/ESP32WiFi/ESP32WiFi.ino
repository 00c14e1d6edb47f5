// Watches vibration with an MPU-6050, like the ESP32 example, and talks to its agent through an MQTT broker.
// Sampling goes on whether or not there is a network. This sketch has not been run on a board.
//
// Fill in settings.h, and give this board its key: `driftlet key --port PORT -o` this folder.
#include <DriftletWiFi.h>
#include <Wire.h>

#include "driftlet_key.h"
#include "settings.h"

const int DRIFT_PIN = 4;

DriftletWiFi<RAM_BYTES> monitor;
DriftletWire<decltype(Wire)> bus(Wire);
DriftletMpu6050 accelerometer(bus);
DriftletSampler sampler(monitor, accelerometer);

void setup() {
    pinMode(DRIFT_PIN, OUTPUT);
    Wire.begin();
    Wire.setClock(400000);
    monitor.join(NETWORK, driftlet_key);
    sampler.begin(MODEL, SAMPLING);
}

void loop() {
    sampler.poll();
    digitalWrite(DRIFT_PIN, monitor.drifted() || monitor.faulty());
    delay(1);
}
