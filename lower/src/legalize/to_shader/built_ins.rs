//! Computes a kernel's built-ins from those of a shader, and gives it a workgroup size.

use crate::legalize::untyped::cells::declare;
use crate::support::{Synth, error_at_use, unsupported};
use rustc_hash::FxHashMap;
use spirl_ir::spv::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use spirl_ir::{Attribute, Context, Error, ErrorKind, Func, GlobalKind, Module, OpKind, Type, Value};
use std::collections::hash_map::Entry;

/// Ids of specialisation constants, counted from the first that the kernel left free. The workgroup size has three.
const WORK_DIM: u32 = 3;
pub const FIRST_LOCAL: u32 = 4;

/// The declarations that all kernels of a module share.
pub struct Constants {
    pub first_id: u32,
    specialized: FxHashMap<u32, Value>,
    inputs: FxHashMap<BuiltIn, Value>,
    /// Variables that are needed only until memory is lowered.
    pub stand_ins: Vec<Value>,
    /// The one size that some kernels require, if they must share its constants with the others.
    pub shared_size: Option<[u32; 3]>,
}

impl Constants {
    pub fn new(cx: &Context) -> Self {
        let ids =
            cx.declared().filter_map(|it| cx.decoration_word(cx.global(it).decorations, Decoration::SpecId));
        let first_id = ids.max().map_or(0, |last| last.saturating_add(1).min(u32::MAX - (1 << 16)));
        Self {
            first_id,
            specialized: FxHashMap::default(),
            inputs: FxHashMap::default(),
            stand_ins: Vec::new(),
            shared_size: None,
        }
    }

    /// A new `u32` specialisation constant.
    pub fn declare(&self, cx: &mut Context, id: u32, name: &str, default: u32) -> Value {
        let constant = cx.declare(Type::U32, GlobalKind::Spec(default.into()));
        let (name, marks) =
            (cx.add_name(name), cx.intern_decorations(&[Attribute::new(Decoration::SpecId, &[id])]));
        let global = cx.declared_mut(constant);
        (global.name, global.decorations) = (Some(name), marks);
        constant
    }

    fn shared(&mut self, cx: &mut Context, number: u32, name: &str, default: u32) -> Value {
        let known = self.specialized.get(&number).copied();
        let constant = known.unwrap_or_else(|| self.declare(cx, self.first_id + number, name, default));
        *self.specialized.entry(number).or_insert(constant)
    }

    pub fn input(&mut self, s: &Synth, which: BuiltIn, lanes: u32) -> Vec<Value> {
        let ty = s.vector(Type::U32, lanes);
        let variable = *self.inputs.entry(which).or_insert_with(|| {
            s.cx(|cx| {
                let marks = cx.intern_decorations(&[Attribute::new(Decoration::BuiltIn, &[which.0])]);
                declare(cx, (StorageClass::Input, ty), None, None, marks)
            })
        });
        if lanes == 1 { vec![s.load(variable)] } else { s.parts(s.load(variable)) }
    }
}

/// Before Vulkan 1.3, a size that is specialised holds for every entry point. So if some kernels leave theirs open
/// and the others require one and the same, that is the default of all.
pub fn shared_size(module: &Module, entries: &[Func]) -> Option<[u32; 3]> {
    let required = |&id: &Func| {
        let mode = module[id].modes().iter().find(|mode| mode.kind == ExecutionMode::LocalSize)?;
        <[u32; 3]>::try_from(&mode.literals[..]).ok()
    };
    let sizes: Vec<_> = entries.iter().filter_map(required).collect();
    let is_needed = module.env.api_version() < (1, 3) && sizes.len() < entries.len();
    sizes.first().copied().filter(|first| is_needed && sizes.iter().all(|size| size == first))
}

