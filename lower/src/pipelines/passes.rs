//! spirl's passes: the name of each, what it needs, and what it keeps.

use crate::manager::{BuiltIn, Keeps};
use crate::{cleanup, harden, legalize, link, opt};
use spirl_ir::{KindSet, OpKind, Role};

static BRANCHES: KindSet = KindSet::of(&[OpKind::If, OpKind::Loop]);
static CALLS: KindSet = KindSet::of(&[OpKind::FunctionCall]);
static CHAINS: KindSet = KindSet::with_role(Role::ANY_CHAIN);
static IMAGE_OPS: KindSet = KindSet::with_role(Role::IMAGE);
static LOCALS: KindSet = KindSet::of(&[OpKind::Variable]);
static LOOPS: KindSet = KindSet::of(&[OpKind::Loop]);
static REARRANGEMENTS: KindSet = KindSet::of(&[OpKind::CompositeConstruct, OpKind::CompositeInsert, OpKind::VectorShuffle]);
static STRUCTURED: KindSet = KindSet::of(&[OpKind::If, OpKind::Switch, OpKind::Loop, OpKind::Scope]);

macro_rules! passes {
    ($($name:ident = $sort:ident $arguments:tt $(.$method:ident $given:tt)*;)*) => {
        $(pub(super) static $name: BuiltIn = BuiltIn::$sort $arguments $(.$method $given)*;)*

        /// All that are not reducers of a phase.
        pub(super) static ALL: &[&BuiltIn] = &[$(&$name),*];
    };
}

