//! The sizes of types as a module has them: by their offsets and strides, or else as in std430.
//!
//! Sizes saturate, since a type may claim any length.

use crate::analysis::Substitutes;
use crate::spv::Decoration;
use crate::{Context, Member, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

impl Extent {
    /// The first offset from `end` on that suits it.
    pub fn place(self, end: u64) -> u64 {
        end.checked_next_multiple_of(self.align).unwrap_or(u64::MAX)
    }
}

pub struct Sizes<'a> {
    cx: &'a Context,
    defaults: &'a Substitutes,
    known: FxHashMap<Type, Extent>,
}

impl<'a> Sizes<'a> {
    pub fn new(cx: &'a Context, defaults: &'a Substitutes) -> Self {
        Self { cx, defaults, known: FxHashMap::default() }
    }

    /// The value of a constant, or the default of a specialised one.
    pub fn number(&self, value: Value) -> Option<u64> {
        self.cx.as_bits(self.defaults.value(value))
    }

    pub fn of(&mut self, ty: Type) -> Extent {
        if let Some(&known) = self.known.get(&ty) {
            return known;
        }
        let extent = self.measure(ty);
        *self.known.entry(ty).or_insert(extent)
    }

    fn measure(&mut self, ty: Type) -> Extent {
        let (cx, scalar) = (self.cx, |size| Extent { size, align: size });
        match *cx.type_kind(ty) {
            TypeKind::Bool => scalar(4),
            TypeKind::Pointer { .. } => scalar(8),
            TypeKind::Vector { element, count } => {
                let lane = self.of(element).size;
                Extent {
                    size: lane * u64::from(count),
                    align: (lane * u64::from(count).next_power_of_two()).max(1),
                }
            }
            TypeKind::Matrix { column, count } => self.repeated(column, count.into(), None),
            TypeKind::Array { element, length, stride } => {
                self.repeated(element, self.number(length).unwrap_or(0), stride)
            }
            TypeKind::RuntimeArray { element, .. } => self.repeated(element, 0, None),
            TypeKind::Struct { ref members } => {
                members.iter().fold(Extent { size: 0, align: 1 }, |whole, member| {
                    let part = self.of_member(member);
                    let offset = member.offset.map_or(part.place(whole.size), u64::from);
                    Extent {
                        size: whole.size.max(offset.saturating_add(part.size)),
                        align: whole.align.max(part.align),
                    }
                })
            }
            _ => cx.number_type(ty).map_or(Extent { size: 0, align: 1 }, |number| {
                scalar(number.width().div_ceil(8).max(1).into())
            }),
        }
    }

    fn repeated(&mut self, element: Type, count: u64, stride: Option<u32>) -> Extent {
        let one = self.of(element);
        Extent { size: count.saturating_mul(stride.map_or(one.place(one.size), u64::from)), ..one }
    }

    /// A matrix has its stride and order from the member that holds it.
    pub fn of_member(&mut self, member: &Member) -> Extent {
        let (cx, extent) = (self.cx, self.of(member.ty));
        match (cx.type_kind(member.ty), cx.decoration_word(member.decorations, Decoration::MatrixStride)) {
            (&TypeKind::Matrix { column, count }, Some(stride)) => {
                let by_rows = cx.decoration(member.decorations, Decoration::RowMajor).is_some();
                Extent {
                    size: u64::from(stride) * u64::from(if by_rows { cx.lanes(column).1 } else { count }),
                    ..extent
                }
            }
            _ => extent,
        }
    }
}
