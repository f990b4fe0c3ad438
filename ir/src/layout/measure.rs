//! The rules: the size, alignment and offsets of a type.

use super::{Extent, Layout, Layouts, TypeLayout};
use crate::spv::StorageClass;
use crate::{Context, Error, ErrorKind, GlobalKind, Member, Type, TypeKind};

/// What the host has decided for a member of a struct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dictated {
    /// Where it starts, if that is known.
    pub offset: Option<u32>,
    /// How many bytes it takes, if that is known.
    pub size: Option<u32>,
}

impl Layouts {
    /// The layout of a plain type.
    pub fn measure(&mut self, cx: &Context, ty: Type, layout: Layout) -> Result<&TypeLayout, Error> {
        if !self.measured.contains_key(&(ty, layout)) {
            let mut measured = self.measure_anew(cx, ty, layout)?;
            measured.stride = fit(measured.extent().in_aggregate(layout).stride())?;
            self.measured.insert((ty, layout), measured);
        }
        Ok(&self.measured[&(ty, layout)])
    }

    fn measure_anew(&mut self, cx: &Context, ty: Type, layout: Layout) -> Result<TypeLayout, Error> {
        match *cx.type_kind(ty) {
            TypeKind::Matrix { column, count } => self.measure_array(cx, column, count.into(), layout),
            TypeKind::Array { element, length, .. } => {
                let count = match cx.global(length).kind {
                    GlobalKind::Scalar(count) | GlobalKind::Spec(count) => count,
                    _ => 0,
                };
                let open = cx.as_bits(length).is_none();
                Ok(TypeLayout { open, ..self.measure_array(cx, element, count, layout)? })
            }
            TypeKind::RuntimeArray { element, .. } => {
                Ok(TypeLayout { open: true, ..self.measure_array(cx, element, 0, layout)? })
            }
            TypeKind::Struct { ref members } if !members.is_empty() => {
                self.measure_struct(cx, ty, members, layout)
            }
            _ => {
                let is_logical =
                    cx.storage_class(ty).is_some_and(|it| it != StorageClass::PhysicalStorageBuffer);
                let extent = Extent::of_plain(cx, ty, layout).filter(|_| !is_logical);
                TypeLayout::of(
                    extent.ok_or_else(|| misuse(format!("{} has no layout in memory", cx.type_name(ty))))?,
                )
            }
        }
    }

    fn measure_array(
        &mut self,
        cx: &Context,
        element: Type,
        count: u64,
        layout: Layout,
    ) -> Result<TypeLayout, Error> {
        let one = self.measure(cx, element, layout)?;
        if one.open {
            let element = cx.type_name(element);
            return Err(misuse(format!(
                "an array of {element} has no stride, since that size is not known yet"
            )));
        }
        TypeLayout::of(Extent {
            size: count.saturating_mul(one.stride.into()),
            ..one.extent().in_aggregate(layout)
        })
    }

    fn measure_struct(
        &mut self,
        cx: &Context,
        ty: Type,
        members: &[Member],
        layout: Layout,
    ) -> Result<TypeLayout, Error> {
        let mut whole = TypeLayout::of(Extent { size: 0, align: 1 }.in_aggregate(layout))?;
        let mut end = 0;
        for (index, member) in members.iter().enumerate() {
            let name = member_name(cx, member, index);
            let dictated = self.dictated.get(&ty).map_or_else(Dictated::default, |all| all[index]);
            let part = self.measure(cx, member.ty, layout)?;
            let offset = dictated.offset.map_or(part.extent().place(end), u64::from);
            let size = dictated.size.unwrap_or(part.size);
            let fault = if whole.open {
                Some("follows an array whose length is not known yet".to_owned())
            } else if offset < end {
                Some(format!("can't start at byte {offset}, since the member before it ends at {end}"))
            } else if !offset.is_multiple_of(part.align.into()) {
                Some(format!("can't start at byte {offset}, since {layout:?} aligns it to {}", part.align))
            } else {
                (size < part.size).then(|| format!("needs {} bytes, not {size}", part.size))
            };
            if let Some(fault) = fault {
                return Err(member_error(cx, ty, &name, &fault));
            }
            end = offset + u64::from(size);
            whole.align = whole.align.max(part.align);
            whole.open = part.open;
            whole.members.push((name, fit(offset)?));
        }
        // The elements of a last array go where padding would be.
        whole.size = fit(if whole.open { end } else { whole.extent().place(end) })?;
        Ok(whole)
    }
}

pub(super) fn member_name(cx: &Context, member: &Member, index: usize) -> String {
    member.name.map_or_else(|| index.to_string(), |name| cx.name(name).to_owned())
}

pub(super) fn member_error(cx: &Context, holder: Type, name: &str, fault: &str) -> Error {
    misuse(format!("member `{name}` of {} {fault}", cx.type_name(holder)))
}

impl TypeLayout {
    fn of(extent: Extent) -> Result<Self, Error> {
        Ok(Self { size: fit(extent.size)?, align: fit(extent.align)?, ..Self::default() })
    }

    fn extent(&self) -> Extent {
        Extent { size: self.size.into(), align: self.align.into() }
    }
}

fn fit(bytes: u64) -> Result<u32, Error> {
    let too_large = |_| Error::new(ErrorKind::Limit, "a type with a layout must be smaller than 4 GiB");
    u32::try_from(bytes).map_err(too_large)
}

fn misuse(message: String) -> Error {
    Error::new(ErrorKind::Misuse, message)
}
