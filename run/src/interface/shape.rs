//! Where the numbers of a type lie in memory, once specialisation has decided every length.

use super::{Constants, CooperativeMatrix, has};
use crate::{NumberType, unsupported};
use rustc_hash::FxHashMap;
use spirl_ir::spv::{Decoration, Opcode, Scope};
use spirl_ir::{Context, Error, Member, Type, TypeKind};
use std::sync::Arc;

/// A type as a tree of offsets. Sizes and counts saturate, since a type may claim any length.
#[derive(Debug)]
pub struct Shape {
    pub form: Form,
    /// Where its last number ends, with no elements in a runtime array.
    pub size: u64,
    /// How many numbers it has, with no elements in a runtime array.
    pub numbers: u64,
    /// The type of its numbers, if they all have one.
    pub number_type: Option<NumberType>,
    align: u64,
}

#[derive(Debug)]
pub enum Form {
    Number(NumberType),
    /// A vector, matrix or array. A runtime array has no count.
    Repeat {
        element: Arc<Shape>,
        count: Option<u64>,
        stride: u64,
    },
    /// Members, with their offsets.
    Struct(Vec<(u64, Arc<Shape>)>),
}

impl Shape {
    pub fn number(ty: NumberType) -> Arc<Self> {
        let size = ty.size() as u64;
        Arc::new(Self { form: Form::Number(ty), size, numbers: 1, number_type: Some(ty), align: size })
    }

    /// Without a stride, the elements are packed.
    pub fn repeat(element: Arc<Self>, count: Option<u64>, stride: Option<u64>) -> Arc<Self> {
        let stride = stride.unwrap_or(element.packed_stride());
        let times = count.unwrap_or(0);
        let size =
            times.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(element.size));
        let Self { number_type, align, .. } = *element;
        let numbers = element.numbers.saturating_mul(times);
        Arc::new(Self { form: Form::Repeat { element, count, stride }, size, numbers, number_type, align })
    }

    /// The shape of memory about which nothing is known.
    pub fn untyped() -> Arc<Self> {
        Self::structure(Vec::new())
    }

    fn structure(members: Vec<(u64, Arc<Self>)>) -> Arc<Self> {
        let shapes = || members.iter().map(|(_, shape)| shape);
        let first_type = shapes().next().and_then(|shape| shape.number_type);
        Arc::new(Self {
            size: members.iter().map(|(offset, shape)| offset.saturating_add(shape.size)).max().unwrap_or(0),
            numbers: shapes().fold(0, |sum, shape| shape.numbers.saturating_add(sum)),
            number_type: first_type.filter(|_| shapes().all(|shape| shape.number_type == first_type)),
            align: shapes().map(|shape| shape.align).max().unwrap_or(1),
            form: Form::Struct(members),
        })
    }

    /// The stride of an array of these that has no layout of its own.
    pub fn packed_stride(&self) -> u64 {
        self.size.checked_next_multiple_of(self.align).unwrap_or(u64::MAX)
    }

    /// The runtime array that ends it: its offset, its stride and its element.
    pub fn tail(&self) -> Option<(u64, u64, &Self)> {
        match &self.form {
            Form::Repeat { element, count: None, stride } => Some((0, *stride, element)),
            Form::Struct(members) => {
                let (start, last) = members.last()?;
                last.tail().map(|(offset, stride, element)| (start.saturating_add(offset), stride, element))
            }
            _ => None,
        }
    }

    /// How many bytes it takes with `length` elements in its runtime array.
    pub fn size_with(&self, length: u64) -> u64 {
        let end = |(offset, stride, _): (u64, u64, _)| length.saturating_mul(stride).saturating_add(offset);
        self.tail().map_or(0, end).max(self.size)
    }

    /// Visits, in the order of the members, the offset and type of each number that ends by `limit`.
    pub fn for_each_number(&self, start: u64, limit: u64, visit: &mut impl FnMut(u64, NumberType)) {
        self.places(limit.saturating_sub(start)).for_each(|(offset, ty)| visit(start + offset, ty));
    }

    /// In the order of the members, the offset and type of each number that ends by `limit`.
    pub fn places(&self, limit: u64) -> impl Iterator<Item = (u64, NumberType)> {
        // Each open shape, with where it starts and how many of its parts have been entered.
        let mut stack = vec![(self, 0u64, 0u64)];
        std::iter::from_fn(move || {
            loop {
                let (shape, start, entered) = stack.last_mut()?;
                let (start, index) = (*start, std::mem::replace(entered, *entered + 1));
                let part = match &shape.form {
                    &Form::Number(ty) if index == 0 && start.saturating_add(shape.size) <= limit => {
                        return Some((start, ty));
                    }
                    Form::Repeat { element, count, stride } if element.numbers > 0 => {
                        let fitting = limit.saturating_sub(start).div_ceil((*stride).max(1));
                        (index < count.unwrap_or(fitting).min(fitting)).then(|| (index * stride, element))
                    }
                    Form::Struct(members) if shape.numbers > 0 || shape.tail().is_some() => {
                        members.get(index as usize).map(|(offset, member)| (*offset, member))
                    }
                    _ => None,
                };
                match part {
                    Some((offset, part)) => stack.push((part, start.saturating_add(offset), 0)),
                    None => _ = stack.pop(),
                }
            }
        })
    }
}

