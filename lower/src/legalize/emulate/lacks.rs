//! What a module uses that its target lacks, and that can be emulated.

use super::compound::signs_of_dot;
use super::helpers::Helpers;
use crate::support::{error_at_use, functions};
use rustc_hash::FxHashSet;
use spirl_ir::spv::{Capability, ExecutionMode, FPEncoding, StorageClass};
use spirl_ir::{
    Api, Contents, Context, Error, ErrorKind, Function, GlobalKind, Module, OpData, OpKind, Role, Target,
    Type, TypeKind, Value,
};

pub(super) struct Lacks {
    target: Target,
    /// The scalars that the module has and the target can't compute with, each with the capability for that.
    scalars: Vec<(Type, Capability)>,
    /// The buffers that must become words.
    pub buffers: Vec<Value>,
    /// The other variables that must have other scalars.
    pub twinned: Vec<Value>,
    /// Whether inputs and outputs of 16 bits are among them.
    widens_interface: bool,
    pub helpers: Helpers,
    /// Whether halves must round to even and keep their denormals, which the packing ops don't promise.
    pub has_exact_halves: bool,
}

impl Lacks {
    /// `None` if all that is lacking, if anything, is beyond emulation.
    #[inline]
    pub fn of(module: &Module) -> Option<Self> {
        let target = module.target().filter(|it| it.capabilities.is_some() && it.env.api() == Api::Vulkan)?;
        Self::for_target(module, target)
    }

    fn for_target(module: &Module, target: &Target) -> Option<Self> {
        let cx = &module.cx;
        let scalars =
            cx.types().filter_map(|ty| Some((ty, to_compute(cx, ty).filter(|&it| !target.allows(it))?)));
        let modes =
            || functions(module).flat_map(|func| func.modes()).filter(|mode| mode.literals[..] == [16]);
        let has_exact_halves = modes()
            .any(|mode| matches!(mode.kind, ExecutionMode::RoundingModeRTE | ExecutionMode::DenormPreserve));
        let mut this = Self {
            target: target.clone(),
            scalars: scalars.collect(),
            buffers: Vec::new(),
            twinned: Vec::new(),
            widens_interface: false,
            helpers: Helpers::default(),
            has_exact_halves,
        };
        let ops = || functions(module).flat_map(|func| func.ops_unordered().map(move |(_, op)| (func, op)));
        let float_atomics = ops().filter(|(func, op)| this.lacks_atomic(cx, func, op).is_some());
        let atomic_roots: FxHashSet<Value> =
            float_atomics.filter_map(|(func, op)| Some(func.root(cx, op.pointer()?))).collect();
        let variables = || cx.declared().filter_map(|it| Some((it, cx.as_pointer(cx.global(it).ty)?)));
        let must_be_words = |&(variable, (storage, held)): &(Value, (StorageClass, Type))| {
            let lacks_storage = |ty| to_store(cx, ty, storage, held).is_some_and(|it| !target.allows(it));
            is_buffer(storage) && (atomic_roots.contains(&variable) || is_made_of(cx, held, &lacks_storage))
        };
        let starts_narrow = |(variable, (storage, held)): (Value, (StorageClass, Type))| {
            storage == StorageClass::Output
                && cx.holds(held, Contents::NARROW)
                && !cx.global(variable).kind.operands().is_empty()
        };
        // What transform feedback captures, the host sees.
        this.widens_interface = !target.allows(Capability::StorageInputOutput16)
            && !has_mode(module, ExecutionMode::Xfb)
            && !variables().any(starts_narrow);
        let needs_twin = |&(variable, (storage, held)): &(Value, (StorageClass, Type))| match storage {
            StorageClass::Workgroup => atomic_roots.contains(&variable) && !cx.is_block(held),
            StorageClass::Input | StorageClass::Output => {
                this.widens_interface && cx.holds(held, Contents::INT16 | Contents::FLOAT16)
            }
            _ => false,
        };
        this.twinned = variables().filter(needs_twin).map(|(variable, _)| variable).collect();
        let holds_lacking = |held| is_made_of(cx, held, &|ty| this.lacks(ty));
        let suspects: Vec<bool> = cx.types().map(holds_lacking).collect();
        let is_suspect = |&(func, op): &(&Function, &OpData)| {
            op.operands.iter().chain(op.results()).any(|&it| suspects[func.type_of(cx, it).index()])
        };
        let is_specialized = |value| {
            let global = cx.global(value);
            let mut types = global.kind.operands().iter().map(|&it| cx.global(it).ty).chain([global.ty]);
            !global.is_variable() && !cx.is_debug_information(value) && types.any(|ty| suspects[ty.index()])
        };
        let is_needed = !atomic_roots.is_empty()
            || !this.twinned.is_empty()
            || cx.declared().any(is_specialized)
            || ops().any(|(func, op)| this.lacks_dot(cx, func, op))
            || variables().any(|it| {
                let (_, (storage, held)) = it;
                // A narrow number may only pass through a buffer or an interface.
                let passes =
                    is_buffer(storage) || matches!(storage, StorageClass::Input | StorageClass::Output);
                must_be_words(&it)
                    || is_made_of(cx, held, &|ty| this.lacks(ty) && !(passes && is_storable(ty)))
            })
            || ops().filter(is_suspect).any(|(func, op)| this.is_computed(cx, func, op));
        let buffers =
            variables().filter(|it| must_be_words(it) || is_buffer(it.1.0) && holds_lacking(it.1.1));
        this.buffers = buffers.map(|(variable, _)| variable).collect();
        is_needed.then_some(this)
    }

