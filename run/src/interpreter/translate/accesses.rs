//! Ops on memory: variables, access chains, loads, stores, atomics and barriers.

use super::{Translator, cannot_run, malformed};
use crate::NumberType;
use crate::interface::{Form, Shape, Signs};
use crate::interpreter::memory::Pointer;
use crate::interpreter::program::{Access, Atomic, Bound, Chain, Index, Part, Row, Rows, Step, Update};
use spirl_ir::spv::{MemoryAccess, MemoryModel, MemorySemantics, Opcode, Scope, StorageClass};
use spirl_ir::{Effects, Error, OpData, OpKind, Type, TypeKind, Value};

impl Translator<'_> {
    /// The rows of the result, if the op is of this family.
    pub(super) fn access(&mut self, opcode: Opcode, data: &OpData) -> Result<Option<Rows>, Error> {
        let (operands, literals) = (&*data.operands, self.cx.literals(data.literals()));
        let mask = literals.first().copied().unwrap_or(0);
        let no_rows = Rows::default();
        Ok(Some(match opcode {
            Opcode::Variable => {
                let result = self.func[data.result().ok_or_else(malformed)?];
                let region = self.variable(result.name, result.ty, operands.first().copied())?;
                [self.scalar(Some(Pointer::to(region).0))?].into()
            }
            Opcode::AccessChain | Opcode::InBoundsAccessChain => self.chain(data, None, &operands[1..])?,
            Opcode::PtrAccessChain | Opcode::InBoundsPtrAccessChain => {
                self.chain(data, Some(operands[1]), &operands[2..])?
            }
            Opcode::Load => {
                self.access_marks(operands[0], literals, false).and_then(|()| self.load(operands[0], mask))?
            }
            Opcode::Store => {
                self.access_marks(operands[0], literals, true)?;
                let rows = self.rows(operands[1])?;
                self.store(operands[0], &rows, mask).map(|()| no_rows)?
            }
            Opcode::CopyMemory => {
                // A second mask, after the first one's alignment, is the source's.
                let second = 1 + usize::from(MemoryAccess(mask).contains(MemoryAccess::Aligned));
                let source = literals.get(second..).filter(|rest| !rest.is_empty()).unwrap_or(literals);
                self.access_marks(operands[1], source, false)?;
                self.access_marks(operands[0], literals, true)?;
                let rows = self.load(operands[1], source.first().copied().unwrap_or(0))?;
                self.store(operands[0], &rows, mask).map(|()| no_rows)?
            }
            Opcode::ArrayLength => {
                self.use_descriptor(operands[0])?;
                let block = self.pointee(operands[0])?;
                let (offset, stride, _) = block.tail().ok_or_else(malformed)?;
                let (pointer, result) = (self.row(operands[0])?, self.new_row()?);
                self.push(Step::ArrayLength { pointer, offset, stride: stride.max(1), result });
                [result].into()
            }
            Opcode::PtrDiff => {
                let (stride, ty) = (self.pointer_stride(operands[0])?, self.result_type(data));
                let [a, b, stride] =
                    [self.row(operands[0])?, self.row(operands[1])?, self.scalar(Some(stride))?];
                let bytes =
                    self.compute_scalar(OpKind::ISub, &[(Type::I64, a), (Type::I64, b)], Type::I64)?;
                let count =
                    self.compute_scalar(OpKind::SDiv, &[(Type::I64, bytes), (Type::I64, stride)], Type::I64)?;
                [self.convert(count, Type::I64, ty, true)?].into()
            }
            Opcode::ControlBarrier => {
                let (scope, semantics) =
                    (Scope(self.word(operands[0])?), MemorySemantics(self.word(operands[2])?));
                self.push(Step::Barrier { execution: Some(scope), semantics });
                no_rows
            }
            Opcode::MemoryBarrier => {
                let semantics = MemorySemantics(self.word(operands[1])?);
                self.push(Step::Barrier { execution: None, semantics });
                no_rows
            }
            _ => return self.atomic(opcode, data),
        }))
    }

    fn chain(&mut self, data: &OpData, element: Option<Value>, indices: &[Value]) -> Result<Rows, Error> {
        let base = data.operands[0];
        let mut shape = self.pointee(base)?;
        let mut chain = Chain { base: self.row(base)?, offset: 0, indices: Vec::new(), result: 0 };
        if let Some(element) = element {
            let stride = self.pointer_stride(base)?;
            chain.indices.push(self.index(element, stride, Bound::None)?);
        }
        for &index in indices {
            let known = self.cx.as_bits(self.shapes.constants.plain(self.func.resolve(index)));
            let (offset, part) = match (&shape.form, known) {
                (Form::Struct(members), Some(at)) => {
                    members.get(at as usize).cloned().ok_or_else(malformed)?
                }
                (Form::Repeat { element, count: Some(count), stride }, Some(at))
                    if at < (*count).min(128) =>
                {
                    (at.wrapping_mul(*stride), element.clone())
                }
                (Form::Repeat { element, count, stride }, _) => {
                    chain.indices.push(self.index(
                        index,
                        *stride,
                        count.map_or(Bound::NotNegative, Bound::Length),
                    )?);
                    (0, element.clone())
                }
                _ => return Err(malformed()),
            };
            (chain.offset, shape) = (chain.offset.wrapping_add(offset), part);
        }
        self.pointees.extend(data.result().map(|result| (result, shape)));
        if chain.indices.is_empty()
            && let Some(base) = self.known_bits(chain.base)
        {
            return Ok([self.scalar(Some(Pointer(base).plus(chain.offset).0))?].into());
        }
        let result = self.new_row()?;
        self.push(Step::Chain(Box::new(Chain { result, ..chain })));
        Ok([result].into())
    }

    fn index(&mut self, index: Value, stride: u64, bound: Bound) -> Result<Index, Error> {
        let ty = NumberType::of(self.cx, self.type_of(index)).ok_or_else(malformed)?;
        Ok(Index { row: self.row(index)?, ty, stride, bound })
    }

    /// How far apart the elements are of the array that a pointer points into.
    pub(super) fn pointer_stride(&mut self, pointer: Value) -> Result<u64, Error> {
        let is_packed = |storage| match storage {
            StorageClass::Workgroup => !self.has_workgroup_blocks,
            _ => matches!(storage, StorageClass::Function | StorageClass::Private),
        };
        match *self.cx.type_kind(self.type_of(pointer)) {
            TypeKind::Pointer { storage, stride: Some(stride), .. } if !is_packed(storage) => {
                Ok(stride.into())
            }
            _ => Ok(self.pointee(pointer)?.packed_stride()),
        }
    }

    pub(super) fn load(&mut self, pointer: Value, mask: u32) -> Result<Rows, Error> {
        let shape = self.pointee(pointer)?;
        let (row, rows) = (self.row(pointer)?, self.new_rows(shape.numbers)?);
        let access = self.access_to(row, &shape, &rows, self.storage(pointer)?, mask)?;
        self.push(Step::Load(access));
        match self.cx.as_pointer(self.type_of(pointer)) {
            Some((_, ty)) if self.points_to_relaxed(pointer)? => self.relaxed(ty, &rows),
            _ => Ok(rows),
        }
    }

    pub(super) fn store(&mut self, pointer: Value, rows: &[Row], mask: u32) -> Result<(), Error> {
        let (shape, row) = (self.pointee(pointer)?, self.row(pointer)?);
        let access = self.access_to(row, &shape, rows, self.storage(pointer)?, mask)?;
        self.push(Step::Store(access));
        Ok(())
    }

    pub(super) fn storage(&self, pointer: Value) -> Result<StorageClass, Error> {
        self.cx.storage_class(self.type_of(pointer)).ok_or_else(malformed)
    }

    pub(super) fn access_to(
        &mut self,
        pointer: Row,
        shape: &Shape,
        rows: &[Row],
        storage: StorageClass,
        mask: u32,
    ) -> Result<Access, Error> {
        if shape.numbers != rows.len() as u64 || shape.tail().is_some() {
            return Err(malformed());
        }
        self.reserve(size_of::<Part>() as u64 * shape.numbers)?;
        let mut parts = Vec::with_capacity(rows.len());
        shape.for_each_number(0, u64::MAX, &mut |offset, ty| {
            parts.push(Part { offset, size: ty.size(), row: rows[parts.len()] })
        });
        parts.iter().for_each(|part| self.note_access(storage, part.size));
        let is_private = self.module.memory_model() == MemoryModel::Vulkan
            && !MemoryAccess(mask).contains(MemoryAccess::NonPrivatePointer);
        let may_pad = parts.len() == 4 && Signs::of(self.module) == Signs::Erased;
        let padding = may_pad.then(|| parts[3].offset);
        Ok(Access { pointer, parts: parts.into(), is_private, padding })
    }

    fn note_access(&mut self, storage: StorageClass, size: usize) {
        use StorageClass as Class;
        if !matches!(
            storage,
            Class::Function | Class::Private | Class::Input | Class::PushConstant | Class::UniformConstant
        ) {
            self.program.granule = self.program.granule.min(size);
        }
    }

    fn atomic(&mut self, opcode: Opcode, data: &OpData) -> Result<Option<Rows>, Error> {
        let combination = match opcode {
            Opcode::AtomicIIncrement => Some(OpKind::IAdd),
            Opcode::AtomicIDecrement => Some(OpKind::ISub),
            Opcode::AtomicLoad
            | Opcode::AtomicStore
            | Opcode::AtomicExchange
            | Opcode::AtomicCompareExchange => None,
            _ if data.kind.combiner().is_some() && !data.kind.effects().intersects(Effects::CONVERGENT) => {
                data.kind.combiner()
            }
            _ => return Ok(None),
        };
        let (target, operands) = (data.operands[0], &data.operands[3..]);
        let (storage, ty) = self.cx.as_pointer(self.type_of(target)).ok_or_else(malformed)?;
        let size = NumberType::of(self.cx, ty).ok_or_else(|| cannot_run("atomics on vectors"))?.size();
        let update = match (opcode, combination, operands) {
            (_, Some(kind), &[value]) => Update::Combine(self.combination(kind, ty)?, self.row(value)?),
            (_, Some(kind), _) => Update::Combine(self.combination(kind, ty)?, self.scalar(Some(1))?),
            (_, None, &[_, value, comparator]) => {
                Update::SetIfEqual { value: self.row(value)?, comparator: self.row(comparator)? }
            }
            (_, None, &[value]) => Update::Set(self.row(value)?),
            _ => Update::None,
        };
        self.note_access(storage, size);
        let result = data.result().map(|_| self.new_row()).transpose()?;
        let (pointer, semantics) = (self.row(target)?, MemorySemantics(self.word(data.operands[2])?));
        self.use_descriptor(target)?;
        let is_volatile = semantics.contains(MemorySemantics::Volatile);
        self.count_if_volatile(target, is_volatile, result.is_some().into(), false)?;
        self.count_if_volatile(target, is_volatile, (opcode != Opcode::AtomicLoad).into(), true)?;
        self.push(Step::Atomic(Box::new(Atomic { pointer, size, update, result, semantics })));
        Ok(Some(result.into_iter().collect()))
    }
}
