//! The pipelines: which passes run at each level, in which order, and why.

mod admission;
mod passes;

use crate::harden::loops::bound_loops_to;
use crate::legalize::to_shader::lower_to_shader;
use crate::manager::{BuiltInPass, Pass, Pipeline, Reducers};
use crate::{Bounds, Hardening, Specialization};
use passes::*;
use spirl_ir::{Error, ErrorKind, Module, TypeKind};

/// How much to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// `-O0`: only what the target demands.
    #[default]
    None,
    /// `-O`: for fast code.
    Speed,
    /// `-Os`: for small code, which keeps shared functions.
    Size,
}

impl Level {
    /// The reducers that inline and that unroll, at a level that optimises.
    fn growth(self) -> Option<(Reducers, Reducers)> {
        match self {
            Self::None => None,
            Self::Speed => Some((Reducers::INLINE, Reducers::UNROLL)),
            Self::Size => Some((Reducers::INLINE_FOR_SIZE, Reducers::UNROLL_FOR_SIZE)),
        }
    }
}

impl Pass {
    /// One of spirl's passes, or a phase of several, such as `fold+cse`.
    pub fn named(name: &str) -> Result<Self, Error> {
        let own = ALL.iter().find(|pass| pass.name == name).map(|pass| Self::of(pass));
        own.or_else(|| Reducers::named(name).map(Self::phase)).ok_or_else(|| {
            let known: Vec<_> = Pipeline::pass_names().collect();
            let error = Error::new(ErrorKind::Misuse, format!("there is no pass `{name}`"));
            match name.contains('+') {
                true => error.with_note(format!("`+` joins only {}", Reducers::NAMES.join(", "))),
                false => {
                    error.with_note(format!("the passes are {}", known.join(", "))).suggesting(name, known)
                }
            }
        })
    }
}

impl Pipeline {
    /// The passes of a list such as `"inline, fold, dce"`.
    pub fn parse(names: &str) -> Result<Self, Error> {
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(Self::of(names.map(Pass::named).collect::<Result<Vec<_>, _>>()?))
    }