    pub fn lacks(&self, ty: Type) -> bool {
        self.scalars.iter().any(|&(scalar, _)| scalar == ty)
    }

    pub fn is_wide(&self, ty: Type) -> bool {
        matches!(ty, Type::U64 | Type::I64) && self.lacks(ty)
    }

    pub fn is_narrow(&self, ty: Type) -> bool {
        self.lacks(ty) && !self.is_wide(ty)
    }

    /// For an atomic on a half or a 32-bit float that the target can't do: where the number is, and its type.
    pub fn lacks_atomic(&self, cx: &Context, func: &Function, op: &OpData) -> Option<(StorageClass, Type)> {
        let [of_half, of_float] = match op.kind {
            OpKind::AtomicFAddEXT => [Capability::AtomicFloat16AddEXT, Capability::AtomicFloat32AddEXT],
            OpKind::AtomicFMinEXT | OpKind::AtomicFMaxEXT => {
                [Capability::AtomicFloat16MinMaxEXT, Capability::AtomicFloat32MinMaxEXT]
            }
            _ => return None,
        };
        cx.as_pointer(func.type_of(cx, op.pointer()?)).filter(|&(storage, ty)| match ty {
            Type::F16 => is_buffer(storage) && !self.target.allows(of_half),
            _ => ty == Type::F32 && !self.target.allows(of_float),
        })
    }

    /// Whether an op is a dot product of integers that the target can't do.
    pub fn lacks_dot(&self, cx: &Context, func: &Function, op: &OpData) -> bool {
        signs_of_dot(op.kind).is_some() && {
            let inputs: &[Capability] = match cx.lanes(func.type_of(cx, op.operands[0])) {
                (_, 1) => &[Capability::DotProductInput4x8BitPacked],
                (Type::U8 | Type::I8, 4) => {
                    &[Capability::DotProductInput4x8Bit, Capability::DotProductInputAll]
                }
                _ => &[Capability::DotProductInputAll],
            };
            !self.target.allows(Capability::DotProduct) || !inputs.iter().any(|&it| self.target.allows(it))
        }
    }

    /// Whether the target has a capability for storage that lets a module move and convert a scalar.
    fn can_move(&self, cx: &Context, ty: Type) -> bool {
        let allows = |storage| to_store(cx, ty, storage, ty).is_some_and(|it| self.target.allows(it));
        let is_io = cx.width(ty) == Some(16) && self.target.allows(Capability::StorageInputOutput16);
        is_storable(ty)
            && (is_io || [StorageClass::StorageBuffer, StorageClass::PushConstant].into_iter().any(allows))
    }

    /// Whether an op does more with a lacking scalar than the capabilities for storage allow.
    fn is_computed(&self, cx: &Context, func: &Function, op: &OpData) -> bool {
        let passes = matches!(
            op.kind,
            OpKind::Load
                | OpKind::Store
                | OpKind::CopyObject
                | OpKind::UConvert
                | OpKind::SConvert
                | OpKind::FConvert
        ) || matches!(op.kind, OpKind::ArrayLength | OpKind::CopyMemory)
            || op.kind.is(Role::CHAIN);
        op.operands.iter().chain(op.results()).any(|&value| {
            let is_constant = value.is_global() && !cx.global(value).is_variable();
            let ty = func.type_of(cx, value);
            is_made_of(cx, ty, &|it| self.lacks(it) && !(passes && !is_constant && self.can_move(cx, it)))
        })
    }

