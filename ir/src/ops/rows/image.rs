//! Images. The masks after `..` are those that tests try; `image_options` checks any mask.

use super::*;

/// An overload over the texel types and a set of shapes.
macro_rules! texels {
    ($shapes:literal, $rest:literal) => {
        concat!("<T: ?f32 | int32, D: ", $shapes, ">", $rest)
    };
}

const KERNEL_SAMPLE: &str =
    "<T: void, D>(sampled<D, T>, coord<D, int>, ..ImageOperands(Lod)) -> as vec<?4, number> in kernel";
const SUBPASS_READ: &str = texels!(
    "subpass | subpass_ms",
    "(storage_image<D, T>, vec<?2, int> = 0, ..ImageOperands(None, Sample)) -> vec<?4, T> in fragment"
);

rows! { image_methods in core(Opcode);
    SampledImage sampled_image(image, sampler) [].rule(rules::sampled_image).is(Role::FORWARD);
    Image image_of(sampled_image) [].rule(rules::image).is(Role::FORWARD);

    ImageSampleImplicitLod image_sample(image, coordinate; options)
        [texels!("filtered", "(sampled<D, T>, coord<D, ?f32>, ..ImageOperands(None, Bias, ConstOffset, MinLod)) -> vec<4, T>")].reads().derives();
    ImageSampleExplicitLod image_sample_lod(image, coordinate; options) -> _
        [texels!("filtered", "(sampled<D, T>, coord<D, ?f32>, ..ImageOperands(Lod, Grad, Lod | ConstOffset)) -> vec<4, T>"), KERNEL_SAMPLE].reads().placed();
    ImageSampleDrefImplicitLod image_sample_dref(image, coordinate, reference; options)
        [texels!("compared", "(sampled<D, T>, coord<D, ?f32>, f32, ..ImageOperands(None, Bias, ConstOffset, MinLod)) -> T")].reads().derives();
    ImageSampleDrefExplicitLod image_sample_dref_lod(image, coordinate, reference; options) -> _
        [texels!("compared", "(sampled<D, T>, coord<D, ?f32>, f32, ..ImageOperands(Lod, Grad, Lod | ConstOffset)) -> T")].reads();
    ImageSampleProjImplicitLod image_sample_proj(image, coordinate; options)
        [texels!("projected", "(sampled<D, T>, proj_coord<D, ?f32>, ..ImageOperands(None, Bias, ConstOffset, MinLod)) -> vec<4, T>")].reads().derives();
    ImageSampleProjExplicitLod image_sample_proj_lod(image, coordinate; options) -> _
        [texels!("projected", "(sampled<D, T>, proj_coord<D, ?f32>, ..ImageOperands(Lod, Grad, Lod | ConstOffset)) -> vec<4, T>")].reads();
    ImageSampleProjDrefImplicitLod image_sample_proj_dref(image, coordinate, reference; options)
        [texels!("projected", "(sampled<D, T>, proj_coord<D, ?f32>, f32, ..ImageOperands(None, Bias, ConstOffset, MinLod)) -> T")].reads().derives();
    ImageSampleProjDrefExplicitLod image_sample_proj_dref_lod(image, coordinate, reference; options) -> _
        [texels!("projected", "(sampled<D, T>, proj_coord<D, ?f32>, f32, ..ImageOperands(Lod, Grad, Lod | ConstOffset)) -> T")].reads();
    // An extension lets a gather take its level of detail from derivatives, which `effects_of` notices.
    ImageGather image_gather(image, coordinate, component; options)
        [texels!("gathered", "(sampled<D, T>, coord<D, ?f32>, int32 = 1, ..ImageOperands(None, ConstOffset, Offset)) -> vec<4, T>")].reads().is(Role::GATHER);
    ImageDrefGather image_gather_dref(image, coordinate, reference; options)
        [texels!("gathered", "(sampled<D, T>, coord<D, ?f32>, f32, ..ImageOperands(None, ConstOffset, Offset)) -> vec<4, T>")].reads().is(Role::GATHER);
    ImageFetch image_fetch(image, coordinate; options) [texels!("fetched", "(texture<D, T>, coord<D, int>, ..ImageOperands(None, Lod, Sample, ConstOffset)) -> vec<4, T>")].reads();
    ImageRead image_read(image, coordinate; options)
        [SUBPASS_READ, texels!("shape", "(storage_image<D, T, read>, texel_coord<D, int>, ..ImageOperands(None, Sample)) -> vec<?4, T>")].reads().placed();
    ImageWrite image_write(image, coordinate, texel; options) -> ()
        [texels!("shape", "(storage_image<D, T, write>, texel_coord<D, int>, vec<?4, T>, ..ImageOperands(None, Sample))")].writes();
    ImageTexelPointer image_texel_pointer(image, coordinate, sample) [].rule(rules::texel_pointer).guarded().is(Role::FORWARD);

    ImageSparseSampleImplicitLod image_sparse_sample(image, coordinate; options)
        [texels!("filtered", "(sampled<D, T>, coord<D, ?f32>, ..ImageOperands(None, Bias)) -> pair<int, vec<4, T>>")].reads().derives();
    ImageSparseSampleExplicitLod image_sparse_sample_lod(image, coordinate; options) -> _
        [texels!("filtered", "(sampled<D, T>, coord<D, ?f32>, ..ImageOperands(Lod, Grad)) -> pair<int, vec<4, T>>")].reads();
    ImageSparseSampleDrefImplicitLod image_sparse_sample_dref(image, coordinate, reference; options)
        [texels!("compared", "(sampled<D, T>, coord<D, ?f32>, f32, ..ImageOperands(None, Bias)) -> pair<int, T>")].reads().derives();
    ImageSparseSampleDrefExplicitLod image_sparse_sample_dref_lod(image, coordinate, reference; options) -> _
        [texels!("compared", "(sampled<D, T>, coord<D, ?f32>, f32, ..ImageOperands(Lod, Grad)) -> pair<int, T>")].reads();
    ImageSparseGather image_sparse_gather(image, coordinate, component; options)
        [texels!("gathered", "(sampled<D, T>, coord<D, ?f32>, int32 = 1, ..ImageOperands(None, ConstOffset, Offset)) -> pair<int, vec<4, T>>")].reads().is(Role::GATHER);
    ImageSparseDrefGather image_sparse_gather_dref(image, coordinate, reference; options)
        [texels!("gathered", "(sampled<D, T>, coord<D, ?f32>, f32, ..ImageOperands(None, ConstOffset, Offset)) -> pair<int, vec<4, T>>")].reads().is(Role::GATHER);
    ImageSparseFetch image_sparse_fetch(image, coordinate; options)
        [texels!("fetched", "(texture<D, T>, coord<D, int>, ..ImageOperands(None, Lod, Sample, ConstOffset)) -> pair<int, vec<4, T>>")].reads();
    ImageSparseRead image_sparse_read(image, coordinate; options)
        [texels!("shape", "(storage_image<D, T, read>, texel_coord<D, int>, ..ImageOperands(None, Sample)) -> pair<int, vec<?4, T>>")].reads();
    ImageSparseTexelsResident image_sparse_resident(code) ["(int) -> bool"];

    ImageQuerySize image_size(image)
        [texels!("single_level", "(image<D, T>) -> size<D, int>"), texels!("shape", "(storage_image<D, T>) -> size<D, int>")].guarded();
    ImageQuerySizeLod image_size_lod(image, level)
        [texels!("mipmapped", "(image<D, T>, int) -> size<D, int>")].guarded();
    ImageQueryLevels image_levels(image) [texels!("mipmapped", "(image<D, T>) -> int")].guarded();
    ImageQuerySamples image_samples(image) [texels!("multisampled", "(image<D, T>) -> int")].guarded();
    ImageQueryLod image_query_lod(image, coordinate)
        [texels!("mipmapped", "(sampled<D, T>, plane<D, ?f32>) -> vec<2, ?f32>")].guarded().derives();
}
