//! spirl's passes: the name of each, what it needs, and what it keeps.

use crate::legalize::hlsl::dead::unless_dead;
use crate::manager::{BuiltInPass, Keeps};
use crate::{cleanup, harden, legalize, link, opt, support};
use spirl_ir::{KindSet, OpKind, Role};

static BRANCHES: KindSet = KindSet::of(&[OpKind::If, OpKind::Loop]);
static ALL_LANES: KindSet = KindSet::of(&[OpKind::All]);
static ARMS: KindSet = KindSet::of(&[OpKind::If, OpKind::Switch]);
static SUMS: KindSet = KindSet::of(&[OpKind::IAdd, OpKind::IMul]);
static CALLS: KindSet = KindSet::of(&[OpKind::FunctionCall]);
static CHAINS: KindSet = KindSet::with_role(Role::ANY_CHAIN);
static DIVISIONS: KindSet = KindSet::of(&[OpKind::UDiv, OpKind::UMod]);
static EXTRACTS: KindSet = KindSet::of(&[OpKind::CompositeExtract]);
static IMAGE_OPS: KindSet = KindSet::with_role(Role::IMAGE);
static LOCALS: KindSet = KindSet::of(&[OpKind::Variable]);
static LOOPS: KindSet = KindSet::of(&[OpKind::Loop]);
static REARRANGEMENTS: KindSet =
    KindSet::of(&[OpKind::CompositeConstruct, OpKind::CompositeInsert, OpKind::VectorShuffle]);
static RIGHT_SHIFTS: KindSet = KindSet::of(&[OpKind::ShiftRightLogical]);
static STEPS: KindSet = KindSet::with_role(Role::STEP);
static STRUCTURED: KindSet = KindSet::of(&[OpKind::If, OpKind::Switch, OpKind::Loop, OpKind::Scope]);

macro_rules! passes {
    ($($name:ident = $sort:ident $arguments:tt $(.$method:ident $given:tt)*;)*) => {
        $(pub(super) static $name: BuiltInPass = BuiltInPass::$sort $arguments $(.$method $given)*;)*

        /// All that are not reducers of a phase.
        pub(super) static ALL: &[&BuiltInPass] = &[$(&$name),*];
    };
}

