// Watches vibration with the accelerometer of a Nano 33 BLE or BLE Sense, of either revision.
// The yellow LED is lit during drift, and blinks on a fault. DRIFT_PIN is high during either.
//
// Needs the library Arduino_BMI270_BMM150. `driftlet flash MODEL --board nano33ble` does all of this for you.
#include <Arduino_BMI270_BMM150.h>
#include <DriftletArduino.h>
#include <Wire.h>

#include "settings.h"

const int DRIFT_PIN = 2;
const uint32_t I2C_HZ = 400000;

void loadBmi270() {
    IMU.begin();
    Wire1.setClock(I2C_HZ); // which that has reset
}

DriftletWithRam<RAM_BYTES> monitor;
DriftletWire<decltype(Wire1)> bus(Wire1);
DriftletLsm9ds1 rev1(bus);
DriftletBmi270 rev2(bus, loadBmi270);
DriftletSampler sampler(monitor, rev1, &rev2);

void setup() {
    pinMode(LED_BUILTIN, OUTPUT);
    pinMode(DRIFT_PIN, OUTPUT);
    Wire1.begin();
    Wire1.setClock(I2C_HZ);
    sampler.begin(MODEL, SAMPLING);
}

void loop() {
    sampler.poll();
    digitalWrite(LED_BUILTIN, monitor.alarm() ? HIGH : LOW);
    digitalWrite(DRIFT_PIN, monitor.drifted() || monitor.faulty() ? HIGH : LOW);
    delay(1);
}
