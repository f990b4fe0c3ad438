//! Turns the kernels of a Kernel module into compute shaders, if its environment is Vulkan.
//!
//! | kernel | shader |
//! |---|---|
//! | a `global` or `constant` pointer, an image, a sampler | a binding in set 0 |
//! | a `global` pointer, where an argument points to pointers | a device address in the push constants |
//! | a `local` pointer | a workgroup array, whose size in bytes is a specialisation constant |
//! | any other argument | a push constant, laid out as in OpenCL C |
//! | an open workgroup size, `get_work_dim` | specialisation constants |
//! | pointers | [untyped memory](super::untyped) |
//! | `OpenCL.std` | `GLSL.std.450`, and formulas |
//!
//! In between the steps, the module does not verify.

mod arguments;
mod built_ins;
mod conversions;
mod formula;
mod images;
mod integers;
mod math;
mod narrowing;
mod printf;
mod samplers;
mod sync;
mod tables;
mod vectors;
mod workgroups;

pub use arguments::passing;

use super::untyped;
use crate::Changed;
use crate::cleanup::strip_debug::drop_debug_information;
use crate::support::{Expansion, Synth, expand_in, filtered, retype, unsupported};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::spv::{
    AddressingModel, Capability, Decoration, ExecutionModel, MemoryModel, Opcode, OpenCl, SourceLanguage,
};
use spirl_ir::{
    Api, Decorations, Encoding, Env, Error, ErrorKind, Func, GlobalKind, Module, OpData, OpKind, Provenance,
    SourceNote, Type, TypeKind,
};
use workgroups::Workgroup;

pub fn lower_to_shader(module: &mut Module) -> Result<Changed, Error> {
    let is_kernel = |entry: &spirl_ir::EntryPoint| entry.model == ExecutionModel::Kernel;
    if !module.is_kernel() || module.env.api() != Api::Vulkan || !module.entry_points.iter().all(is_kernel) {
        return Ok(false);
    } else if module.entry_points.is_empty() {
        return Err(
            unsupported("the module has no kernel to make a shader of").with_help("link it with one first")
        );
    } else if module.addressing() == AddressingModel::Physical32 {
        let error = unsupported("a kernel with 32-bit pointers can't be compiled for Vulkan");
        return Err(error.with_help("give clang `-target spir64`"));
    }
    super::custom_ops::lower_ops(module)?;
    untyped::extension::give_types(module)?;
    // Vulkan does not take OpenCL's.
    drop_debug_information(module);
    check_as_kernel(module)?;
    shorten_lengths(module);
    ask_for_exact_floats(module);
    // Before any code changes, so that it is what reflection says.
    let passed: FxHashMap<Func, _> = (module.entry_points.iter())
        .map(|entry| Ok((entry.func, passing(module, entry.func)?)))
        .collect::<Result<_, Error>>()?;
    for id in module.funcs().to_vec() {
        arguments::copy_by_value(module, id);
        // They only say when a local may be forgotten, and would keep it in memory.
        let lifetimes = [Opcode::LifetimeStart, Opcode::LifetimeStop].map(OpKind::core);
        expand_in(module, id, &|_, _, op| lifetimes.contains(&op.kind), &mut |s, _| Ok(s.erase()))?;
    }
    for entry in module.entry_points.clone() {
        // llvm-spirv wraps each kernel in a function without a name, which errors would show.
        let name = module.cx.add_name(&entry.name);
        module[entry.func].name.get_or_insert(name);
    }
    let entries = untyped::inline_everything(module)?;
    let mut old: Vec<_> = module.cx.declared().collect();
    let mut constants = built_ins::Constants::new(&module.cx);
    constants.shared_size = built_ins::shared_size(module, &entries);
    let can_fuse = module.target().is_some_and(|target| target.lists(Capability::FMAKHR));
    for &id in &entries {
        tables::build_in_code(module, id)?;
        untyped::simplify(module, &[id]);
        let (handles, interface) = arguments::lower_arguments(module, id, &passed[&id], &mut constants)?;
        let size = built_ins::lower_modes(module, id, &mut constants)?;
        built_ins::lower_built_ins(module, id, &size, &mut constants)?;
        let (mut images, mut workgroup) =
            (images::Images::new(handles), Workgroup::new(&mut constants, &size));
        expand_in(module, id, &|_, _, op| !op.kind.is_control(), &mut |s, op| {
            lower_op(s, op, (&mut images, &mut workgroup), can_fuse)
        })?;
        untyped::simplify(module, &[id]);
        images.finish(module, id)?;
        for entry in module.entry_points.iter_mut().filter(|entry| entry.func == id) {
            (entry.model, entry.interface) = (ExecutionModel::GLCompute, interface.clone());
        }
    }
    untyped::lower_functions(module, &entries)?;
    entries.iter().for_each(|&id| narrowing::narrow_sizes(module, id));
    untyped::simplify(module, &entries);
    entries.iter().for_each(|&id| conversions::keep_roundings(module, id));
    entries.iter().try_for_each(|&id| sync::refuse_early_subgroups(module, id))?;
    old.extend(constants.stand_ins);
    declare_as_shader(module, &entries, &old);
    spirl_ir::verify(module)
        .map_err(|error| error.with_note("this is what lowering to a shader made of it"))?;
    Ok(true)
}

