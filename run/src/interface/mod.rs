//! What all devices need to know of a kernel and its inputs. Every mistake of the host is caught here,
//! so that a driver never sees one and all devices refuse the same things.

mod arguments;
mod buffers;
mod constants;
mod images;
mod shape;
mod slots;

pub use arguments::Arguments;
pub use buffers::{Address, BufferSlot, find_buffer};
pub use constants::{Constants, CooperativeMatrix, Specialization};
pub use images::{Level, Precision, Texels};
pub use shape::{Form, Layout, Shape, Shapes};
pub use slots::Slots;

use crate::Kernel;
use spirl_ir::spv::Decoration;
use spirl_ir::{Context, Decorations, EntryPoint, Error, Member, Name, Type, TypeKind};

/// A kernel, specialised and known to have all that it needs.
pub struct Plan<'a> {
    pub kernel: &'a Kernel,
    pub entry: &'a EntryPoint,
    pub constants: Constants,
    pub slots: Slots,
    pub workgroup_size: [u32; 3],
}

impl<'a> Plan<'a> {
    pub fn new(kernel: &'a Kernel, arguments: &Arguments, takes_images: bool) -> Result<Self, Error> {
        let (module, entry) = (&kernel.module, kernel.entry_point(&kernel.module)?);
        let constants = Constants::new(module, &arguments.specializations);
        let slots = Slots::new(module, entry.func, &mut Shapes::new(&constants))?;
        if !takes_images {
            slots.refuse_images()?;
        }
        arguments.check_complete(&slots)?;
        let workgroup_size = constants.workgroup_size(&module[entry.func])?;
        Ok(Self { kernel, entry, constants, slots, workgroup_size })
    }

    /// How many invocations a workgroup has.
    pub fn invocations(&self) -> u64 {
        self.workgroup_size.iter().fold(1, |product, &size| product.saturating_mul(size.into()))
    }
}

/// The name, unless it is missing or empty.
pub fn name_of(cx: &Context, name: Option<Name>) -> Option<String> {
    name.map(|name| cx.name(name).to_owned()).filter(|text| !text.is_empty())
}

pub fn is_block(cx: &Context, ty: Type) -> bool {
    has(cx, cx.type_data(ty).decorations, Decoration::Block)
}

fn has(cx: &Context, decorations: Decorations, kind: Decoration) -> bool {
    cx.decoration(decorations, kind).is_some()
}

fn members(cx: &Context, ty: Type) -> &[Member] {
    match cx.type_kind(ty) {
        TypeKind::Struct { members } => members,
        _ => &[],
    }
}
