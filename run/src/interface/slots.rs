//! What a kernel takes from the host: its buffers, images and samplers, and its push constants.

use super::{Address, BufferSlot, Form, Layout, Shape, Shapes, Signs, members, name_of};
use crate::{NumberType, unsupported};
use rustc_hash::FxHashSet;
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Error, Func, Global, Module, Type, TypeKind, Value};
use std::sync::Arc;

/// A member of the push constant block.
pub struct PushMember {
    pub name: Option<String>,
    pub offset: usize,
    pub shape: Arc<Shape>,
}

/// All that one entry point takes, specialisation aside.
#[derive(Default)]
pub struct Slots {
    /// Images are among them.
    pub buffers: Vec<BufferSlot>,
    pub samplers: Vec<BufferSlot>,
    pub push_members: Vec<PushMember>,
    pub uses_push_constants: bool,
    pub signs: Signs,
    /// The module-level variables that it uses, in order.
    pub variables: Vec<Value>,
    /// The functions that it runs.
    pub functions: Vec<Func>,
}

/// More than any device takes, and little enough to allocate.
const MAX_PUSH_BYTES: u64 = 1 << 16;

impl Slots {
    pub fn new(module: &Module, entry: Func, shapes: &mut Shapes) -> Result<Self, Error> {
        let cx = &module.cx;
        let mut slots = Self::reached_from(module, entry);
        let used: FxHashSet<_> = slots.variables.iter().copied().collect();
        let unused = cx.declared().filter(|&value| cx.global(value).is_variable() && !used.contains(&value));
        let listed = module.entry_points.iter().filter(|it| it.func == entry).flat_map(|it| &it.interface);
        let listed: FxHashSet<Value> = listed.copied().collect();
        let (own, others): (Vec<_>, Vec<_>) = unused.partition(|it| listed.contains(it));
        let first: Vec<Value> = match slots.signs {
            // A kernel's argument is declared before its views, and has the same type however it is used.
            Signs::Erased => cx.declared().filter(|it| used.contains(it) || own.contains(it)).collect(),
            Signs::Declared => [&slots.variables[..], &own].concat(),
        };
        for variable in first.into_iter().chain(others) {
            let is_used = used.contains(&variable);
            // Another entry point may have the same name on another binding.
            let name = name_of(cx, cx.global(variable).name);
            let is_taken = |slot: &BufferSlot| {
                name.as_ref().is_some_and(|name| slot.names.contains(name))
                    && Some(slot.address) != Address::of(cx, cx.global(variable))
            };
            if !is_used && !listed.contains(&variable) && slots.buffers.iter().any(is_taken) {
                continue;
            }
            let added = slots.add(cx.global(variable), is_used, shapes);
            // What the entry point never touches may be of any kind.
            if is_used {
                added?;
            }
        }
        Ok(slots)
    }

    /// The functions and variables that running `entry` can reach, and no slots yet.
    fn reached_from(module: &Module, entry: Func) -> Self {
        let cx = &module.cx;
        let reached = CallGraph::new(module).reachable([entry]);
        let functions: Vec<_> =
            module.funcs().iter().copied().filter(|&func| reached.contains_key(func)).collect();
        let mut used = FxHashSet::default();
        for func in functions.iter().map(|&func| &module[func]) {
            let operands = func.ops_unordered().flat_map(|(_, op)| &op.operands);
            used.extend(operands.map(|&operand| func.resolve(operand)).filter(|operand| operand.is_global()));
        }
        let variables = cx.declared().filter(|value| cx.global(*value).is_variable() && used.contains(value));
        Self { variables: variables.collect(), functions, signs: Signs::of(module), ..Self::default() }
    }

