/* Single values as features: the columns of a table, and the means of a signal's channels. */
#ifndef DRIFTLET_COLUMNS_H
#define DRIFTLET_COLUMNS_H

#include "driftlet_factor.h"
#include "driftlet_features.h"
#include "driftlet_integer.h"

/* A value x becomes the integer x * 2^exponent or, if the column is logarithmic, sign(x) * log2(1 + |x| * 2^exponent)
 * in Q14. The feature is that less `offset`, times `gain`. A table's settings are followed by one of these a feature.
 */
typedef struct driftlet_column {
    int16_t exponent;
    uint16_t form;  /* 1 if logarithmic, plus twice the number of the row's columns that are left out before this one */
    int32_t offset; /* under 2^30 in size */
    driftlet_factor_t gain;
} driftlet_column_t;

/* `left_out` is how many more values than features there are. */
bool driftlet_columns_valid(const driftlet_column_t *columns, uint32_t count, uint32_t left_out);

/* The feature of a value that is an integer already, at most 2^30 in size. */
int16_t driftlet_column_scale(const driftlet_column_t *column, int32_t value);

/* `row` holds the bits of floats. A missing value's feature is 0. */
driftlet_health_t driftlet_columns_run(const driftlet_column_t *columns, uint32_t count, const driftlet_word_t *row,
                                       int16_t *features);

#endif