passes! {
    LOCALIZE_PRIVATE = module("localize-private", cleanup::localize_private::localize_private);
    SPLIT_AGGREGATES = function("split-aggregates", cleanup::split_aggregates::split_aggregates).on(&LOCALS);
    DCE = function("dce", cleanup::dce::dce).weighing_calls().keeps(Keeps::Reduced);
    DEAD_LANES = function("dead-lanes", opt::dead_lanes::dead_lanes).on(&REARRANGEMENTS).keeps(Keeps::Reduced);
    FORWARD_COPIES = function("forward-copies", opt::forward_copies::forward_copies).on(&LOCALS);
    CONSTANT_OFFSETS = function("constant-offsets", support::image_offsets::constant_offsets).on(&IMAGE_OPS).keeps(Keeps::Reduced);
    LEGALIZE_OFFSETS = module("legalize-offsets", legalize::hlsl::offsets::legalize_offsets).on(&IMAGE_OPS);
    REQUIRE_CONSTANT_OFFSETS = module("require-constant-offsets", legalize::hlsl::offsets::require_constant_offsets).on(&IMAGE_OPS);
    LEGALIZE_DESCRIPTORS = module("legalize-descriptors", link::host::aggregates::legalize_descriptors);
    PLACE_INTERLOCKS = module("place-interlocks", legalize::hlsl::interlocks::place_interlocks);
    HOIST = function("hoist", opt::hoist::hoist).on(&BRANCHES).weighing_calls();
    REGROUP = function("regroup", opt::regroup::regroup).on(&SUMS);
    RECIPROCALS = function("reciprocals", opt::reciprocals::reciprocals).on(&DIVISIONS).keeps(Keeps::Reduced);
    BIT_FIELDS = analysed("bit-fields", opt::bit_fields::bit_fields).on(&RIGHT_SHIFTS).keeps(Keeps::Reduced);
    ROTATE_LOOPS = function("rotate-loops", opt::rotate_loops::rotate_loops).on(&LOOPS).keeps(Keeps::Reduced);
    SINK_WORK = function("sink-work", opt::sink_work::sink_work).on(&ARMS).keeps(Keeps::Reduced);
    COUNTDOWNS = function("countdowns", opt::countdowns::countdowns).on(&ALL_LANES).weighing_calls();
    NARROW_LOADS = function("narrow-loads", opt::narrow_loads::narrow_loads).on(&EXTRACTS).keeps(Keeps::Reduced);
    WHOLE_INPUTS = function("whole-inputs", opt::whole_loads::whole_inputs).on(&CHAINS).keeps(Keeps::Reduced);
    WHOLE_PUSH_CONSTANTS = function("whole-push-constants", opt::whole_loads::whole_push_constants).on(&CHAINS).keeps(Keeps::Reduced);
    CALL_COPIES = function("call-copies", opt::call_copies::call_copies).on(&CALLS);
    CONSTANT_PRIVATES = module("constant-privates", opt::constant_privates::constant_privates).on(&CALLS);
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
    STRUCTURIZE = module("structurize", |_| Ok(false));
    LEGALIZE_EXITS = module("legalize-exits", legalize::exits::legalize_exits).on(&STRUCTURED);
    LEGALIZE_INDICES = module("legalize-indices", legalize::indices::legalize_indices);
    PLACE_SAMPLED_IMAGES = module("place-sampled-images", legalize::sampled_images::place_sampled_images);
    SPREAD_NON_UNIFORM = module("spread-non-uniform", legalize::non_uniform::spread_non_uniform);
    SPELL_OUT_COPIES = module("spell-out-copies", legalize::sized_copies::spell_out_copies);
    TRACE_POINTERS = module("trace-pointers", legalize::pointers::trace_pointers);
    LEGALIZE_POINTERS = module("legalize-pointers", legalize::pointers::legalize_pointers);
    PLACE_NON_UNIFORM = module("place-non-uniform", legalize::non_uniform::place_non_uniform);
    INFER_NON_UNIFORM = module("infer-non-uniform", legalize::non_uniform::infer_non_uniform);
    MARK_NON_UNIFORM_INDICES = module("mark-non-uniform-indices", legalize::non_uniform::mark_non_uniform_indices);
    CLAMP_INDICES = analysed("clamp-indices", harden::bounds::clamp_indices);
    GUARD_ACCESSES = analysed("guard-accesses", harden::bounds::guard_accesses);
    DEFINE_ARITHMETIC = module("define-arithmetic", harden::arithmetic::define_arithmetic);
    DEFINE_FLOAT_FUNCTIONS = module("define-float-functions", harden::float_functions::define_float_functions);
    BOUND_LOOPS = function("bound-loops", harden::loops::bound_loops);
    ZERO_LOCALS = module("zero-locals", harden::zero_locals::zero_locals);
    ZERO_WORKGROUP = module("zero-workgroup", harden::zero_workgroup::zero_workgroup);
    FREEZE_SPEC_CONSTANTS = module("freeze-spec-constants", link::specialize::freeze_spec_constants);
    REFUSE_RECURSION = module("refuse-recursion", |module| unless_dead(module, legalize::recursion::refuse_recursion));
    CHECK_MODES = module("check-modes", legalize::validity::check_modes);
    CHECK_INPUT =  analysed("check-input", super::admission::check_input);
    CHECK_VALIDITY = analysed("check-validity", super::admission::check_output);
    CHECK_VARIABLES = module("check-variables", |module| unless_dead(module, legalize::memory_rules::check_variables));
    CHECK_SMALL_FLOATS = module("check-small-floats", |module| unless_dead(module, legalize::small_floats::check_small_floats));
    CHECK_NOTES = module("check-notes", legalize::notes::check_notes);
    MOVE_BETWEEN_APIS = module("move-between-apis", |module| unless_dead(module, legalize::graphics_apis::move_between_apis));
    MERGE_BUILT_INS = module("merge-built-ins", legalize::built_ins::merge_built_ins);
    GIVE_STRIDES = module("give-strides", legalize::strides::give_strides).on(&STEPS);
    FORGET_LACKING = module("forget-lacking", cleanup::trim_capabilities::forget_lacking).keeps(Keeps::Code);
    CHECK_MEMORY = module("check-memory", |module| unless_dead(module, legalize::memory_rules::check_memory));
    CHECK_LIMITS = module("check-limits", legalize::limits::check_limits);
    SPLIT_VECTORS = module("split-vectors", legalize::wide_vectors::split_vectors);
    TYPE_POINTERS = module("type-pointers", legalize::untyped::type_pointers);
    LOWER_TO_SHADER = module("lower-to-shader", legalize::to_shader::lower_to_shader);
    LOWER_TO_KERNEL = module("lower-to-kernel", legalize::kernel::lower_to_kernel);
    EMULATE_BIT_WIDTHS = module("emulate-bit-widths", legalize::bit_widths::emulate_bit_widths);
    EMULATE = module("emulate", legalize::emulate::emulate);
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
