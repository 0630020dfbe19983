/* Spread matrices and vectors, and the BLAS on them.
 *
 * Everything here is called inside arch_run. A collective call is made by every node, in the same
 * order and with the same arguments; a local or one-sided call is made by any node on its own.
 * Operands may have any mix of distributions and may be views, but share one element type.
 * Misuse, such as shapes that do not fit, ends the run with a message. */
#ifndef BLAS_SPREAD_H
#define BLAS_SPREAD_H

#include "blas/eigen/eigen.h"
#include "blas/io/io.h"
#include "blas/matrix/access.h"
#include "blas/matrix/matrix.h"
#include "blas/operators/operators.h"
#include "blas/product/product.h"
#include "blas/qr/qr.h"
#include "blas/solve/solve.h"

#endif