/// Gives the workgroup size, which the host must specialise if the kernel left it open.
pub fn lower_modes(module: &mut Module, id: Func, constants: &mut Constants) -> Result<Vec<Value>, Error> {
    let ((func, cx), mut size) = (module.edit(id), None);
    for mode in std::mem::take(func.modes_mut()) {
        match mode.kind {
            ExecutionMode::LocalSize if constants.shared_size.is_some() => continue,
            ExecutionMode::LocalSize => size = Some(mode.literals.iter().map(|&it| cx.u32(it)).collect()),
            ExecutionMode::LocalSizeId => size = Some(mode.values.to_vec()),
            // Hints, and what each op's flags say.
            ExecutionMode::LocalSizeHint
            | ExecutionMode::LocalSizeHintId
            | ExecutionMode::VecTypeHint
            | ExecutionMode::ContractionOff => continue,
            ExecutionMode::SubgroupSize
            | ExecutionMode::SubgroupsPerWorkgroup
            | ExecutionMode::SubgroupsPerWorkgroupId
            | ExecutionMode::Initializer
            | ExecutionMode::Finalizer => {
                let error = unsupported(format!("a kernel has the mode {}, which Vulkan lacks", mode.kind));
                return Err(
                    error.with_help("remove it; a Vulkan host asks for a subgroup size in the pipeline")
                );
            }
            _ => {}
        }
        func.modes_mut().push(mode);
    }
    Ok(size.unwrap_or_else(|| {
        let names = ["local_size_x", "local_size_y", "local_size_z"];
        let axes = names.into_iter().zip(constants.shared_size.unwrap_or([1; 3])).zip(0..);
        let size: Vec<Value> =
            axes.map(|((name, default), axis)| constants.shared(cx, axis, name, default)).collect();
        func.modes_mut().push(Attribute {
            values: size.iter().copied().collect(),
            ..Attribute::new(ExecutionMode::LocalSizeId, &[])
        });
        size
    }))
}

/// Puts a local that has its value in the place of each built-in variable.
pub fn lower_built_ins(
    module: &mut Module,
    id: Func,
    size: &[Value],
    constants: &mut Constants,
) -> Result<(), Error> {
    let (func, cx) = module.edit(id);
    let (mut locals, ops) = (FxHashMap::default(), func.ops().collect::<Vec<_>>());
    let mut loaded = FxHashMap::<Value, (BuiltIn, Vec<Value>)>::default();
    for &op in &ops {
        for (at, variable) in
            func[op].operands.clone().iter().copied().enumerate().filter(|it| it.1.is_global())
        {
            let which = cx.decoration_word(cx.global(variable).decorations, Decoration::BuiltIn).map(BuiltIn);
            let Some(which) = which.filter(|_| !constants.inputs.values().any(|&own| own == variable)) else {
                continue;
            };
            if let Entry::Vacant(slot) = locals.entry(variable) {
                let s = Synth::before(func, cx, ops[0]);
                let held = s.pointee(variable);
                let Some(lanes) =
                    lanes(&s, which, size, constants).filter(|it| it.len() == s.lanes(held).1 as usize)
                else {
                    let message = format!("Vulkan has nothing like the built-in {which} of a kernel");
                    return Err(error_at_use(module, variable, ErrorKind::Unsupported, message));
                };
                let lanes: Vec<Value> =
                    lanes.into_iter().map(|it| s.zero_extend(it, s.lanes(held).0)).collect();
                let local = s.local(held, None);
                s.effect(
                    OpKind::Store,
                    &[local, if lanes.len() == 1 { lanes[0] } else { s.construct(held, &lanes) }],
                    &[],
                );
                slot.insert((local, lanes));
            }
            // What leads into the variable must have the local's storage class, or be cast back to its own.
            let is_load = func[op].kind == OpKind::Load;
            let s = Synth::before(func, cx, op);
            let (local, lanes) = &locals[&variable];
            let pointer = if is_load { *local } else { s.op(OpKind::Bitcast, s.ty(variable), &[*local]) };
            func.operands_mut(op)[at] = pointer;
            loaded
                .extend(func[op].result().filter(|_| is_load).map(|result| (result, (which, lanes.clone()))));
        }
        // A lane that is taken at once need not be widened along with the others.
        if let (OpKind::CompositeExtract, &[lane]) = (func[op].kind, cx.literals(func[op].literals()))
            && let Some(&value) =
                loaded.get(&func[op].operands[0]).and_then(|(_, lanes)| lanes.get(lane as usize))
        {
            func.replace_op(op, value);
        } else if let (OpKind::VectorExtractDynamic, &[whole, axis]) = (func[op].kind, &*func[op].operands)
            && let Some((which, lanes)) = loaded.get(&whole)
        {
            let value = along_axis(&Synth::before(func, cx, op), *which, lanes, axis);
            func.replace_op(op, value);
        }
    }
    func.resolve_aliases();
    Ok(())
}

