//! Gives the scopes and memory semantics of a shader the forms that its environment takes.
//!
//! ```text
//! atomic_iadd %p, QueueFamily, SequentiallyConsistent, 1   =>   atomic_iadd %p, Device, AcquireRelease|UniformMemory, 1
//! ```
//!
//! Vulkan refuses many words that SPIR-V gives a meaning, and that older compilers wrote. Each becomes
//! one that orders at least as much. A scope that has no such stand-in is an error. What is valid stays.

use crate::Changed;
use crate::support::{expand_where, is_cooperative_matrix, unsupported};
use smallvec::SmallVec;
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::{Capability, MemoryModel, MemorySemantics, Scope, StorageClass};
use spirl_ir::{
    Api, Contents, Context, Error, ErrorKind, Function, KindSet, Module, OpData, OpKind, Role, Type,
};

const SCOPED_ROLES: Role = Role::ATOMIC.or(Role::BARRIER).or(Role::GROUP);
const SCOPED: KindSet = KindSet::with_role(SCOPED_ROLES);

struct Rules {
    is_vulkan: bool,
    has_vulkan_model: bool,
    has_subgroup_memory: bool,
    allows_specialized: bool,
}

pub fn legalize_ordering(module: &mut Module) -> Result<Changed, Error> {
    if !module.may_have(&SCOPED) {
        return Ok(false);
    } else if module.is_kernel() {
        return super::kernel::order_as_in_1_2(module);
    }
    let rules = Rules::new(module);
    let must_change = |cx: &Context, func: &Function, op: &OpData| {
        op.kind.is(SCOPED_ROLES)
            && !rules.changes(cx, func, op).is_ok_and(|it| it.is_some_and(|words| words.is_empty()))
    };
    expand_where(module, &SCOPED, must_change, |s, op| match s.look(|func, cx| rules.changes(cx, func, op)) {
        Ok(Some(words)) => {
            let mut operands = op.operands.clone();
            words.into_iter().for_each(|(index, word)| operands[index] = s.int(Type::U32, word.into()));
            s.set_operands(&operands);
            Ok(None)
        }
        Ok(None) => Ok(s.erase()),
        Err(fault) => {
            Err(fault.help().into_iter().fold(s.error(fault.kind(), fault.message()), Error::with_help))
        }
    })
}

/// The operands that get another word. `None` if the op has nothing left to do.
type Changes = Option<SmallVec<[(usize, u32); 4]>>;

impl Rules {
    fn new(module: &Module) -> Self {
        let has = |any: [Capability; 2]| {
            module.capabilities().iter().any(|it| any.iter().any(|&one| it.implies(one)))
        };
        Self {
            is_vulkan: module.env.api() == Api::Vulkan,
            has_vulkan_model: module.memory_model() == MemoryModel::Vulkan,
            has_subgroup_memory: module.env.api_version() >= (1, 1)
                || has([Capability::SubgroupBallotKHR, Capability::SubgroupVoteKHR]),
            allows_specialized: has([Capability::CooperativeMatrixKHR, Capability::CooperativeMatrixNV])
                || module.cx.may_hold(Contents::GENERIC)
                    && module.cx.types().any(|ty| is_cooperative_matrix(&module.cx, ty)),
        }
    }

    /// An error has no place yet.
    fn changes(&self, cx: &Context, func: &Function, op: &OpData) -> Result<Changes, Error> {
        let (operands, mut changes) = (&op.operands, SmallVec::new());
        let Some(instruction) = op.kind.instruction() else { return Ok(Some(changes)) };
        let storage = op
            .pointer()
            .filter(|_| op.kind.is(Role::ATOMIC))
            .map(|it| cx.storage_class(func.type_of(cx, it)));
        let own = storage.map_or(Ok(MemorySemantics::None), class_of)?;
        check_cluster(cx, op)?;
        let (mut is_alone, mut semantics) = (false, SmallVec::<[_; 2]>::new());
        for (index, operand) in instruction.operands.iter().take(operands.len()).enumerate() {
            match (operand.kind, cx.as_u32(operands[index])) {
                (OperandKind::IdScope | OperandKind::IdMemorySemantics, None) if !self.allows_specialized => {
                    return Err(invalid("a shader's scopes and semantics must be plain constants"));
                }
                (OperandKind::IdScope, Some(scope)) if operand.name == "Memory" => {
                    is_alone = Scope(scope) == Scope::Invocation;
                    changes
                        .extend(Some((index, self.memory_scope(Scope(scope))?.0)).filter(|it| it.1 != scope));
                }
                (OperandKind::IdScope, Some(scope)) => self.check_execution(op.kind, Scope(scope))?,
                (OperandKind::IdMemorySemantics, Some(word)) if self.is_vulkan => {
                    semantics.push((index, MemorySemantics(word)));
                }
                _ => {}
            }
        }
        // An exchange that succeeds must order all that one which fails does, so the latter comes first.
        let mut ordered = MemorySemantics::None;
        for (position, &(index, word)) in semantics.iter().enumerate().rev() {
            if !self.has_vulkan_model
                && word.intersects(MemorySemantics::OutputMemory | MemorySemantics::Volatile)
            {
                return Err(invalid("OutputMemory and Volatile need the Vulkan memory model"));
            }
            let kind = if position == 0 { op.kind } else { OpKind::AtomicLoad };
            ordered = self.semantics(word | ordered, kind, own, is_alone);
            if op.kind == OpKind::MemoryBarrier && !ordered.intersects(classes()) {
                return Ok(None);
            }
            changes.extend((ordered != word).then_some((index, ordered.0)));
        }
        Ok(Some(changes))
    }

