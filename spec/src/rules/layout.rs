//! The layout of blocks: Vulkan's "Offset and Stride Assignment".
//!
//! [`Rules`] has the arithmetic, for whoever assigns offsets or checks them. [`Checker`] holds declared offsets and
//! strides against it, for any store of types that implements [`Types`].

use std::hash::Hash;

use smallvec::SmallVec;

use super::Memo;

/// How strictly a block's members are aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rules {
    /// Arrays, structs and matrices are aligned to 16 bytes, as in a uniform buffer.
    pub extended: bool,
    /// A vector that is a member needs only its component's alignment, if it straddles no 16 bytes.
    pub relaxed: bool,
    /// Everything needs only its components' alignment. This overrides the others.
    pub scalar: bool,
}

impl Rules {
    /// GLSL's `std140`.
    pub const STD140: Self = Self { extended: true, ..Self::STD430 };
    /// GLSL's `std430`.
    pub const STD430: Self = Self { extended: false, relaxed: false, scalar: false };
    /// GLSL's `scalar`.
    pub const SCALAR: Self = Self { scalar: true, ..Self::STD430 };

    /// The alignment of a vector of `count` components of `bytes` each, or of a scalar.
    pub const fn vector_alignment(self, bytes: u32, count: u32) -> u32 {
        if self.scalar { bytes } else { bytes.saturating_mul(if count > 2 { 4 } else { count }) }
    }

    /// The alignment of an array, a struct or a matrix whose most aligned part has the alignment `inner`.
    pub const fn aggregate_alignment(self, inner: u32) -> u32 {
        if self.extended && !self.scalar && inner < 16 { 16 } else { inner }
    }

    /// Whether a member that is a vector may start at `offset`, counted from the start of the block.
    pub const fn vector_may_start_at(self, bytes: u32, count: u32, offset: u64) -> bool {
        if self.scalar || !self.relaxed {
            return is_aligned(offset, self.vector_alignment(bytes, count));
        }
        let size = bytes as u64 * count as u64;
        is_aligned(offset, bytes) && (offset.is_multiple_of(16) || offset % 16 + size <= 16)
    }

    /// Where the next member may start after an array or a struct that ends at `end`.
    pub const fn after_aggregate(self, end: u64, alignment: u32) -> u64 {
        if self.scalar || alignment == 0 { end } else { end.next_multiple_of(alignment as u64) }
    }

    /// The name that messages use.
    pub const fn name(self) -> &'static str {
        match self {
            Self { scalar: true, .. } => "scalar",
            Self { extended: true, relaxed: true, .. } => "relaxed std140",
            Self { extended: true, .. } => "std140",
            Self { relaxed: true, .. } => "relaxed std430",
            _ => "std430",
        }
    }
}

const fn is_aligned(offset: u64, alignment: u32) -> bool {
    alignment == 0 || offset.is_multiple_of(alignment as u64)
}

/// What layout needs to know of a type.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Form<T> {
    /// A scalar or a pointer has a `count` of 1.
    Vector {
        bytes: u32,
        count: u32,
    },
    Matrix {
        bytes: u32,
        rows: u32,
        columns: u32,
    },
    /// `length` is `None` until run time or specialisation.
    Array {
        element: T,
        length: Option<u32>,
        stride: Option<u32>,
    },
    Struct {
        members: u32,
    },
}

/// A member of a struct, with its decorations.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Member<T> {
    pub ty: T,
    pub offset: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub row_major: bool,
}

/// A store of types. They must nest shallowly enough to recurse over, pointers aside.
pub trait Types {
    /// A handle of a type.
    type Id: Copy + Eq + Hash;
    /// What a type is.
    fn form(&self, ty: Self::Id) -> Form<Self::Id>;
    /// A member of a struct.
    fn member(&self, ty: Self::Id, index: u32) -> Member<Self::Id>;
}

/// A member that breaks the rules.
#[derive(Clone, Copy, Debug)]
pub struct Misplaced<T> {
    /// The struct.
    pub ty: T,
    /// The member's index.
    pub member: u32,
    /// What is wrong with it.
    pub flaw: Flaw,
}

