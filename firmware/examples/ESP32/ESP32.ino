// Watches vibration with an MPU-6050 on the board's default I2C pins: SDA 21 and SCL 22, or 8 and 9 on a C3 or S3.
// An LED on LED_PIN is lit during drift, and blinks on a fault. DRIFT_PIN is high during either.
//
// partitions.csv sets flash aside for updates. `driftlet flash MODEL --board esp32` does all of this for you.
#include <DriftletArduino.h>
#include <Wire.h>

#include "settings.h"

#if CONFIG_IDF_TARGET_ESP32
const int LED_PIN = 2;
#else
const int LED_PIN = 5;
#endif
const int DRIFT_PIN = 4;

DriftletWithRam<RAM_BYTES> monitor;
DriftletWire<decltype(Wire)> bus(Wire);
DriftletMpu6050 accelerometer(bus);
DriftletSampler sampler(monitor, accelerometer);

void setup() {
    pinMode(LED_PIN, OUTPUT);
    pinMode(DRIFT_PIN, OUTPUT);
    Wire.begin();
    Wire.setClock(400000);
    sampler.begin(MODEL, SAMPLING);
}

void loop() {
    sampler.poll();
    digitalWrite(LED_PIN, monitor.alarm());
    digitalWrite(DRIFT_PIN, monitor.drifted() || monitor.faulty());
    delay(1);
}