passes! {
    LOCALIZE_PRIVATE = module("localize-private", cleanup::localize_private::localize_private);
    SPLIT_AGGREGATES = function("split-aggregates", cleanup::split_aggregates::split_aggregates).on(&LOCALS);
    DCE = function("dce", cleanup::dce::dce).weighing_calls().keeps(Keeps::Reduced);
    DEAD_LANES = function("dead-lanes", opt::dead_lanes::dead_lanes).on(&REARRANGEMENTS).keeps(Keeps::Reduced);
    FORWARD_COPIES = function("forward-copies", opt::forward_copies::forward_copies).on(&LOCALS);
    CONSTANT_OFFSETS = function("constant-offsets", opt::image_offsets::constant_offsets).on(&IMAGE_OPS).keeps(Keeps::Reduced);
    LEGALIZE_OFFSETS = module("legalize-offsets", super::legalize_offsets).on(&IMAGE_OPS);
    HOIST = function("hoist", opt::hoist::hoist).on(&BRANCHES).weighing_calls();
    PROPAGATE_CONSTANTS = function("propagate-constants", opt::propagate_constants::propagate_constants).on(&LOOPS);
    SPEC_CONSTANT_OPS = analysed("spec-constant-ops", opt::spec_constant_ops::spec_constant_ops).keeps(Keeps::Reduced);
    SIMPLIFY_CALLS = analysed("simplify-calls", opt::simplify_calls::simplify_calls).on(&CALLS);
    MERGE_FUNCTIONS = analysed("merge-functions", opt::merge_functions::merge_functions).on(&CALLS);
    MERGE_STRUCTS = module("merge-structs", opt::merge_structs::merge_structs);
    TRIM_CAPABILITIES = module("trim-capabilities", cleanup::trim_capabilities::trim_capabilities).keeps(Keeps::Code);
    DEAD_GLOBALS = module("dead-globals", cleanup::dead_globals::dead_globals).keeps(Keeps::Code);
    DEAD_BINDINGS = module("dead-bindings", cleanup::dead_globals::dead_bindings).keeps(Keeps::Code);
    DEAD_INPUTS = module("dead-inputs", cleanup::dead_globals::dead_inputs).keeps(Keeps::Code);
    DEAD_SPEC_CONSTANTS = module("dead-spec-constants", cleanup::dead_globals::dead_spec_constants).keeps(Keeps::Code);
    STRIP_DEBUG = module("strip-debug", cleanup::strip_debug::strip_debug);
    STRICT_FLOAT = function("strict-float", opt::strict_float::strict_float);
    LOWER_OPS = module("lower-ops", legalize::custom_ops::lower_ops);
    // The manager gives structured form to every pass here, so this one has nothing left to do.
    STRUCTURIZE = function("structurize", |_| false);
    LEGALIZE_EXITS = function("legalize-exits", legalize::exits::legalize_exits).on(&STRUCTURED);
    LEGALIZE_INDICES = function("legalize-indices", legalize::indices::legalize_indices).on(&CHAINS);
    PLACE_SAMPLED_IMAGES = function("place-sampled-images", legalize::sampled_images::place_sampled_images).on(&STRUCTURED);
    SPREAD_NON_UNIFORM = function("spread-non-uniform", legalize::non_uniform::spread_non_uniform);
    LEGALIZE_POINTERS = module("legalize-pointers", legalize::pointers::legalize_pointers);
    PLACE_NON_UNIFORM = module("place-non-uniform", legalize::non_uniform::place_non_uniform);
    INFER_NON_UNIFORM = module("infer-non-uniform", legalize::non_uniform::infer_non_uniform);
    MARK_NON_UNIFORM_INDICES = module("mark-non-uniform-indices", legalize::non_uniform::mark_non_uniform_indices);
    CLAMP_INDICES = function("clamp-indices", harden::bounds::clamp_indices).weighing_calls();
    GUARD_ACCESSES = function("guard-accesses", harden::bounds::guard_accesses).weighing_calls();
    DEFINE_ARITHMETIC = function("define-arithmetic", harden::arithmetic::define_arithmetic);
    DEFINE_FLOAT_FUNCTIONS = function("define-float-functions", harden::float_functions::define_float_functions);
    BOUND_LOOPS = function("bound-loops", harden::loops::bound_loops);
    ZERO_LOCALS = module("zero-locals", harden::zero_locals::zero_locals);
    ZERO_WORKGROUP = module("zero-workgroup", harden::zero_workgroup::zero_workgroup);
    FREEZE_SPEC_CONSTANTS = module("freeze-spec-constants", link::specialize::freeze_spec_constants);
    REFUSE_RECURSION = module("refuse-recursion", legalize::recursion::refuse_recursion);
    CHECK_MODES = module("check-modes", legalize::modes::check_modes);
    CHECK_MEMORY = analysed("check-memory", legalize::memory_rules::check_memory);
    CHECK_LIMITS = module("check-limits", legalize::limits::check_limits);
    SPLIT_VECTORS = module("split-vectors", legalize::wide_vectors::split_vectors);
    LOWER_TO_KERNEL = module("lower-to-kernel", legalize::kernel::lower_to_kernel);
    EMULATE_BIT_WIDTHS = module("emulate-bit-widths", legalize::bit_widths::emulate_bit_widths);
    LEGALIZE_BUFFERS = module("legalize-buffers", legalize::version::buffers::legalize_buffers);
    CHOOSE_MEMORY_MODEL = module("choose-memory-model", legalize::memory_model::choose_memory_model);
    LEGALIZE_ORDERING = module("legalize-ordering", legalize::ordering::legalize_ordering);
    LEGALIZE_ADDRESSES = module("legalize-addresses", legalize::addresses::legalize_addresses);
    STRIP_LAYOUTS = module("strip-layouts", legalize::version::layouts::strip_layouts);
    LEGALIZE_VERSION = module("legalize-version", legalize::version::ops::legalize_version);
    LEGALIZE_DECLARATIONS = module("legalize-declarations", legalize::version::declarations::legalize_declarations);
    FOLLOW_DRIVER_RULES = module("follow-driver-rules", legalize::drivers::rules::follow_driver_rules);
    REQUEST_GUARANTEES = module("request-guarantees", legalize::guarantees::request_guarantees);
    APPLY_WORKAROUNDS = module("apply-workarounds", legalize::drivers::workarounds::apply_workarounds);
}