/// How a member breaks the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Flaw {
    Misaligned {
        offset: u32,
        alignment: u32,
    },
    Straddles {
        offset: u32,
    },
    /// It starts before `free`, where the member before it and its padding end.
    Overlaps {
        offset: u32,
        free: u64,
    },
    ArrayStride {
        stride: u32,
        alignment: u32,
    },
    MatrixStride {
        stride: u32,
        alignment: u32,
    },
    ShortStride {
        stride: u32,
        size: u64,
    },
}

/// Measures and checks types under one set of rules. Each struct is visited a bounded number of times.
pub struct Checker<'a, T: Types> {
    types: &'a T,
    rules: Rules,
    relaxes_structs: bool,
    structs: Memo<T::Id, (u32, u64)>,
    /// The verdicts on structs, by how far into 16 bytes they start.
    checked: Memo<(T::Id, u8), Placed<T::Id>>,
}

type Placed<T> = Result<(), Misplaced<T>>;

/// More than any offset, and little enough that sums don't overflow.
const HUGE: u64 = 1 << 60;

impl<'a, T: Types> Checker<'a, T> {
    /// A checker that has seen nothing yet.
    pub fn new(types: &'a T, rules: Rules) -> Self {
        Self { types, rules, relaxes_structs: false, structs: Memo::default(), checked: Memo::default() }
    }

    /// Under relaxed rules, lets a struct be as little aligned as the components of its vectors. Vulkan does not
    /// allow that, but spirv-val does.
    pub fn relaxing_structs(self) -> Self {
        Self { relaxes_structs: self.rules.relaxed, ..self }
    }

    /// The alignment and the size, without padding at the end, of `ty` as `member` or as an element of it.
    pub fn measure(&mut self, ty: T::Id, member: &Member<T::Id>) -> (u32, u64) {
        self.measure_form(ty, self.types.form(ty), member)
    }

    #[inline]
    fn measure_form(&mut self, ty: T::Id, form: Form<T::Id>, member: &Member<T::Id>) -> (u32, u64) {
        let rules = self.rules;
        match form {
            Form::Vector { bytes, count } => {
                (rules.vector_alignment(bytes, count), u64::from(bytes) * u64::from(count))
            }
            Form::Matrix { bytes, rows, columns } => {
                let stride = u64::from(member.matrix_stride.unwrap_or(0));
                let (lanes, size) = match member.row_major {
                    true => (
                        columns,
                        stride * u64::from(rows.saturating_sub(1) & 0xffff)
                            + u64::from(bytes.saturating_mul(columns)),
                    ),
                    false => (rows, stride * u64::from(columns)),
                };
                (rules.aggregate_alignment(rules.vector_alignment(bytes, lanes)), size.min(HUGE))
            }
            Form::Array { element, length, stride } => {
                let (alignment, last) = self.measure(element, member);
                let before =
                    |length: u32| u64::from(length.saturating_sub(1)) * u64::from(stride.unwrap_or(0));
                let size = length.map_or(0, |length| before(length).saturating_add(last).min(HUGE));
                (rules.aggregate_alignment(alignment), size)
            }
            Form::Struct { members } => {
                if let Some(known) = self.structs.get(ty) {
                    return known;
                }
                let (mut alignment, mut size) = (rules.aggregate_alignment(1), 0);
                for index in 0..members {
                    let member = self.types.member(ty, index);
                    let (inner, length) = self.measure(member.ty, &member);
                    alignment = alignment.max(match self.types.form(member.ty) {
                        Form::Vector { bytes, .. } if self.relaxes_structs => bytes,
                        _ => inner,
                    });
                    size = size.max(u64::from(member.offset.unwrap_or(0)) + length).min(HUGE);
                }
                self.structs.set(ty, (alignment, size))
            }
        }
    }

    /// Checks a block, or whatever else a pointer points at. Missing decorations are not its concern.
    pub fn check(&mut self, ty: T::Id) -> Result<(), Misplaced<T::Id>> {
        let whole = Member { ty, offset: Some(0), matrix_stride: None, row_major: false };
        self.check_inside(&whole, 0, |flaw| Misplaced { ty, member: 0, flaw })
    }

