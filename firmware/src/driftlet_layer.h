/* One packed dense layer. `driftlet.model.network` writes it. */
#ifndef DRIFTLET_LAYER_H
#define DRIFTLET_LAYER_H

#include "driftlet_dense.h"
#include "driftlet_factor.h"
#include "driftlet_integer.h"

#define DRIFTLET_MAX_WIDTH 4096

typedef enum driftlet_layer_kind {
    /* One factor, under a half; a floor of -128; and no sum can reach 2^23. Nearly every layer is of this kind. */
    DRIFTLET_LAYER_PLAIN,
    DRIFTLET_LAYER_PER_TENSOR,
    DRIFTLET_LAYER_PER_ROW
} driftlet_layer_kind_t;

/* After it come:
 *   driftlet_factor_t factors[1, or `rows` in a per-row layer];
 *   int32_t biases[rows];             with the input's zero point folded in; in a plain layer, an odd row's is
 *                                     mixed with the even row's as the weights are
 *   int16_t pairs[rows / 2][columns]; 256 * the odd row's weight + the even row's
 * A product with a pair serves two rows, so a DSP unpacks only half of the weights. */
typedef struct driftlet_layer {
    uint16_t columns; /* inputs, padded to a multiple of 8 */
    uint16_t rows;    /* outputs, padded to a multiple of 4 */
    uint16_t kind;    /* a driftlet_layer_kind_t */
    int8_t zero;      /* the output's zero point */
    int8_t floor;     /* the least output: -128, or the zero point after a ReLU */
} driftlet_layer_t;

#endif
