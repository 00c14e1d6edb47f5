// TensorFlow Lite Micro runs the exported network, and driftlet watches for drift beside it.
//
// `start` and `step` are what firmware needs. This `main` reads windows from its standard input, as the sensor's raw
// int16 readings or a table's float32 rows, and prints a line for each.
#include <driftlet.h>
#include <driftlet_vector.h>
#include <stdio.h>

#include "driftlet_model.h" // from `driftlet export`
#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"

// The tables of the concept whose network was exported.
#define JOIN(number, table) driftlet_concept##number##_##table
#define OF_CONCEPT(number, table) JOIN(number, table)
static const int16_t *const centre = OF_CONCEPT(DRIFTLET_MODEL_CONCEPT, centre);
static const int16_t *const gain = OF_CONCEPT(DRIFTLET_MODEL_CONCEPT, gain);

static const size_t WINDOW_BYTES =
    DRIFTLET_MODEL_WINDOW * DRIFTLET_MODEL_CHANNELS * (DRIFTLET_MODEL_TABLE ? sizeof(float) : sizeof(int16_t));

static const driftlet_blob_t *const blob = reinterpret_cast<const driftlet_blob_t *>(driftlet_model);
alignas(8) static uint8_t ram[DRIFTLET_MODEL_RAM];
static driftlet_monitor_t *const monitor = reinterpret_cast<driftlet_monitor_t *>(ram);

alignas(16) static uint8_t arena[16384];
static tflite::MicroInterpreter *interpreter;

static bool start() {
    static tflite::MicroMutableOpResolver<1> operators;
    operators.AddFullyConnected();
    static tflite::MicroInterpreter own(tflite::GetModel(driftlet_model_tflite), operators, arena, sizeof arena);
    interpreter = &own;
    return own.AllocateTensors() == kTfLiteOk && driftlet_blob_check(blob, sizeof driftlet_model) == DRIFTLET_OK &&
           driftlet_monitor_start(monitor, sizeof ram, blob, DRIFTLET_MODEL_CONCEPT) == DRIFTLET_OK;
}

// Returns the class, or DRIFTLET_CLASSIFY, which leaves it to driftlet's own copy of the network.
static uint8_t classify(const int16_t *features) {
    int8_t *input = interpreter->input(0)->data.int8;
    for (int i = 0; i < DRIFTLET_MODEL_FEATURES; i++) {
        int32_t product = driftlet_clamp(features[i] - centre[i], INT16_MIN, INT16_MAX) * gain[i];
        int32_t rounded = (product + (1 << (DRIFTLET_GAIN_BITS - 1))) >> DRIFTLET_GAIN_BITS;
        input[i] = (int8_t)driftlet_clamp(rounded, INT8_MIN, INT8_MAX);
    }
    if (interpreter->Invoke() != kTfLiteOk) {
        return DRIFTLET_CLASSIFY;
    }
    const TfLiteTensor *logits = interpreter->output(0);
    uint8_t best = 0;
    for (uint8_t i = 1; i < logits->bytes; i++) {
        best = logits->data.int8[i] > logits->data.int8[best] ? i : best;
    }
    return best;
}

// Takes the window that has been put in `driftlet_monitor_window(monitor)`.
static const driftlet_result_t *step() {
    alignas(4) static int16_t features[DRIFTLET_MODEL_FEATURES];
    if (driftlet_features_run(driftlet_blob_features(blob), driftlet_monitor_window(monitor), features).fault) {
        return driftlet_monitor_miss(monitor);
    }
    // After a recall, another concept is active, and the exported network is not the one for it.
    bool exported = driftlet_monitor_result(monitor)->concept_id == DRIFTLET_MODEL_CONCEPT;
    return driftlet_monitor_observe(monitor, features, exported ? classify(features) : DRIFTLET_CLASSIFY);
}

int main() {
    if (!start()) {
        fputs("The model would not start; try a larger arena.\n", stderr);
        return 1;
    }
    while (fread(driftlet_monitor_window(monitor), WINDOW_BYTES, 1, stdin) == 1) {
        const driftlet_result_t *result = step();
        printf("%s %s\n", driftlet_event_name(result->event.kind), driftlet_model_classes[result->class_index]);
    }
    return 0;
}