    fn check_struct(&mut self, ty: T::Id, count: u32, start: u64) -> Result<(), Misplaced<T::Id>> {
        let key = (ty, if self.rules.scalar { 0 } else { (start % 16) as u8 });
        self.checked.get(key).unwrap_or_else(|| {
            let verdict = self.check_members(ty, count, start);
            self.checked.set(key, verdict)
        })
    }

    fn check_members(&mut self, ty: T::Id, count: u32, start: u64) -> Result<(), Misplaced<T::Id>> {
        let mut members: SmallVec<[_; 16]> =
            (0..count).map(|index| (index, self.types.member(ty, index))).collect();
        if !members.is_sorted_by_key(|(_, member)| member.offset) {
            members.sort_by_key(|(_, member)| member.offset);
        }
        let mut free = 0;
        for &(index, member) in &members {
            let Some(offset) = member.offset else { continue };
            let blame = |flaw| Misplaced { ty, member: index, flaw };
            let form = self.types.form(member.ty);
            let (alignment, size) = self.measure_form(member.ty, form, &member);
            let at = u64::from(offset);
            let (is_placed, flaw) = match form {
                Form::Vector { bytes, count } if self.rules.relaxed && is_aligned(at, bytes) => {
                    (self.rules.vector_may_start_at(bytes, count, start + at), Flaw::Straddles { offset })
                }
                _ => (is_aligned(at, alignment), Flaw::Misaligned { offset, alignment }),
            };
            if !is_placed {
                return Err(blame(flaw));
            }
            if at < free {
                return Err(blame(Flaw::Overlaps { offset, free }));
            }
            if !matches!(form, Form::Vector { .. }) {
                self.check_inside(&member, start + at, blame)?;
            }
            free = match form {
                Form::Array { .. } | Form::Struct { .. } => self.rules.after_aggregate(at + size, alignment),
                _ => at + size,
            };
        }
        Ok(())
    }

    /// Checks the strides of a member that starts at `start`, and the structs in it.
    fn check_inside(
        &mut self,
        member: &Member<T::Id>,
        start: u64,
        blame: impl Fn(Flaw) -> Misplaced<T::Id>,
    ) -> Result<(), Misplaced<T::Id>> {
        let (mut ty, mut elements) = (member.ty, (1, 0));
        loop {
            let form = self.types.form(ty);
            match (form, member.matrix_stride) {
                (Form::Array { element, length, stride }, _) => {
                    if let Some(stride) = stride {
                        let (inner, size) = self.measure(element, member);
                        let alignment = self.rules.aggregate_alignment(inner);
                        if !is_aligned(stride.into(), alignment) {
                            return Err(blame(Flaw::ArrayStride { stride, alignment }));
                        } else if stride == 0 || u64::from(stride) < size {
                            return Err(blame(Flaw::ShortStride { stride, size }));
                        }
                    }
                    (ty, elements) = (element, (length.unwrap_or(1), u64::from(stride.unwrap_or(0))));
                }
                (Form::Matrix { bytes, rows, columns }, Some(stride)) => {
                    let alignment = self.measure_form(ty, form, member).0;
                    let size = u64::from(bytes) * u64::from(if member.row_major { columns } else { rows });
                    if !is_aligned(stride.into(), alignment) {
                        return Err(blame(Flaw::MatrixStride { stride, alignment }));
                    }
                    return if u64::from(stride) < size {
                        Err(blame(Flaw::ShortStride { stride, size }))
                    } else {
                        Ok(())
                    };
                }
                // A vector may straddle 16 bytes in a later element alone.
                (Form::Struct { members }, _) => {
                    let mut starts =
                        (0..elements.0.min(if self.rules.relaxed && !self.rules.scalar { 16 } else { 1 }))
                            .map(|index| start + u64::from(index) * elements.1);
                    return starts.try_for_each(|start| self.check_struct(ty, members, start));
                }
                _ => return Ok(()),
            }
        }
    }
}
