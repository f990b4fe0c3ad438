//! What all devices need to know of a kernel and its inputs. Every mistake of the host is caught here,
//! so that a driver never sees one and all devices refuse the same things.

pub mod aliases;
mod arguments;
mod buffers;
mod constants;
mod contents;
mod images;
mod shape;
mod signs;
mod slots;

pub use arguments::{Arguments, specializations};
pub use buffers::{Address, BufferSlot, find_buffer};
pub use constants::{Constants, CooperativeMatrix, Specialization};
pub use images::{Level, Precision, Texels};
pub use shape::{Form, Layout, Shape, Shapes};
pub use signs::Signs;
pub use slots::Slots;

use crate::Kernel;
use spirl_ir::spv::Decoration;
use spirl_ir::{Context, Decorations, EntryPoint, Error, Member, Name, Type, TypeKind};

/// A kernel with values for its specialisation constants.
pub struct Plan {
    pub kernel: Kernel,
    pub entry: EntryPoint,
    pub specializations: Vec<Specialization>,
    pub constants: Constants,
    pub slots: Slots,
    /// Those of the module that launches are written for, if that is another.
    original_slots: Option<Slots>,
    pub workgroup_size: [u32; 3],
}

impl Plan {
    pub fn new(
        kernel: &Kernel,
        specializations: &[Specialization],
        takes_images: bool,
    ) -> Result<Self, Error> {
        let specialized = |module| -> Result<_, Error> {
            let (entry, constants) = (kernel.entry_point(module)?, Constants::new(module, specializations));
            let slots = Slots::new(module, entry.func, &mut Shapes::new(&constants))?;
            Ok((entry.clone(), constants, slots))
        };
        let original_slots =
            kernel.original.as_deref().map(specialized).transpose()?.map(|(.., slots)| slots);
        let (entry, constants, slots) = specialized(&kernel.module)?;
        if !takes_images {
            slots.refuse_images()?;
        }
        let workgroup_size = constants.workgroup_size(&kernel.module[entry.func])?;
        let (kernel, specializations) = (kernel.clone(), specializations.to_vec());
        Ok(Self { kernel, entry, specializations, constants, slots, original_slots, workgroup_size })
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
