/* Chains of int8 dense layers, with the same output as TensorFlow Lite Micro. */
#ifndef DRIFTLET_DENSE_H
#define DRIFTLET_DENSE_H

#include <stdbool.h>
#include <stdint.h>

/* The start of a packed network. Its layers follow it. */
typedef struct driftlet_network {
    uint16_t layers;
    uint16_t inputs;
    uint16_t outputs;
    uint16_t scratch; /* halfwords of scratch that a run needs */
} driftlet_network_t;

/* Activations are int8 values held in 4-aligned halfwords. Their buffers are padded to this length; the padding may
 * hold anything on the way in, and is overwritten on the way out. */
#define DRIFTLET_PADDED(count) (((count) + 7U) & ~7U)

/* Whether `size` untrusted, 4-aligned bytes are a network that `driftlet_network_run` can run safely. */
bool driftlet_network_valid(const driftlet_network_t *network, uint32_t size);

/* Runs every layer. The three buffers do not overlap. */
void driftlet_network_run(const driftlet_network_t *network, const int16_t *input, int16_t *output, int16_t *scratch);

#endif
