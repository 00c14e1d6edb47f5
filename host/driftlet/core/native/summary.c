#include "driftlet_summary.h"