    fn memory_scope(&self, scope: Scope) -> Result<Scope, Error> {
        match scope {
            _ if scope.enumerant().is_none() => Err(invalid(&format!("{scope} is not a scope"))),
            Scope::CrossDevice if self.is_vulkan => Err(unsupported("Vulkan has no CrossDevice scope")),
            Scope::QueueFamily if !self.has_vulkan_model => Ok(Scope::Device),
            Scope::Subgroup if self.is_vulkan && !self.has_subgroup_memory => Ok(Scope::Device),
            _ => Ok(scope),
        }
    }

    fn check_execution(&self, kind: OpKind, scope: Scope) -> Result<(), Error> {
        let (is_allowed, allowed) = match (kind == OpKind::ControlBarrier, self.is_vulkan) {
            (true, false) => (scope.enumerant().is_some(), "a scope"),
            (false, true) => (scope == Scope::Subgroup, "Subgroup under Vulkan"),
            _ => (matches!(scope, Scope::Subgroup | Scope::Workgroup), "Subgroup or Workgroup"),
        };
        match is_allowed {
            true => Ok(()),
            false => Err(invalid(&format!("the scope of execution must be {allowed}, not {scope}"))),
        }
    }

    /// The word for an op of this kind. `own` is the class of an atomic's memory.
    fn semantics(
        &self,
        word: MemorySemantics,
        kind: OpKind,
        own: MemorySemantics,
        is_alone: bool,
    ) -> MemorySemantics {
        let both = MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
        let orders = MemorySemantics::Acquire | MemorySemantics::Release | both;
        // A barrier that names memory and no order can only mean to order it both ways.
        let is_implied =
            matches!(kind, OpKind::ControlBarrier | OpKind::MemoryBarrier) && !word.intersects(orders);
        let acquires =
            is_implied || word.intersects(MemorySemantics::Acquire | both) && kind != OpKind::AtomicStore;
        let releases =
            is_implied || word.intersects(MemorySemantics::Release | both) && kind != OpKind::AtomicLoad;
        let memory = if word.intersects(classes()) { word & classes() } else { own };
        let (order, moves) = match (acquires, releases) {
            (true, true) => (
                MemorySemantics::AcquireRelease,
                MemorySemantics::MakeAvailable | MemorySemantics::MakeVisible,
            ),
            (true, false) => (MemorySemantics::Acquire, MemorySemantics::MakeVisible),
            (false, true) => (MemorySemantics::Release, MemorySemantics::MakeAvailable),
            (false, false) => (MemorySemantics::None, MemorySemantics::None),
        };
        let rest =
            word.without(orders | classes() | MemorySemantics::MakeAvailable | MemorySemantics::MakeVisible);
        if order.is_empty() || memory.is_empty() || is_alone {
            return rest;
        }
        // GLSL's model moves the data unasked.
        rest | order | memory | if self.has_vulkan_model { word & moves } else { MemorySemantics::None }
    }
}

/// The memory that Vulkan can order.
fn classes() -> MemorySemantics {
    MemorySemantics::UniformMemory
        | MemorySemantics::WorkgroupMemory
        | MemorySemantics::ImageMemory
        | MemorySemantics::OutputMemory
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

/// The semantics that name the memory of an atomic.
fn class_of(storage: Option<StorageClass>) -> Result<MemorySemantics, Error> {
    match storage {
        Some(
            own @ (StorageClass::Function
            | StorageClass::Private
            | StorageClass::Input
            | StorageClass::Output
            | StorageClass::PushConstant),
        ) => Err(invalid(&format!("a shader has no atomics on {own} memory"))
            .with_help("no other invocation can write it, so load and store it")),
        Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => {
            Ok(MemorySemantics::WorkgroupMemory)
        }
        Some(StorageClass::Image) => Ok(MemorySemantics::ImageMemory),
        _ => Ok(MemorySemantics::UniformMemory),
    }
}

fn check_cluster(cx: &Context, op: &OpData) -> Result<(), Error> {
    let cluster = op.operands.get(3).filter(|_| op.kind == OpKind::GroupNonUniformRotateKHR);
    match cluster.and_then(|&size| cx.as_bits(size)) {
        Some(size) if !size.is_power_of_two() => {
            Err(invalid(&format!("the size of a cluster must be a power of two, not {size}")))
        }
        _ => Ok(()),
    }
}