    fn add(&mut self, variable: &Global, is_used: bool, shapes: &mut Shapes) -> Result<(), Error> {
        let cx = &shapes.constants.cx;
        let name = || variable.name.map_or("a variable".into(), |name| format!("`{}`", cx.name(name)));
        let Some((storage, ty)) = cx.as_pointer(variable.ty) else {
            return Err(unsupported(format!("{} is untyped, and such variables can't be run yet", name())));
        };
        match storage {
            StorageClass::StorageBuffer | StorageClass::Uniform => {
                join(&mut self.buffers, BufferSlot::of(variable, is_used, shapes)?)
            }
            StorageClass::PushConstant if self.push_members.is_empty() => {
                self.uses_push_constants = is_used;
                self.add_push_constants(ty, is_used, shapes)
            }
            StorageClass::UniformConstant => {
                let slot = || BufferSlot::descriptor(variable, ty, is_used, shapes);
                let mut kind = cx.type_kind(cx.one_descriptor(ty));
                if let &TypeKind::SampledImage { image } = kind {
                    join(&mut self.samplers, slot()?)?;
                    kind = cx.type_kind(image);
                }
                match kind {
                    TypeKind::Sampler => join(&mut self.samplers, slot()?),
                    TypeKind::Image(image) => {
                        join(&mut self.buffers, slot()?.for_image(cx, variable, image)?)
                    }
                    _ => Err(unsupported(format!(
                        "{} is no buffer, image or sampler, and can't be bound",
                        name()
                    ))),
                }
            }
            _ => Ok(()),
        }
    }

    /// Whether the entry point uses what is bound here.
    pub fn uses(&self, address: Address) -> bool {
        self.buffers.iter().any(|slot| slot.address == address && slot.is_used)
    }

    /// Whether it can reach a buffer that is given here. An address that is pushed may be stored for later.
    pub fn reaches(&self, address: Address) -> bool {
        matches!(address, Address::Pushed(_)) || self.uses(address)
    }

    /// For the devices that can bind only buffers.
    pub fn refuse_images(&self) -> Result<(), Error> {
        let images = self.buffers.iter().filter(|slot| slot.texels.is_some());
        images.chain(&self.samplers).find(|slot| slot.is_used).map_or(Ok(()), |slot| {
            let name = slot.describe();
            Err(unsupported(format!(
                "{name} is an image or a sampler, and this device can bind only buffers"
            ))
            .with_help("run the kernel on the interpreter"))
        })
    }

    fn add_push_constants(&mut self, ty: Type, is_used: bool, shapes: &mut Shapes) -> Result<(), Error> {
        let cx = &shapes.constants.cx;
        let block = shapes.of(ty, Layout::Explicit)?;
        let (Form::Struct(placed), ..=MAX_PUSH_BYTES) = (&block.form, block.size) else {
            return Err(unsupported(format!(
                "push constants must be a struct of at most {MAX_PUSH_BYTES} bytes"
            )));
        };
        for (member, (offset, shape)) in members(cx, ty).iter().zip(placed) {
            let (name, offset) = (name_of(cx, member.name), *offset as usize);
            if matches!(shape.form, Form::Number(NumberType::U64)) {
                let mut slot = BufferSlot::array(Address::Pushed(offset), NumberType::U8);
                slot.names.extend(name.clone());
                slot.is_writable = is_used;
                if let Some((_, pointee)) = cx.as_pointer(member.ty) {
                    // A pointer to what has no runtime array may be the first of many.
                    let one = shapes.of(pointee, Layout::Explicit)?;
                    slot.least_size = if is_used { one.size } else { 0 };
                    slot.views[0] = if one.tail().is_some() { one } else { Shape::repeat(one, None, None) };
                } else {
                    slot.views.push(Shape::untyped());
                }
                self.buffers.push(slot);
            }
            self.push_members.push(PushMember { name, offset, shape: shape.clone() });
        }
        Ok(())
    }
}

/// Adds a slot, or merges it with the one that has its binding.
fn join(slots: &mut Vec<BufferSlot>, new: BufferSlot) -> Result<(), Error> {
    match slots.iter_mut().find(|slot| slot.address == new.address) {
        Some(slot) => slot.merge(new)?,
        None => slots.push(new),
    }
    Ok(())
}
