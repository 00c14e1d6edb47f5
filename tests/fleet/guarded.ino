#include <DriftletArduino.h>
#include <driftlet/guarded.h>

const uint8_t KEY[DRIFTLET_KEY_SIZE] = {1, 2, 3};
DriftletGuarded<DriftletArduinoBoard> monitor;

void setup() {
    uint8_t seed[DRIFTLET_SEED_SIZE];
    for (uint8_t &byte : seed) {
        byte = (uint8_t)esp_random();
    }
    monitor.useKey(KEY, seed);
    monitor.begin(1, 1000, 0);
}

void loop() {
    monitor.poll();
    delay(1);
}
