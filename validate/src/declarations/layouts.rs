//! Offsets and strides: where they are needed, where they are forbidden, and whether they keep the rules.

use rustc_hash::{FxHashMap, FxHashSet};
use spirl_spec::rules::layout::{Checker, Flaw, Form, Member, Misplaced, Rules, Types};

use crate::prelude::*;

const RULE: &str = "Vulkan, Offset and Stride Assignment";

impl Types for Module<'_> {
    type Id = u32;

    fn form(&self, ty: u32) -> Form<u32> {
        let (def, bytes) = (self.def(ty), self.width(ty) / 8);
        match def.op {
            op!(TypeStruct) => Form::Struct { members: def.args.len() as u32 },
            op!(TypeArray TypeRuntimeArray) => Form::Array {
                element: def.arg(0),
                length: self.part_count(ty),
                stride: self.decoration(ty, Decoration::ArrayStride),
            },
            op!(TypeMatrix) => Form::Matrix { bytes, rows: self.lanes(def.arg(0)), columns: def.arg(1) },
            op!(TypePointer TypeUntypedPointerKHR TypeImage TypeSampler TypeSampledImage) => {
                Form::Vector { bytes: 8, count: 1 }
            }
            _ => Form::Vector { bytes, count: self.lanes(ty) },
        }
    }

    fn member(&self, ty: u32, index: u32) -> Member<u32> {
        let find = |kind| self.member_decoration(ty, index, kind).map(|it| it.value());
        Member {
            ty: self.def(ty).arg(index as usize),
            offset: find(Decoration::Offset),
            matrix_stride: find(Decoration::MatrixStride),
            row_major: find(Decoration::RowMajor).is_some(),
        }
    }
}

struct Layouts<'m, 'a> {
    m: &'m Module<'a>,
    checkers: FxHashMap<Rules, [Checker<'m, Module<'a>>; 2]>,
    /// The types that have every decoration that they need, and those that have none of them.
    complete: FxHashSet<u32>,
    plain: FxHashSet<u32>,
}

pub(super) fn check(m: &Module) {
    if !has!(m, Shader) || m.relaxes(Relaxation::SkipBlockLayout) {
        return;
    }
    let mut layouts = Layouts {
        m,
        checkers: FxHashMap::default(),
        complete: FxHashSet::default(),
        plain: FxHashSet::default(),
    };
    let (mut seen, has_untyped) = (FxHashSet::default(), has!(m, UntypedPointersKHR));
    for inst in m.insts() {
        let instance = match m.pointer(inst.ty) {
            Some((class, _)) if inst.is_variable() => Some((class, m.data_type(inst))),
            Some((class @ StorageClass::PhysicalStorageBuffer, pointee @ 1..)) => Some((class, pointee)),
            Some((class, pointee @ 1..)) if is!(inst, BufferPointerEXT) => Some((class, pointee)),
            _ if has_untyped => untyped_access(m, inst),
            _ => None,
        };
        if let Some((class, ty)) = instance.filter(|&instance| seen.insert(instance)) {
            m.judge_if(m.is_vulkan(), inst, layouts.check(inst, class, ty));
        }
    }
}

/// The storage class of an untyped pointer, and the type that an instruction sees through it.
fn untyped_access(m: &Module, inst: &Inst) -> Option<(StorageClass, u32)> {
    let (pointer, ty) = match inst.op {
        op!(Load) => (inst.arg(0), inst.ty),
        op!(Store) => (inst.arg(0), m.type_of(inst.arg(1))),
        _ if inst.is_untyped_chain() || is!(inst, UntypedArrayLengthKHR) => (inst.arg(1), inst.arg(0)),
        _ => return None,
    };
    let (class, pointee) = m.pointer(m.type_of(pointer))?;
    (pointee == 0 || inst.is_untyped_chain()).then_some((class, ty))
}

impl Layouts<'_, '_> {
    fn check(&mut self, inst: &Inst, class: StorageClass, mut ty: u32) -> Verdict {
        let m = self.m;
        let is_shared_block =
            class == StorageClass::Workgroup && (has!(m, WorkgroupMemoryExplicitLayoutKHR) || m.is_block(ty));
        if !storage::is(class, storage::LAID_OUT) && !is_shared_block {
            let is_forbidden = match class {
                any!(StorageClass: Function Private) => m.version > Version::V1_4,
                StorageClass::UniformConstant if has!(m, DescriptorHeapEXT) => {
                    return if inst.is_variable() { Ok(()) } else { self.check_complete(ty) };
                }
                StorageClass::UniformConstant => true,
                any!(StorageClass: Input Output ShaderRecordBufferKHR) => false,
                _ => class == StorageClass::Workgroup,
            };
            return if is_forbidden && m.is_vulkan() { self.check_plain(ty, class) } else { Ok(()) };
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
            relaxed: m.relaxes(Relaxation::BlockLayout) || m.options.env.api_version() >= (1, 1),
            scalar: m.relaxes(if is_shared_block {
                Relaxation::WorkgroupScalarBlockLayout
            } else {
                Relaxation::ScalarBlockLayout
            }),
        };
        let both = || [Checker::new(m, rules).relaxing_structs(), Checker::new(m, rules)];
        let checkers = self.checkers.entry(rules).or_insert_with(both).each_mut();
        let [tolerant, strict] =
            checkers.map(|it| it.check(ty).map_err(|misplaced| describe(m, misplaced, rules, class)));
        tolerant.map(|()| m.advise(inst, strict))
    }

    fn check_complete(&mut self, ty: u32) -> Verdict {
        let (m, def) = (self.m, self.m.def(ty));
        if !is!(def, TypeStruct TypeArray TypeRuntimeArray) || !self.complete.insert(ty) {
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
                "add `OpMemberDecorate` with the offset");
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
        if !is!(def, TypeStruct TypeArray TypeRuntimeArray) || !self.plain.insert(ty) {
            return Ok(());
        }
        let is_layout =
            |kind| matches!(kind, any!(Decoration: Block BufferBlock Offset ArrayStride MatrixStride));
        if let Some(it) = m.decorations(ty).iter().find(|it| is_layout(it.kind)) {
            return Err(
                fault!(["None-10684"] "%{ty} has the decoration {}, but {class} has no explicit layout", it.kind;
                "declare the type a second time without it, and copy with OpCopyLogical"),
            );
        }
        let parts = if is!(def, TypeStruct) { def.args } else { &def.args[..1] };
        parts.iter().try_for_each(|&part| self.check_plain(part, class))
    }
}

fn describe(
    m: &Module,
    Misplaced { ty, member, flaw }: Misplaced<u32>,
    rules: Rules,
    class: StorageClass,
) -> Fault {
    let is_name = |inst: &&Inst| is!(inst, MemberName) && inst.args.starts_with(&[ty, member]);
    let name =
        (m.error_count() < crate::module::MAX_FINDINGS).then(|| m.globals().iter().find(is_name)).flatten();
    let what = match name {
        Some(name) => format!("member {member} (`{}`) of %{ty}", name.string(2)),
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
    let feature = if is_alignment {
        "; a device with scalarBlockLayout asks less, as --scalar-block-layout does"
    } else {
        ""
    };
    fault!([RULE] "{what} in {class} breaks the {} layout: {problem}", rules.name(); "{mend}{feature}")
}