/// The formulas trust the types of their operands, of which the verifier knows little for an op without a row.
fn check_as_kernel(module: &mut Module) -> Result<(), Error> {
    let env = module.env;
    module.env = Env::universal(module.version()).unwrap_or(env);
    let finding = spirl_ir::judge::judge(module).err().filter(|finding| finding.mends.is_empty());
    module.env = env;
    finding.map_or(Ok(()), |finding| Err(finding.error))
}

/// llvm-spirv gives each array a length of 64 bits, which the target may lack.
fn shorten_lengths(module: &mut Module) {
    retype(module, |cx, ty| {
        let TypeKind::Array { element, length, stride } = *cx.type_kind(ty) else { return None };
        let count = cx.as_bits(length).filter(|_| cx.global(length).ty == Type::U64)?.try_into().ok()?;
        Some((TypeKind::Array { element, length: cx.u32(count), stride }, cx.type_data(ty).decorations))
    });
}

/// OpenCL keeps infinities, NaNs and signed zeros. A Vulkan driver does so only if it is asked to.
fn ask_for_exact_floats(module: &mut Module) {
    let can_ask = |target: &&spirl_ir::Target| {
        target.env.api_version() >= (1, 2) || target.allows_extension("SPV_KHR_float_controls")
    };
    if let Some(mut target) =
        module.target().filter(can_ask).filter(|it| it.exact_float_widths.is_empty()).cloned()
    {
        target.exact_float_widths = vec![16, 32, 64];
        module.set_target(Some(target));
    }
}

fn lower_op(
    s: &Synth,
    op: &OpData,
    (images, workgroup): (&mut images::Images, &mut Workgroup),
    can_fuse: bool,
) -> Expansion {
    match op.kind.encoding() {
        Encoding::OpenCl(OpenCl::printf) => printf::lower(s, op),
        Encoding::OpenCl(function) if vectors::is_transfer(function) => vectors::transfer(s, op, function),
        Encoding::OpenCl(function) => {
            let lowered = vectors::rearrange(s, op, function).or_else(|| integers::lower(s, op, function));
            lowered.map_or_else(|| math::lower(s, op, function, can_fuse), Ok).map(Some)
        }
        _ if op.kind == OpKind::core(Opcode::FunctionPointerCallINTEL) => Err(s
            .error(ErrorKind::Unsupported, "Vulkan can't call through a function pointer")
            .with_help("pass a number, and choose the function with a `switch`")),
        _ if op.image().is_some() => images.lower(s, op),
        _ if sync::is_about_others(op.kind) => sync::lower(s, op, workgroup),
        _ => conversions::lower(s, op),
    }
}

/// Erases what only a kernel has. `old` are the module-level values that it had.
fn declare_as_shader(module: &mut Module, entries: &[Func], old: &[spirl_ir::Value]) {
    module.set_addressing(AddressingModel::Logical);
    module.set_memory_model(MemoryModel::GLSL450);
    // The emitter derives all else that the shader needs.
    module.set_provenance(Provenance::Built);
    module.capabilities_mut().clear();
    module.extensions_mut().clear();
    name_the_language(module);
    let cx = &module.cx;
    let is_gone = |cx: &spirl_ir::Context, value| {
        cx.global(value).is_variable()
            || matches!(cx.global(value).kind, GlobalKind::Generic { opcode: Opcode::ConstantSampler, .. })
            || untyped::webs::has_pointer(cx, cx.global(value).ty)
    };
    let gone: FxHashSet<_> = old.iter().copied().filter(|&value| is_gone(cx, value)).collect();

    for &id in entries {
        let (func, cx) = module.edit(id);
        func.set_decorations(Decorations::NONE);

        for value in func.values_mut() {
            let is_kept = |kind| matches!(kind, Decoration::NoContraction | Decoration::FPFastMathMode);
            value.decorations = filtered(cx, value.decorations, is_kept);
        }
    }
    old.iter().filter(|it| gone.contains(it)).for_each(|&value| module.cx.erase_global(value));
    // A packed struct may be left as a value, which has no layout.
    retype(module, |cx, ty| {
        let is_packed = cx.decoration(cx.type_data(ty).decorations, Decoration::CPacked).is_some();
        is_packed.then(|| (cx.type_kind(ty).clone(), Decorations::NONE))
    });
}

/// `OpSource` is then all that tells a host that the module's unsigned integers may stand for signed ones.
fn name_the_language(module: &mut Module) {
    if !module.notes().iter().any(|note| note.opcode == Opcode::Source) {
        let literals = module.cx.intern_literals(&[SourceLanguage::OpenCL_C.0, 102_000]);
        module.notes_mut().push(SourceNote { opcode: Opcode::Source, operands: Vec::new(), literals });
    }
}
