// Any sensor that your sketch can read: here, a voltage on A0.
//
// As it stands, this records at 500 Hz for `driftlet record`, and takes its model from `driftlet push`. To build the
// model in, run `driftlet export MODEL -o` this folder, include "driftlet_model.h", and begin with DRIFTLET_MODEL.
#include <DriftletArduino.h>

Driftlet monitor;

void setup() {
    pinMode(LED_BUILTIN, OUTPUT);
    monitor.begin(1, 500, 1); // channels, readings a second, counts a unit
}

void loop() {
    if (monitor.due()) {
        monitor.add(analogRead(A0));
    }
    monitor.poll();
    digitalWrite(LED_BUILTIN, monitor.alarm());
}