/// Which layout a type is seen in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Packed, whatever the type says. Memory that only one kernel sees has this.
    Packed,
    /// By its offsets and strides.
    Explicit,
    /// As `Explicit`, under a member that gives its matrices a stride.
    Matrices { stride: u32, row_major: bool },
}

/// Makes and remembers the shapes of one module's types.
pub struct Shapes<'a> {
    pub constants: &'a Constants,
    /// Among how many invocations a cooperative matrix is shared out: of a subgroup, and of a workgroup.
    pub teams: [u32; 2],
    known: FxHashMap<(Type, Layout), Arc<Shape>>,
}

impl<'a> Shapes<'a> {
    pub fn new(constants: &'a Constants) -> Self {
        Self { constants, teams: [1; 2], known: FxHashMap::default() }
    }

    pub fn of(&mut self, ty: Type, layout: Layout) -> Result<Arc<Shape>, Error> {
        if let Some(shape) = self.known.get(&(ty, layout)) {
            return Ok(shape.clone());
        }
        let shape = self.make(ty, layout)?;
        self.known.insert((ty, layout), shape.clone());
        Ok(shape)
    }

    fn make(&mut self, ty: Type, layout: Layout) -> Result<Arc<Shape>, Error> {
        let cx = &self.constants.cx;
        if let Some(number) = NumberType::of(cx, ty) {
            return Ok(Shape::number(number));
        }
        if let Some(matrix) = self.constants.cooperative_matrix(ty)? {
            let share =
                (u64::from(matrix.rows) * u64::from(matrix.columns)).div_ceil(self.team(matrix).into());
            return Ok(Shape::repeat(self.of(matrix.element, Layout::Packed)?, Some(share), None));
        }
        let explicit = |stride: Option<u32>| stride.filter(|_| layout != Layout::Packed).map(u64::from);
        Ok(match *cx.type_kind(ty) {
            TypeKind::Void => Shape::untyped(),
            // The interpreter gives each image and each sampler a number.
            TypeKind::Image(_) | TypeKind::Sampler => Shape::number(NumberType::U64),
            TypeKind::SampledImage { .. } => Shape::repeat(Shape::number(NumberType::U64), Some(2), None),
            TypeKind::Vector { element, count } => {
                Shape::repeat(self.of(element, Layout::Packed)?, Some(count.into()), None)
            }
            TypeKind::Matrix { column, count } => {
                let (element, rows) = cx.lanes(column);
                let element = self.of(element, Layout::Packed)?;
                let (between_rows, between_columns) = match layout {
                    Layout::Matrices { stride, row_major: true } => (Some(stride.into()), Some(element.size)),
                    Layout::Matrices { stride, row_major: false } => (None, Some(stride.into())),
                    _ => (None, None),
                };
                let column = Shape::repeat(element, Some(rows.into()), between_rows);
                Shape::repeat(column, Some(count.into()), between_columns)
            }
            TypeKind::Array { element, length, stride } => {
                let length = self.constants.bits(length, "the length of an array")?;
                Shape::repeat(self.of(element, layout)?, Some(length), explicit(stride))
            }
            TypeKind::RuntimeArray { element, stride } => {
                Shape::repeat(self.of(element, layout)?, None, explicit(stride))
            }
            TypeKind::Struct { ref members } => {
                let (mut placed, mut end) = (Vec::new(), 0u64);
                for member in members {
                    let shape = self.of(member.ty, member_layout(cx, member, layout))?;
                    let next = end.checked_next_multiple_of(shape.align).unwrap_or(u64::MAX);
                    let offset = explicit(member.offset).unwrap_or(next);
                    end = offset.saturating_add(shape.size);
                    placed.push((offset, shape));
                }
                Shape::structure(placed)
            }
            // The host can still pass floats of other encodings, as their bits.
            TypeKind::Generic { opcode: Opcode::TypeFloat, literals, .. } => {
                match cx.literals(literals).first() {
                    Some(16) => Shape::number(NumberType::U16),
                    _ => Shape::number(NumberType::U8),
                }
            }
            _ => {
                return Err(unsupported(format!("values of the type {} can't be run yet", cx.type_name(ty))));
            }
        })
    }

    /// How many invocations share one matrix of this type.
    pub fn team(&self, matrix: CooperativeMatrix) -> u32 {
        self.teams[usize::from(matrix.scope == Scope::Workgroup)]
    }
}

fn member_layout(cx: &Context, member: &Member, outer: Layout) -> Layout {
    let row_major = has(cx, member.decorations, Decoration::RowMajor);
    match (outer, cx.decoration_word(member.decorations, Decoration::MatrixStride)) {
        (Layout::Packed, _) => Layout::Packed,
        (_, Some(stride)) => Layout::Matrices { stride, row_major },
        (_, None) => Layout::Explicit,
    }
}