/// Beyond the last axis, OpenCL C has sizes of 1 and ids of 0.
fn along_axis(s: &Synth, which: BuiltIn, lanes: &[Value], axis: Value) -> Value {
    let is_size = matches!(
        which,
        BuiltIn::GlobalSize
            | BuiltIn::WorkgroupSize
            | BuiltIn::EnqueuedWorkgroupSize
            | BuiltIn::NumWorkgroups
    );
    let beyond = s.int(s.ty(lanes[0]), is_size.into());
    lanes
        .iter()
        .zip(0..)
        .fold(beyond, |other, (&lane, at)| s.select(s.compare_to(OpKind::IEqual, axis, at), lane, other))
}

fn lanes(s: &Synth, which: BuiltIn, size: &[Value], constants: &mut Constants) -> Option<Vec<Value>> {
    let mut of = |which| lanes(s, which, size, constants);
    let mul = |a, b| s.same(OpKind::IMul, &[a, b]);
    Some(match which {
        BuiltIn::GlobalInvocationId
        | BuiltIn::LocalInvocationId
        | BuiltIn::WorkgroupId
        | BuiltIn::NumWorkgroups => constants.input(s, which, 3),
        BuiltIn::LocalInvocationIndex
        | BuiltIn::SubgroupId
        | BuiltIn::SubgroupLocalInvocationId
        | BuiltIn::NumSubgroups => constants.input(s, which, 1),
        BuiltIn::SubgroupEqMask
        | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask => constants.input(s, which, 4),
        BuiltIn::NumEnqueuedSubgroups => of(BuiltIn::NumSubgroups)?,
        BuiltIn::SubgroupMaxSize => constants.input(s, BuiltIn::SubgroupSize, 1),
        // It is less in a last subgroup that is not full.
        BuiltIn::SubgroupSize => {
            let (most, all) =
                (of(BuiltIn::SubgroupMaxSize)?[0], s.reduce(OpKind::IMul, of(BuiltIn::WorkgroupSize)?));
            vec![s.same(
                OpKind::UMin,
                &[most, s.same(OpKind::ISub, &[all, mul(of(BuiltIn::SubgroupId)?[0], most)])],
            )]
        }
        BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => {
            size.iter().map(|&it| s.zero_extend(it, Type::U32)).collect()
        }
        BuiltIn::GlobalSize => of(BuiltIn::NumWorkgroups)?
            .into_iter()
            .zip(of(BuiltIn::WorkgroupSize)?)
            .map(|(a, b)| mul(a, b))
            .collect(),
        BuiltIn::GlobalLinearId => {
            let wide = |lanes: Vec<Value>| lanes.into_iter().map(|it| s.zero_extend(it, Type::U64));
            let axes = wide(of(BuiltIn::GlobalInvocationId)?).zip(wide(of(BuiltIn::GlobalSize)?)).rev();
            vec![
                axes.fold(s.int(Type::U64, 0), |outer, (id, size)| {
                    s.same(OpKind::IAdd, &[mul(outer, size), id])
                }),
            ]
        }
        BuiltIn::GlobalOffset => vec![s.int(Type::U32, 0); 3],
        BuiltIn::WorkDim => vec![s.cx(|cx| constants.shared(cx, WORK_DIM, "work_dim", 3))],
        _ => return None,
    })
}
