//! Carries the marks of a pointer or a handle on to those that are made from it, and acts on them at each access.

use super::{Translator, malformed};
use crate::interface::Layout;
use crate::interpreter::program::{Moves, Promise, Row, Step};
use spirl_ir::spv::{Decoration, MemoryAccess, StorageClass};
use spirl_ir::{Contents, Error, Flags, Member, Op, OpData, OpKind, Type, TypeKind, Value};

/// What a pointer or a handle has from those that it was made from.
#[derive(Clone, Copy, Default)]
pub struct Inherited {
    /// A row that is not 0 where accesses are volatile. For a parameter, each call decides.
    volatile: Option<Row>,
    is_relaxed: bool,
    /// Whether the legaliser has what it needs to mark it `NonUniform`.
    may_differ: bool,
}

impl Translator<'_> {
    fn is_reference(&self, value: Value) -> bool {
        self.cx.holds(self.type_of(value), Contents::POINTER | Contents::ADDRESS | Contents::HANDLE)
    }

    fn is_non_uniform(&self, value: Value) -> bool {
        let is_flagged = |op: Op| self.func[op].flags().contains(Flags::NON_UNIFORM);
        self.func.def_op(value).is_some_and(is_flagged) || self.mark(value, Decoration::NonUniform).is_some()
    }

    /// What a value inherits, with its own marks.
    fn marks_of(&mut self, value: Value) -> Result<Inherited, Error> {
        let value = self.func.resolve(value);
        // The legaliser takes a choice between descriptors apart, so only the binary tells if it needs a mark.
        let chosen =
            Inherited { may_differ: !value.is_global() && self.is_reference(value), ..Inherited::default() };
        let mut marks = self.inherited.get(&value).copied().unwrap_or(chosen);
        if self.mark(value, Decoration::Volatile).is_some() {
            marks.volatile = Some(self.scalar(Some(1))?);
        }
        marks.is_relaxed |= self.is_relaxed(value);
        marks.may_differ |= self.is_non_uniform(value);
        Ok(marks)
    }

    /// Notes what the result of an op inherits.
    pub(super) fn inherit(&mut self, data: &OpData) -> Result<(), Error> {
        let (Some(result), Some(&base)) = (data.result(), data.operands.first()) else { return Ok(()) };
        let path = match data.kind {
            OpKind::AccessChain | OpKind::InBoundsAccessChain => &data.operands[1..],
            OpKind::PtrAccessChain | OpKind::InBoundsPtrAccessChain => &data.operands[2..],
            OpKind::Load if self.storage(base)? == StorageClass::UniformConstant => &[],
            OpKind::SampledImage | OpKind::Image | OpKind::ImageTexelPointer => &[],
            OpKind::CopyObject | OpKind::Bitcast if self.is_reference(base) => &[],
            _ => return Ok(()),
        };
        let mut marks = self.marks_of(base)?;
        let picks =
            data.kind == OpKind::SampledImage || !path.is_empty() && self.func.resolve(base).is_global();
        marks.may_differ |= picks && self.marks_of(data.operands[1])?.may_differ;
        let mut ty = self.cx.as_pointer(self.type_of(base)).map_or(Type::VOID, |(_, pointee)| pointee);
        for &index in path {
            let at = self.cx.as_u32(self.func.resolve(index)).unwrap_or(0);
            let TypeKind::Struct { members } = self.cx.type_kind(ty) else {
                ty = self.cx.part_type(ty, 0).unwrap_or(Type::VOID);
                continue;
            };
            let member = members.get(at as usize).ok_or_else(malformed)?;
            if self.member_has(member, Decoration::Volatile) {
                marks.volatile = Some(self.scalar(Some(1))?);
            }
            marks.is_relaxed |=
                self.settings.relaxes_precision && self.member_has(member, Decoration::RelaxedPrecision);
            ty = member.ty;
        }
        self.inherited.insert(result, marks);
        Ok(())
    }

    fn member_has(&self, member: &Member, kind: Decoration) -> bool {
        self.cx.decoration(member.decorations, kind).is_some()
    }

    /// The rows in which calls tell a function which of its parameters are volatile, with their numbers.
    pub(super) fn volatile_params(&mut self) -> Result<Vec<(usize, Row)>, Error> {
        let mut rows = Vec::new();
        for (at, &param) in self.func.params().iter().enumerate() {
            if self.has_volatile_marks && self.is_reference(param) {
                let (row, marks) = (self.new_row()?, self.marks_of(param)?);
                self.inherited.insert(param, Inherited { volatile: Some(row), ..marks });
                rows.push((at, row));
            }
        }
        Ok(rows)
    }

    /// The copies that fill those rows.
    pub(super) fn volatile_arguments(
        &mut self,
        params: &[(usize, Row)],
        arguments: &[Value],
    ) -> Result<Moves, Error> {
        let copy = |&(at, row): &(usize, Row)| match self.marks_of(arguments[at])?.volatile {
            Some(volatile) => Ok((row, volatile)),
            None => Ok((row, self.scalar(Some(0))?)),
        };
        params.iter().map(copy).collect()
    }

    /// Whether what is loaded through this pointer has relaxed precision.
    pub(super) fn points_to_relaxed(&mut self, pointer: Value) -> Result<bool, Error> {
        Ok(self.settings.relaxes_precision && self.marks_of(pointer)?.is_relaxed)
    }

    /// Acts on the marks of an access to all that `pointer` points to. `operands` are its memory operands.
    pub(super) fn access_marks(
        &mut self,
        pointer: Value,
        operands: &[u32],
        writes: bool,
    ) -> Result<(), Error> {
        let mask = MemoryAccess(operands.first().copied().unwrap_or(0));
        let (storage, ty) = self.cx.as_pointer(self.type_of(pointer)).ok_or_else(malformed)?;
        if storage == StorageClass::UniformConstant {
            return Ok(());
        }
        self.use_descriptor(pointer)?;
        // Only an address has a place that the kernel can know.
        if let (true, StorageClass::PhysicalStorageBuffer, Some(&bytes)) =
            (mask.contains(MemoryAccess::Aligned), storage, operands.get(1))
        {
            let pointer = self.row(pointer)?;
            self.promise(Promise::Aligned { pointer, bytes: bytes.into() });
        }
        let (all, in_members) = (self.pointee(pointer)?.numbers, self.volatile_numbers(ty)?);
        self.count_if_volatile(pointer, true, in_members, writes)?;
        self.count_if_volatile(
            pointer,
            mask.contains(MemoryAccess::Volatile),
            all.saturating_sub(in_members),
            writes,
        )
    }

    /// How many numbers of a type are in members that are marked `Volatile`.
    fn volatile_numbers(&mut self, ty: Type) -> Result<u64, Error> {
        if !self.has_volatile_marks {
            return Ok(0);
        }
        if let Some(&count) = self.volatile_counts.get(&ty) {
            return Ok(count);
        }
        let count = match *self.cx.type_kind(ty) {
            TypeKind::Array { element, length, .. } => {
                self.volatile_numbers(element)?.saturating_mul(self.word(length)?.into())
            }
            TypeKind::Struct { ref members } => members.iter().try_fold(0u64, |sum, member| {
                Ok::<_, Error>(sum.saturating_add(match self.member_has(member, Decoration::Volatile) {
                    true => self.shapes.of(member.ty, Layout::Packed)?.numbers,
                    false => self.volatile_numbers(member.ty)?,
                }))
            })?,
            _ => 0,
        };
        self.volatile_counts.insert(ty, count);
        Ok(count)
    }

    /// Counts the numbers of an access, if it `is_volatile` by itself or through its pointer or handle.
    pub(super) fn count_if_volatile(
        &mut self,
        through: Value,
        is_volatile: bool,
        numbers: u64,
        writes: bool,
    ) -> Result<(), Error> {
        let condition = match is_volatile {
            _ if numbers == 0 => None,
            true => Some(self.scalar(Some(1))?),
            false if self.has_volatile_marks => self.marks_of(through)?.volatile,
            false => None,
        };
        if let Some(condition) = condition {
            self.push(Step::Volatile { condition, numbers, writes });
        }
        Ok(())
    }

    /// Without `NonUniform` on the pointer or handle that it takes, an op promises to use one descriptor.
    pub(super) fn use_descriptor(&mut self, operand: Value) -> Result<(), Error> {
        use StorageClass as Class;
        let storage = self.cx.storage_class(self.type_of(operand));
        if !self.checks_descriptors
            || !matches!(storage, None | Some(Class::StorageBuffer | Class::Uniform | Class::Image))
            || self.is_non_uniform(operand)
            || !self.is_binary && self.marks_of(operand)?.may_differ
        {
            return Ok(());
        }
        self.rows(operand)?.iter().for_each(|&row| self.promise(Promise::OneDescriptor(row)));
        Ok(())
    }
}