    /// The names of spirl's own passes.
    pub fn pass_names() -> impl Iterator<Item = &'static str> {
        Reducers::NAMES.into_iter().chain(ALL.iter().map(|pass| pass.name))
    }

    /// The passes of a level: those that optimise, then [`Self::legalize`].
    pub fn for_level(level: Level) -> Self {
        Self::optimize(level).then(Self::legalize())
    }

    /// The passes of a level that optimise. Their result is not yet fit to emit.
    pub fn optimize(level: Level) -> Self {
        let Some((inline, unroll)) = level.growth() else { return Self::new() };
        let (all, again) = (
            Reducers::SHRINKING,
            Pass::phase(Reducers::SHRINKING.and(unroll).and(Reducers::WHERE_WORK_IS_LEFT)),
        );
        let first = Pass::phase(all.and(inline));
        let pass = |pass| Some(Pass::of(pass));
        let for_size = |pass: Option<Pass>| pass.filter(|_| level == Level::Size);
        let (first, again) = (Some(first), Some(again));
        let inlining = Some(Pass::phase(all.and(inline).and(Reducers::WHERE_WORK_IS_LEFT)));
        let passes = [
            // What a kernel becomes for Vulkan is optimised as any shader is.
            pass(&LOWER_TO_SHADER),
            pass(&TYPE_POINTERS),
            // Copies between equal structs then fold away.
            pass(&MERGE_STRUCTS),
            first,
            // What follows judges code by its size and its uses.
            pass(&DCE),
            // Only after inlining is a variable used by one function, and a call known to stay.
            pass(&LOCALIZE_PRIVATE),
            pass(&CONSTANT_PRIVATES),
            pass(&CALL_COPIES),
            pass(&SIMPLIFY_CALLS),
            // A user's op has been merged, folded or dropped whole by now, and what it becomes is optimised too.
            pass(&LOWER_OPS),
            pass(&LEGALIZE_POINTERS),
            pass(&SPLIT_AGGREGATES),
            pass(&PROPAGATE_CONSTANTS),
            // What is regrouped can leave its loop, and then a loop's bound is seen to be fixed.
            pass(&REGROUP),
            pass(&HOIST),
            pass(&COUNTDOWNS),
            pass(&DEAD_LANES),
            // A loop can be counted only once its counter is a value.
            again.clone(),
            // Calls now take values, and callees have their true sizes.
            for_size(inlining),
            // Indices that have become constants free more locals, and those may have held other indices.
            pass(&SPLIT_AGGREGATES),
            again.clone(),
            // Locals that are left may be mere copies.
            pass(&SPLIT_AGGREGATES),
            pass(&FORWARD_COPIES),
            again,
            pass(&CONSTANT_OFFSETS),
            pass(&SPEC_CONSTANT_OPS),
            pass(&BIT_FIELDS),
            pass(&WHOLE_INPUTS),
            for_size(pass(&WHOLE_PUSH_CONSTANTS)),
            pass(&DCE),
            // These two count uses, of which none is dead now.
            pass(&NARROW_LOADS),
            pass(&SINK_WORK),
            // No other pass need understand what these two make of a division and a loop.
            pass(&RECIPROCALS).filter(|_| level == Level::Speed),
            for_size(pass(&ROTATE_LOOPS)),
            for_size(pass(&DCE)),
            // Functions are equal, and capabilities unused, only once all else is gone.
            pass(&MERGE_FUNCTIONS),
            pass(&DEAD_GLOBALS),
            pass(&TRIM_CAPABILITIES),
        ];
        // The passes that legalise mostly follow.
        let mut all = Vec::with_capacity(3 * passes.len());
        passes.into_iter().flatten().for_each(|pass| all.push(pass));
        Self::of(all)
    }

    /// The pass that sets specialisation constants, unless there are none to set.
    #[doc(hidden)]
    pub fn specialize(constants: &Specialization) -> Self {
        let constants = (*constants != Specialization::new()).then(|| constants.clone());
        Self::of(constants.map(|constants| {
            Pass::module("specialize", move |module| {
                // A kernel gets its workgroup size and local arrays as constants only by becoming a shader.
                // One whose own arrays have open lengths can't be laid out before those are set.
                let is_lowered =
                    module.is_kernel() && !has_specialized_length(module) && lower_to_shader(module)?;
                Ok(constants.apply(module)? | is_lowered)
            })
        }))
    }

    /// The passes for a module that has been through [`Self::optimize`], and has since had its constants set.
    #[doc(hidden)]
    pub fn use_constants(level: Level) -> Self {
        let Some((_, unroll)) = level.growth() else { return Self::new() };
        let phase = Pass::phase(Reducers::SHRINKING.and(unroll).and(Reducers::WHERE_WORK_IS_LEFT));
        // An array may now have a length, and its indices be constants once a loop is unrolled.
        let freeing = [phase.clone(), Pass::of(&SPLIT_AGGREGATES), phase];
        let rest = [&CONSTANT_OFFSETS, &DCE, &DEAD_GLOBALS, &TRIM_CAPABILITIES];
        Self::of(freeing.into_iter().chain(rest.map(Pass::of)))
    }

    /// The passes that make a module fit to emit.
    pub fn legalize() -> Self {
        static PASSES: &[&BuiltInPass] = &[
            // All others know only the table's ops, structured form, and pointers that lead straight to a variable.
            &LOWER_OPS,
            &STRUCTURIZE,
            &LOWER_TO_SHADER,
            &TYPE_POINTERS,
            &REQUIRE_CONSTANT_OFFSETS,
            &LEGALIZE_DESCRIPTORS,
            &PLACE_INTERLOCKS,
            &SPELL_OUT_COPIES,
            &LEGALIZE_POINTERS,
            &PLACE_NON_UNIFORM,
            // Refusals come before rewrites, so that they name what the user wrote.
            &REFUSE_RECURSION,
            &CHECK_VARIABLES,
            &CHECK_MEMORY,
            &CHECK_SMALL_FLOATS,
            &CHECK_NOTES,
            &CHECK_LIMITS,
            // Renaming a built-in may make a second of its kind.
            &MOVE_BETWEEN_APIS,
            &MERGE_BUILT_INS,
            // These change types, or the model, and make ops that the later ones must see.
            &GIVE_STRIDES,
            &SPLIT_VECTORS,
            &LOWER_TO_KERNEL,
            &EMULATE_BIT_WIDTHS,
            &EMULATE,
            &LEGALIZE_BUFFERS,
            // The memory model decides which orders and operands an access may have.
            &CHOOSE_MEMORY_MODEL,
            &LEGALIZE_ORDERING,
            &LEGALIZE_ADDRESSES,
            // Forking types makes logical copies, which an old version lacks.
            &STRIP_LAYOUTS,
            &LEGALIZE_VERSION,
            &LEGALIZE_DECLARATIONS,
            // Where a mode keeps NaNs, their bits need no test.
            &REQUEST_GUARANTEES,
            &FOLLOW_DRIVER_RULES,
            // No later pass makes a far exit or a block, or copies a handle without its mark.
            &LEGALIZE_EXITS,
            &LEGALIZE_INDICES,
            &PLACE_SAMPLED_IMAGES,
            &SPREAD_NON_UNIFORM,
            // Last, since any pass may make an undef or an `unreachable`, or be the last to need a capability.
            &APPLY_WORKAROUNDS,
            &FORGET_LACKING,
            &CHECK_VALIDITY,
        ];
        Self::of(PASSES.iter().map(|pass| Pass::of(pass)))
    }

    /// The pass that refuses at any level what `-O0` refuses as invalid. It belongs before those that optimise.
    #[doc(hidden)]
    pub fn admit(level: Level, host: Self) -> Self {
        match level {
            Level::None => Self::new(),
            _ if host.passes().is_empty() => Self::of([Pass::of(&CHECK_INPUT)]),
            _ => Self::of([Pass::module(CHECK_INPUT.name, move |module| {
                admission::check_with(module, &mut Default::default(), &host)
            })]),
        }
    }

    /// The passes that harden a module. They belong before those that optimise.
    pub fn harden(hardening: Hardening) -> Self {
        if hardening == Hardening::new() {
            return Self::new();
        }
        let checks_bounds = hardening.bounds != Bounds::Unchecked;
        // Checks must see every op, and each pointer's whole way from its variable.
        let checks = Self::of_chosen(&[
            (true, &LOWER_OPS),
            (true, &LOWER_TO_SHADER),
            (true, &TYPE_POINTERS),
            (true, &CHECK_VARIABLES),
            (true, &SPELL_OUT_COPIES),
            (true, if checks_bounds { &TRACE_POINTERS } else { &LEGALIZE_POINTERS }),
            (true, &SPREAD_NON_UNIFORM),
            // An undef may pass a check as one number and then be used as another, and the optimiser makes one of
            // each local that is read before it is written.
            (hardening.zero_locals || checks_bounds || hardening.arithmetic, &ZERO_LOCALS),
            (hardening.arithmetic, &DEFINE_ARITHMETIC),
            (hardening.float_functions, &DEFINE_FLOAT_FUNCTIONS),
            (hardening.bounds == Bounds::Clamp, &CLAMP_INDICES),
            (hardening.bounds == Bounds::Skip, &GUARD_ACCESSES),
        ]);
        let limit = |iterations| Pass::function("bound-loops", move |cx| bound_loops_to(cx, iterations));
        let checks = hardening.loop_limit.map(limit).into_iter().fold(checks, Self::push);
        // Last, since its own loops and indices need no checks.
        checks.then(Self::of_chosen(&[(hardening.zero_workgroup, &ZERO_WORKGROUP)]))
    }

    /// The passes that take debug information and fast-math permissions away, before anything can use them.
    #[doc(hidden)]
    pub fn strip(debug: bool, fast_math: bool) -> Self {
        Self::of_chosen(&[(debug, &STRIP_DEBUG), (fast_math, &STRICT_FLOAT)])
    }

    /// The passes that place `NonUniform` on request. They belong after all that could make a descriptor's index.
    #[doc(hidden)]
    pub fn mark_non_uniform(infers: bool, marks_indices: bool) -> Self {
        Self::of_chosen(&[
            (infers, &INFER_NON_UNIFORM),
            (infers, &SPREAD_NON_UNIFORM),
            (marks_indices, &MARK_NON_UNIFORM_INDICES),
        ])
    }

    fn of_chosen(passes: &[(bool, &'static BuiltInPass)]) -> Self {
        Self::of(passes.iter().filter(|(is_chosen, _)| *is_chosen).map(|(_, pass)| Pass::of(pass)))
    }
}

fn has_specialized_length(module: &Module) -> bool {
    let cx = &module.cx;
    cx.types()
        .any(|ty| matches!(*cx.type_kind(ty), TypeKind::Array { length, .. } if cx.as_bits(length).is_none()))
}
