//! Whether a module can tell the size of its subgroups, which SPIR-V 1.6 lets a driver choose.

use crate::grammar::Class;
use crate::spv::{BuiltIn, Decoration, Opcode};
use crate::{Module, OpKind, Target, TypeKind};

/// Whether it has an op across a subgroup, a matrix that one holds, or a built-in that describes one.
pub(crate) fn uses_subgroups(module: &Module) -> bool {
    let cx = &module.cx;
    let describes_one = |value| {
        cx.decoration_word(cx.global(value).decorations, Decoration::BuiltIn).map(BuiltIn).is_some_and(|it| {
            matches!(
                it,
                BuiltIn::SubgroupSize
                    | BuiltIn::NumSubgroups
                    | BuiltIn::SubgroupId
                    | BuiltIn::SubgroupLocalInvocationId
            ) || (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&it)
        })
    };
    let matrices = [Opcode::TypeCooperativeMatrixKHR, Opcode::TypeCooperativeMatrixNV];
    let is_matrix =
        |ty| matches!(cx.type_kind(ty), TypeKind::Generic { opcode, .. } if matrices.contains(opcode));
    cx.declared().any(describes_one) || cx.types().any(is_matrix) || has_op(module, OpKind::is_collective)
}

/// Whether it has an op that came with SPIR-V 1.6, and the target lacks the extension that had it before.
pub(crate) fn needs_1_6(module: &Module, target: &Target) -> bool {
    let lacks = |name: &&str| !target.allows_extension(name);
    target.extensions.is_some()
        && has_op(module, |kind| {
            kind.instruction().is_some_and(|it| {
                let of_capabilities = it.requires.capabilities.iter().filter_map(|it| it.enumerant());
                let mut extensions = of_capabilities.flat_map(|it| it.requires.extensions);
                it.requires.version == Some(crate::spv::Version::V1_6)
                    && it.requires.extensions.iter().all(lacks)
                    && extensions.all(lacks)
            })
        })
}

fn has_op(module: &Module, wanted: impl Fn(OpKind) -> bool + Copy) -> bool {
    module.funcs().iter().any(|&func| module[func].ops_of(wanted).next().is_some())
}

impl OpKind {
    /// Whether it works across a subgroup or a workgroup, with or without a row.
    #[doc(hidden)]
    pub fn is_collective(self) -> bool {
        self.opcode()
            .and(self.instruction())
            .is_some_and(|it| matches!(it.class, Class::NonUniform | Class::Group))
    }
}
