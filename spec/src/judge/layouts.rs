//! Offsets and strides: where they are needed, where they are forbidden, and whether they keep the rules.

use crate::rules::Memo;
use crate::rules::layout::{Checker, Flaw, Form, Member, Misplaced, Rules, Types};

use super::prelude::*;

const RULE: &str = "Vulkan, Offset and Stride Assignment";

impl<V: View> Types for V {
    type Id = u32;

    fn form(&self, ty: u32) -> Form<u32> {
        let (def, bytes) = (self.def(ty), || self.width(ty) / 8);
        match def.op {
            op!(TypeStruct) => Form::Struct { members: def.args.len() as u32 },
            op!(TypeArray TypeRuntimeArray) => Form::Array {
                element: def.arg(0),
                length: self.part_count(ty),
                stride: self.decoration(ty, Decoration::ArrayStride),
            },
            op!(TypeMatrix) => {
                Form::Matrix { bytes: bytes(), rows: self.lanes(def.arg(0)), columns: def.arg(1) }
            }
            op!(TypePointer TypeUntypedPointerKHR TypeImage TypeSampler TypeSampledImage) => {
                Form::Vector { bytes: 8, count: 1 }
            }
            _ => Form::Vector { bytes: bytes(), count: self.lanes(ty) },
        }
    }

    fn member(&self, ty: u32, index: u32) -> Member<u32> {
        let find = |kind| self.member_decoration(ty, index, kind);
        let matrix_stride = find(Decoration::MatrixStride);
        Member {
            ty: self.def(ty).arg(index as usize),
            offset: find(Decoration::Offset),
            matrix_stride,
            row_major: matrix_stride.is_some() && find(Decoration::RowMajor).is_some(),
        }
    }
}