    /// Refuses a lacking scalar where something outside the shader sees it, and no array of words can stand.
    pub fn refuse_interfaces(&self, module: &Module) -> Result<(), Error> {
        let cx = &module.cx;
        let is_exposed = |ty| {
            cx.as_pointer(ty).is_some_and(|(storage, held)| {
                let is_own = match storage {
                    StorageClass::Workgroup => !cx.is_block(held),
                    StorageClass::Input | StorageClass::Output => {
                        self.widens_interface && !is_made_of(cx, held, &|it| self.is_wide(it))
                    }
                    _ => {
                        matches!(storage, StorageClass::Function | StorageClass::Private)
                            || is_buffer(storage)
                    }
                };
                // Two words are laid out as the integer was, but an array of such pairs is not as its vector was.
                let moves = |it| match cx.lanes(it) {
                    (lane, 1) if storage == StorageClass::PhysicalStorageBuffer => self.is_narrow(lane),
                    (lane, _) => self.lacks(lane),
                };
                !is_own && is_made_of(cx, held, &moves)
            })
        };
        let locals = functions(module).flat_map(|func| {
            func.ops_unordered().flat_map(move |(op, data)| {
                data.results().iter().map(move |&result| (func, op, func[result].ty))
            })
        });
        let explain =
            |ty| format!("`{}` holds numbers that the target lacks, and can't be emulated", cx.type_name(ty));
        let found = locals.into_iter().find(|&(.., ty)| is_exposed(ty) || self.is_in_generic(cx, ty));
        let error = match (found, cx.declared().find(|&it| is_exposed(cx.global(it).ty))) {
            (Some((func, op, ty)), _) => func.error_at(cx, op, ErrorKind::Unsupported, explain(ty)),
            (_, Some(it)) => error_at_use(module, it, ErrorKind::Unsupported, explain(cx.global(it).ty)),
            _ => {
                let is_other =
                    |kind| matches!(kind, ExecutionMode::RoundingModeRTZ | ExecutionMode::DenormFlushToZero);
                let mut modes = functions(module).flat_map(|func| func.modes());
                match modes
                    .find(|mode| is_other(mode.kind) && mode.literals[..] == [16] && self.lacks(Type::F16))
                {
                    Some(mode) => Error::new(
                        ErrorKind::Unsupported,
                        format!("halves can't be emulated with {}", mode.kind),
                    ),
                    None => return Ok(()),
                }
            }
        };
        Err(error.with_help("use 32-bit numbers there, or allow the capability"))
    }

    /// Whether a type such as a cooperative matrix or an image is of a lacking scalar.
    fn is_in_generic(&self, cx: &Context, ty: Type) -> bool {
        is_made_of(cx, ty, &|part| {
            match cx.type_kind(part) {
            TypeKind::Generic { operands, .. } => operands.iter().any(|&it| {
                matches!(cx.global(it).kind, GlobalKind::Type(named) if is_made_of(cx, named, &|it| self.lacks(it)))
            }),
            TypeKind::Image(image) => self.lacks(image.texel),
            _ => false,
        }
        })
    }

    /// Whether a capability that the target lacks was declared for what is now emulated.
    pub fn has_replaced(&self, module: &Module, capability: Capability) -> bool {
        !self.target.allows(capability)
            && match capability {
                Capability::RoundingModeRTE => !has_mode(module, ExecutionMode::RoundingModeRTE),
                Capability::DenormPreserve => !has_mode(module, ExecutionMode::DenormPreserve),
                Capability::BFloat16DotProductKHR => true,
                Capability::DotProductFloat16AccFloat32VALVE
                | Capability::DotProductFloat16AccFloat16VALVE => true,
                _ => self.scalars.iter().any(|&(_, own)| own == capability),
            }
    }
}

fn has_mode(module: &Module, kind: ExecutionMode) -> bool {
    functions(module).any(|func| func.modes().iter().any(|mode| mode.kind == kind))
}

fn is_buffer(storage: StorageClass) -> bool {
    matches!(storage, StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::PushConstant)
}

/// Whether a module may move a scalar without being able to compute with it.
fn is_storable(ty: Type) -> bool {
    matches!(ty, Type::U8 | Type::I8 | Type::U16 | Type::I16 | Type::F16)
}

fn to_compute(cx: &Context, ty: Type) -> Option<Capability> {
    Some(match ty {
        Type::U8 | Type::I8 => Capability::Int8,
        Type::U16 | Type::I16 => Capability::Int16,
        Type::U64 | Type::I64 => Capability::Int64,
        Type::F16 => Capability::Float16,
        _ => match cx.float_encoding(ty)? {
            FPEncoding::BFloat16KHR => Capability::BFloat16TypeKHR,
            FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT => Capability::Float8EXT,
            _ => return None,
        },
    })
}

/// The capability that a scalar needs in a variable that holds `whole`.
fn to_store(cx: &Context, ty: Type, storage: StorageClass, whole: Type) -> Option<Capability> {
    let is_uniform = storage == StorageClass::Uniform && !cx.is_buffer_block(cx.innermost_element(whole));
    Some(match (cx.number_type(ty)?.width(), storage) {
        (8, StorageClass::PushConstant) => Capability::StoragePushConstant8,
        (8, StorageClass::Uniform) => Capability::UniformAndStorageBuffer8BitAccess,
        (8, _) => Capability::StorageBuffer8BitAccess,
        (16, StorageClass::PushConstant) => Capability::StoragePushConstant16,
        (16, _) if is_uniform => Capability::UniformAndStorageBuffer16BitAccess,
        (16, _) => Capability::StorageBuffer16BitAccess,
        _ => return None,
    })
}

/// Whether a type is, holds or points to one for which `is_it` is true.
pub(super) fn is_made_of(cx: &Context, ty: Type, is_it: &dyn Fn(Type) -> bool) -> bool {
    let (mut pending, mut seen) = (smallvec::SmallVec::<[Type; 8]>::from_slice(&[ty]), FxHashSet::default());
    while let Some(ty) = pending.pop() {
        let kind = cx.type_kind(ty);
        if is_it(ty) {
            return true;
        }
        let is_shared = matches!(kind, TypeKind::Struct { .. });
        if !is_shared || seen.insert(ty) {
            cx.for_each_inner_type(kind, |inner| pending.push(inner));
        }
    }
    false
}
