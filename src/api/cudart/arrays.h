// Checks and translates what programs say about CUDA arrays. Each fails the call on what is invalid or not modelled.
#pragma once

#include "api/cudart/serve.h"
#include "core/arrays.h"
#include "core/transfers.h"

namespace warpgrind::cudart {

TexelFormat texel_format(Call& call, const cudaChannelFormatDesc& channels);
cudaChannelFormatDesc channels_of(TexelFormat format);
std::shared_ptr<Array> create_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent,
                                    unsigned flags);
CopyRequest copy_in_3d(Call& call, const cudaMemcpy3DParms& parameters);

}  // namespace warpgrind::cudart
