// Teach the device with two buttons, and no computer: here it watches a voltage on A0.
//
// It takes its first model from `driftlet push`, as OwnSensor does. When the LED says that the machine has changed,
// hold the button that names its state for a few dozen windows. On release the device learns, and the LED goes out.
#include <DriftletArduino.h>

const int HEALTHY_PIN = 3, WORN_PIN = 4; // each button goes from its pin to ground

Driftlet monitor;
DriftletLearner<> learner(monitor);
bool taught = false;

void setup() {
    pinMode(LED_BUILTIN, OUTPUT);
    pinMode(HEALTHY_PIN, INPUT_PULLUP);
    pinMode(WORN_PIN, INPUT_PULLUP);
    monitor.begin(1, 500, 1); // channels, readings a second, counts a unit
}

void loop() {
    // The buttons are read once a window, so they need no debouncing.
    if (monitor.due() && monitor.add(analogRead(A0))) {
        bool healthy = digitalRead(HEALTHY_PIN) == LOW, worn = digitalRead(WORN_PIN) == LOW;
        if (healthy != worn) {
            taught |= learner.label(healthy ? "healthy" : "worn");
        } else if (taught) {
            learner.finish(); // with too few labels, or no gain, they are kept for the next press
            taught = false;
        }
    }
    monitor.poll();
    digitalWrite(LED_BUILTIN, monitor.alarm());
}
