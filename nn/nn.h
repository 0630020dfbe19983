/* Dense neural networks on spread matrices: data, training, model files and prediction. */
#ifndef NN_NN_H
#define NN_NN_H

#include "nn/base/remark.h"
#include "nn/base/text.h"
#include "nn/control/controller.h"
#include "nn/data/dataset.h"
#include "nn/data/stream.h"
#include "nn/design/design.h"
#include "nn/file/output.h"
#include "nn/fit/bench.h"
#include "nn/fit/fit.h"
#include "nn/memory/experiment.h"
#include "nn/memory/memory.h"
#include "nn/model/model.h"
#include "nn/net/net.h"
#include "nn/read/frame.h"
#include "nn/report/metrics.h"
#include "nn/report/plot.h"
#include "nn/report/table.h"
#include "nn/train/scheme.h"
#include "nn/train/train.h"

#endif