/// Checks what memory holds, each type once.
pub struct Layouts<'m, V: View> {
    m: &'m V,
    /// For each set of rules, as spirv-val applies them and as Vulkan states them.
    checkers: Vec<(Rules, [Checker<'m, V>; 2])>,
    /// The types that have every decoration that they need, and those that have none of them.
    complete: Memo<u32>,
    plain: Memo<u32>,
}

impl<'m, V: View> Layouts<'m, V> {
    /// `None` if layouts have no rules in this module.
    pub fn new(m: &'m V) -> Option<Self> {
        let has_rules = has!(m, Shader) && (m.is_vulkan() || m.advises());
        has_rules.then(|| Self { m, checkers: Vec::new(), complete: Memo::default(), plain: Memo::default() })
    }

    /// Checks a type that a variable holds, or that `inst` sees in memory.
    #[inline]
    pub fn judge(&mut self, inst: &Inst, class: StorageClass, ty: u32) {
        if is!(self.m.def(ty), TypeStruct TypeArray TypeRuntimeArray) {
            self.m.judge_if(self.m.is_vulkan(), inst, self.check(inst, class, ty));
        }
    }

    fn check(&mut self, inst: &Inst, class: StorageClass, mut ty: u32) -> Verdict {
        let m = self.m;
        let is_shared_block = class == StorageClass::Workgroup
            && (m.is_decorated(ty, Decoration::Block) || !inst.is_variable());
        if !storage::is(class, storage::LAID_OUT) && !is_shared_block {
            let is_forbidden = match class {
                any!(StorageClass: Function Private) => m.version() > Version::V1_4,
                StorageClass::UniformConstant if has!(m, DescriptorHeapEXT) => {
                    return if inst.is_variable() { Ok(()) } else { self.check_complete(ty) };
                }
                StorageClass::UniformConstant => true,
                any!(StorageClass: Input Output ShaderRecordBufferKHR) => false,
                _ => class == StorageClass::Workgroup,
            };
            return if is_forbidden && m.is_vulkan() { self.check_plain(ty, class) } else { Ok(()) };
        }
        if m.relaxes(Relaxation::SkipBlockLayout) {
            return Ok(());
        }
        // An array of blocks is one of descriptors, and has no layout itself.
        if m.is_block(m.element(ty)) && class != StorageClass::PhysicalStorageBuffer {
            ty = m.element(ty);
        }
        if !m.is_block(ty) && (inst.is_variable() || !m.is_vulkan()) {
            return Ok(());
        }
        ensure!(class != StorageClass::StorageBuffer || !m.is_decorated(ty, Decoration::BufferBlock),
            ["3.20"] "a BufferBlock is in Uniform, not StorageBuffer"; "make %{ty} a Block");
        self.check_complete(ty)?;
        if !m.is_vulkan() {
            return Ok(());
        }
        let rules = Rules {
            extended: class == StorageClass::Uniform
                && !m.is_decorated(ty, Decoration::BufferBlock)
                && !m.relaxes(Relaxation::UniformBufferStandardLayout),
            relaxed: m.relaxes(Relaxation::BlockLayout) || m.env().api_version() >= (1, 1),
            scalar: m.relaxes(if is_shared_block {
                Relaxation::WorkgroupScalarBlockLayout
            } else {
                Relaxation::ScalarBlockLayout
            }),
        };
        let known = self.checkers.iter().position(|it| it.0 == rules).unwrap_or_else(|| {
            self.checkers.push((rules, [Checker::new(m, rules).relaxing_structs(), Checker::new(m, rules)]));
            self.checkers.len() - 1
        });
        let [tolerant, strict] = &mut self.checkers[known].1;
        let check = |checker: &mut Checker<V>| {
            checker.check(ty).map_err(|misplaced| describe(m, misplaced, rules, class))
        };
        check(tolerant)?;
        if m.advises() {
            m.advise(inst, check(strict));
        }
        Ok(())
    }

    fn check_complete(&mut self, ty: u32) -> Verdict {
        let (m, def) = (self.m, self.m.def(ty));
        if !is!(def, TypeStruct TypeArray TypeRuntimeArray) || !self.complete.is_new(ty) {
            return Ok(());
        }
        if m.is_array(ty) {
            let has_stride = m.is_decorated(ty, Decoration::ArrayStride)
                || m.is_decorated(ty, Decoration::ArrayStrideIdEXT);
            ensure!(has_stride || m.is_block(def.arg(0)),
                ["2.16.2"] "the array %{ty} is laid out, so it needs an ArrayStride");
            return self.check_complete(def.arg(0));
        }
        for (index, &member) in (0..).zip(def.args) {
            let has = |kind| m.member_decoration(ty, index, kind).is_some();
            ensure!(has(Decoration::Offset) || has(Decoration::OffsetIdEXT),
                ["2.16.2"] "member {index} of %{ty} is laid out, so it needs an Offset";
                "decorate the member with Offset");
            if is!(m.def(member), TypeInt TypeFloat TypeVector) {
                continue;
            }
            if is!(m.def(member), TypeRuntimeArray) && m.is_vulkan() {
                let offset = |index| m.member_decoration(ty, index, Decoration::Offset);
                m.spend(def.args.len())?;
                ensure!(offset(index).is_none() || (0..index).all(|other| offset(other) <= offset(index)),
                    ["OpTypeRuntimeArray-04680"] "member {index} of %{ty} is a runtime array, so it has the largest offset");
            }
            if is!(m.def(m.innermost(member)), TypeMatrix) {
                ensure!(has(Decoration::MatrixStride),
                    ["2.16.2"] "member {index} of %{ty} is a matrix, so it needs a MatrixStride");
                ensure!(has(Decoration::RowMajor) || has(Decoration::ColMajor),
                    ["2.16.2"] "member {index} of %{ty} is a matrix, so it needs RowMajor or ColMajor");
            }
            self.check_complete(member)?;
        }
        Ok(())
    }

    fn check_plain(&mut self, ty: u32, class: StorageClass) -> Verdict {
        let (m, def) = (self.m, self.m.def(ty));
        if !is!(def, TypeStruct TypeArray TypeRuntimeArray) || !self.plain.is_new(ty) {
            return Ok(());
        }
        let own = [Decoration::Block, Decoration::BufferBlock, Decoration::ArrayStride]
            .into_iter()
            .find(|&kind| m.is_decorated(ty, kind));
        let of_members = || {
            [Decoration::Offset, Decoration::MatrixStride, Decoration::RowMajor, Decoration::ColMajor]
                .into_iter()
                .find(|&kind| m.any_member_has(ty, kind))
        };
        if let Some(kind) = own.or_else(of_members) {
            return Err(
                fault!(["None-10684"] "%{ty} has the decoration {kind}, but {class} has no explicit layout";
                "declare the type a second time without it, and copy with OpCopyLogical"),
            );
        }
        let parts = if is!(def, TypeStruct) { def.args } else { &def.args[..1] };
        parts.iter().try_for_each(|&part| self.check_plain(part, class))
    }
}

/// The storage class of an untyped pointer, and the type that an instruction sees through it.
pub fn seen_untyped(m: &impl View, inst: &Inst) -> Option<(StorageClass, u32)> {
    let (pointer, ty) = match inst.op {
        op!(BufferPointerEXT) => return m.pointer(inst.ty).filter(|&(_, pointee)| pointee != 0),
        op!(Load) => (inst.arg(0), inst.ty),
        op!(Store) => (inst.arg(0), m.type_of(inst.arg(1))),
        _ if inst.is_untyped_chain() || is!(inst, UntypedArrayLengthKHR) => (inst.arg(1), inst.arg(0)),
        _ => return None,
    };
    let (class, pointee) = m.pointer(m.type_of(pointer))?;
    (pointee == 0 || inst.is_untyped_chain()).then_some((class, ty))
}

#[cold]
fn describe(
    m: &impl View,
    Misplaced { ty, member, flaw }: Misplaced<u32>,
    rules: Rules,
    class: StorageClass,
) -> Fault {
    let what = match m.member_name(ty, member) {
        Some(name) => format!("member {member} (`{name}`) of %{ty}"),
        None if is!(m.def(ty), TypeStruct) => format!("member {member} of %{ty}"),
        None => format!("%{ty}"),
    };
    let (problem, mend) = match flaw {
        Flaw::Misaligned { offset, alignment } => (
            format!("its offset {offset} is not a multiple of {alignment}"),
            format!("move it to {}", u64::from(offset).next_multiple_of(alignment.into())),
        ),
        Flaw::Straddles { offset } => (
            format!("at offset {offset} the vector straddles 16 bytes"),
            "move it to a multiple of 16".into(),
        ),
        Flaw::Overlaps { offset, free } => (
            format!("at offset {offset} it overlaps the member before it"),
            format!("move it to {free} or later"),
        ),
        Flaw::ArrayStride { stride, alignment } | Flaw::MatrixStride { stride, alignment } => (
            format!("its stride {stride} is not a multiple of {alignment}"),
            format!("make the stride {}", u64::from(stride).next_multiple_of(alignment.into())),
        ),
        Flaw::ShortStride { stride, size } => (
            format!("its stride {stride} is less than an element"),
            format!("make the stride at least {}", size.max(1)),
        ),
    };
    let is_alignment = !rules.scalar && !matches!(flaw, Flaw::ShortStride { .. });
    let feature = if is_alignment { "; a device with scalarBlockLayout asks less" } else { "" };
    fault!([RULE] "{what} in {class} breaks the {} layout: {problem}", rules.name(); "{mend}{feature}")
}
