// The device for the hardware-in-the-loop suite. The port's file starts with the size of its model, and the model.
#include <DriftletArduino.h>

extern "C" void *port_file();

Driftlet monitor;

void setup() {
    const uint32_t *file = static_cast<const uint32_t *>(port_file());
    monitor.begin({file + 1, file[0], 0});
}

void loop() {
    for (int i = 0; i < 64; i++) { // enough to send all that waits, since only the host ends a delay here
        monitor.poll();
    }
    delay(1);
}
