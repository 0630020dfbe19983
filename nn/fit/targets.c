/* What a job's loss asks of the way in which its targets are read. */
#include "nn/fit/fit_impl.h"

/* The loss that the net will have, as far as that is known before the data is. */
static nn_loss loss_asked(const nn_net_options *net, const nn_design *start)
{
    nn_activation output = net->output_activation;
    if (net->loss)
        return net->loss;
    if (start && start->loss && (!output || output == start->output_activation))
        return start->loss;
    return nn_loss_for_output(output, false);
}

void nn_reading_suit_loss(nn_dataset_options *reading, const nn_net_options *net,
                          const nn_design *start)
{
    const nn_loss_class *loss = nn_loss_class_of(loss_asked(net, start));
    if (!loss || reading->schema)
        return;
    reading->counts |= loss->counts;
    if (reading->quantiles.count == 0)
        reading->quantiles = loss->levels;
}
