//! What a module allows of its float ops, unless an op's own decorations say otherwise.

use spirl_ir::spv::{ExecutionMode, FPFastMathMode};
use spirl_ir::{Context, Flags, Function, GlobalKind, Module, OpKind, Type, TypeKind, Value};

/// The least that any entry point allows, since functions may be shared.
///
/// A shader gets Vulkan's rules, which allow everything, and a kernel gets none.
#[derive(Clone, Copy)]
pub(super) struct FloatDefaults {
    by_type: [Flags; WIDTHS.len() + 1],
    are_equal: bool,
}

/// The types that a default can name. The last place is for all other encodings.
const WIDTHS: [Type; 3] = [Type::F16, Type::F32, Type::F64];

fn place(ty: Type) -> usize {
    WIDTHS.iter().position(|&float| float == ty).unwrap_or(WIDTHS.len())
}

impl FloatDefaults {
    pub fn new(module: &Module) -> Self {
        let mut all = [if module.is_kernel() { Flags::NONE } else { Flags::FAST }; WIDTHS.len() + 1];
        for modes in module.funcs().iter().map(|&func| module[func].modes()) {
            // An entry point with any default gives the types without one no freedom.
            let mut stated = None;
            for mode in modes {
                match (mode.kind, &mode.values[..]) {
                    (ExecutionMode::SignedZeroInfNanPreserve, _) => {
                        all = all.map(|flags| {
                            flags.without(Flags::NOT_NAN | Flags::NOT_INF | Flags::NO_SIGNED_ZERO)
                        });
                    }
                    (ExecutionMode::FPFastMathDefault, &[ty, mask]) => {
                        let stated = stated.get_or_insert([Flags::NONE; WIDTHS.len() + 1]);
                        if let Some(&GlobalKind::Type(ty)) = module.cx.global_kind(ty)
                            && place(ty) < WIDTHS.len()
                        {
                            let mask = FPFastMathMode(module.cx.as_u32(mask).unwrap_or(0));
                            stated[place(ty)] = Flags::from_fast_math_mode(mask);
                        }
                    }
                    _ => {}
                }
            }
            all.iter_mut().zip(stated.into_iter().flatten()).for_each(|(flags, own)| *flags = *flags & own);
        }
        Self { by_type: all, are_equal: all.iter().all(|&flags| flags == all[0]) }
    }

    /// The flags of an op with these operands and this result type.
    #[inline(always)]
    pub fn of(&self, cx: &Context, func: &Function, kind: OpKind, operands: &[Value], ty: Type) -> Flags {
        let flags = match self.are_equal {
            true => self.by_type[0],
            false => self.of_types(cx, &mut operands.iter().map(|&it| func.type_of(cx, it)).chain([ty])),
        };
        if kind.is_float_math() { flags } else { Flags::NONE }
    }

    #[cold]
    fn of_types(&self, cx: &Context, types: &mut dyn Iterator<Item = Type>) -> Flags {
        let scalars =
            types.map(|ty| std::iter::successors(Some(ty), |&ty| cx.part_type(ty, 0)).last().unwrap_or(ty));
        let floats = scalars.filter(|&ty| !matches!(cx.type_kind(ty), TypeKind::Bool | TypeKind::Int { .. }));
        floats.fold(Flags::FAST, |flags, ty| flags & self.by_type[place(ty)])
    }
}
