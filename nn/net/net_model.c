/* Making a model of a net. */
#include "nn/base/base_impl.h"
#include "nn/net/net_impl.h"

nn_model_info nn_net_info(const nn_net *net)
{
    return (nn_model_info){net->design, .layout = nn_net_layout(net),
                           .grid_rows = arch_grid_rows(arch_self()),
                           .grid_columns = arch_grid_columns(arch_self())};
}

static arch_status create_model(const nn_net *net, nn_model **model)
{
    nn_model_info info = nn_net_info(net);
    ARCH_TRY(nn_schema_from_json(net->schema, &info.schema));
    return nn_model_create(&info, model);
}

static arch_status pack_part(const nn_part *part, void *values, void *arg)
{
    nn_model *model = arg;
    nn_pack(&model->packing, part, values, model->weights);
    return ARCH_OK;
}

arch_status nn_net_model(nn_net *net, nn_model **model)
{
    bool root = nn_is_root();
    ARCH_TRY(arch_agree(nn_world(), root ? create_model(net, model) : ARCH_OK));
    return nn_plane_drain(nn_net_weights(net), pack_part, root ? *model : NULL);
}
