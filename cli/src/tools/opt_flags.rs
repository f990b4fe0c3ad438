//! What each flag of spirv-opt that takes no value does here.

use spirl::Host;

#[derive(Clone, Copy)]
pub enum Meaning {
    /// It is always done, tunes a check that is not made, or is an optimisation that spirl leaves to drivers.
    Nothing,
    /// These passes do its work.
    Passes(&'static str),
    Host(fn(Host) -> Host),
    /// spirl can't do it, and the host would notice. This is what to do instead.
    Lacking(&'static str),
}

use Meaning::{Lacking, Nothing, Passes};

/// The flags without their dashes, a space between those of one meaning.
const FLAGS: &[(&str, Meaning)] = &[
    ("ccp", Passes("fold+simplify-control, propagate-constants")),
    ("cfg-cleanup eliminate-dead-branches if-conversion merge-blocks", Passes("simplify-control")),
    (
        "combine-access-chains eliminate-insert-extract simplify-instructions strength-reduction",
        Passes("fold"),
    ),
    ("convert-local-access-chains ssa-rewrite eliminate-local-multi-store", Passes("promote-locals")),
    ("eliminate-local-single-block eliminate-local-single-store", Passes("promote-locals")),
    ("copy-propagate-arrays", Passes("forward-copies")),
    ("eliminate-dead-const eliminate-dead-functions", Passes("dead-globals")),
    ("eliminate-dead-inserts vector-dce", Passes("dead-lanes")),
    ("fix-func-call-param fix-storage-class", Passes("legalize-pointers")),
    ("fold-spec-const-op-composite", Passes("spec-constant-ops")),
    ("freeze-spec-const", Passes("freeze-spec-constants")),
    ("inline-entry-points-exhaustive inline-entry-points-opaque", Passes("inline")),
    ("local-redundancy-elimination redundancy-elimination", Passes("cse")),
    ("loop-invariant-code-motion", Passes("hoist")),
    ("loop-unroll", Passes("unroll")),
    ("private-to-local", Passes("localize-private")),
    ("remove-unused-interface-variables", Passes("dead-inputs")),
    ("scalar-replacement", Passes("split-aggregates")),
    ("strip-debug", Passes("strip-debug")),
    ("trim-capabilities", Passes("trim-capabilities")),
    ("convert-relaxed-to-half", Meaning::Host(Host::relaxed_to_half)),
    (
        "descriptor-scalar-replacement descriptor-array-scalar-replacement",
        Meaning::Host(Host::split_descriptors),
    ),
    ("descriptor-composite-scalar-replacement", Meaning::Host(Host::split_descriptor_structs)),
    ("legalize-multidim-array", Meaning::Host(Host::flatten_descriptor_arrays)),
    ("relax-float-ops", Meaning::Host(Host::relax_floats)),
    ("resolve-binding-conflicts", Meaning::Host(Host::resolve_bindings)),
    ("split-combined-image-sampler", Meaning::Host(Host::split_samplers)),
    ("strip-nonsemantic strip-reflect", Meaning::Host(Host::strip_non_semantic)),
    ("upgrade-memory-model", Meaning::Host(Host::upgrade_memory_model)),
    // Reading and emitting do these.
    ("compact-ids flatten-decorations unify-const remove-duplicates merge-return wrap-opkill", Nothing),
    ("spread-volatile-semantics interpolate-fixup inv-interlock-placement replace-invalid-opcode", Nothing),
    ("fix-opextinst-opcodes", Nothing),
    // These are for the validator.
    ("before-hlsl-legalization relax-block-layout relax-logical-pointer relax-struct-store", Nothing),
    (
        "scalar-block-layout workgroup-scalar-block-layout skip-block-layout skip-validation max-id-bound",
        Nothing,
    ),
    ("uniform-buffer-standard-layout", Nothing),
    // These change neither results nor what the host sees.
    (
        "loop-fission loop-fusion loop-peeling loop-peeling-threshold loop-unroll-partial loop-unswitch",
        Nothing,
    ),
    (
        "canonicalize-ids code-sink eliminate-dead-input-components eliminate-dead-members reduce-load-size",
        Nothing,
    ),
    // Splitting an array does it, where it is needed.
    ("replace-desc-array-access-using-var-index", Nothing),
    ("amd-ext-to-khr", Lacking("write the shader with the KHR subgroup operations")),
    ("convert-to-sampled-image", Lacking("declare a combined image sampler in the source")),
    ("convert-to-untyped", Lacking("keep the typed pointers, which every device takes")),
    ("struct-packing", Lacking("choose the layout in the front end")),
];

pub fn meaning(name: &str) -> Option<Meaning> {
    FLAGS.iter().find(|(names, _)| names.split(' ').any(|own| own == name)).map(|&(_, meaning)| meaning)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    FLAGS.iter().flat_map(|(names, _)| names.split(' '))
}

/// Whether an argument is one of these flags.
pub fn is_flag(argument: &str) -> bool {
    argument.strip_prefix("--").and_then(|flag| meaning(flag.split('=').next()?)).is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_passes_exist() {
        for (flags, meaning) in super::FLAGS {
            if let super::Passes(passes) = meaning {
                assert!(spirl::pass::Pipeline::parse(passes).is_ok(), "{flags}");
            }
        }
    }
}
