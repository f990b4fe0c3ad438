//! Holds the capabilities and extensions that a module ends up with against its target.
//!
//! That list is all that a driver goes by, so checking it costs nothing for each op. Only when something
//! is lacking is the code searched for the op to blame.

use spirl_ir::grammar::{self, Category, OperandKind, OperandWalk, Requirements, mask_bits};
use spirl_ir::rules::environments::first_version_of;
use spirl_ir::spv::{Capability, Decoration, MemoryModel, Version};
use spirl_ir::{Api, Context, Error, ErrorKind, Function, Module, Op, OpData, Role, Type, TypeKind};

pub(super) fn check(module: &Module, capabilities: &[Capability], extensions: &[&str]) -> Result<(), Error> {
    let (env, version, target) = (module.env, module.version(), module.target());
    let requires = |capability: Capability| capability.enumerant().map(|it| &it.requires);
    let too_new = |first: Version| format!("which needs SPIR-V {first}, and {env} gets {version}");
    // Vulkan has this part of SPIR-V's core only for the instructions of AMD's extension.
    let lacks_its_extension = |capability| {
        capability == Capability::Groups
            && env.api() == Api::Vulkan
            && !extensions.contains(&"SPV_AMD_shader_ballot")
    };
    // The last are the most particular, and imply the first.
    for &capability in capabilities.iter().rev() {
        let first = requires(capability).filter(|it| it.extensions.is_empty()).and_then(|it| it.version);
        let why = match first.filter(|&first| first > version) {
            _ if capability == Capability::Linkage && !env.could_have(capability) => {
                check_library(module)?;
                continue;
            }
            _ if capability == Capability::VulkanMemoryModel
                && module.memory_model() != MemoryModel::Vulkan =>
            {
                format!("which goes with the Vulkan memory model, not with {}", module.memory_model())
            }
            _ if !env.could_have(capability) || lacks_its_extension(capability) => {
                format!("which {env} does not have")
            }
            Some(first) => too_new(first),
            None if target.is_some_and(|target| !target.allows(capability)) => {
                "which the target lacks".to_owned()
            }
            None => continue,
        };
        let lack = Lack { cx: &module.cx, capabilities: vec![capability], extension: None };
        return Err(lack.blame(module, &format!("the {capability} capability, {why}")));
    }
    for &name in extensions {
        let why = match Some(first_version_of(name)).filter(|&first| first > version) {
            Some(first) => too_new(first),
            None if target.is_some_and(|target| !target.allows_extension(name)) => {
                "which the target lacks".to_owned()
            }
            None => continue,
        };
        let brings = |it: &Capability| requires(*it).is_some_and(|it| it.extensions.contains(&name));
        let capabilities: Vec<_> = capabilities.iter().copied().filter(brings).collect();
        let reason = capabilities.first().map_or(String::new(), |it| format!("the {it} capability of "));
        let lack = Lack { cx: &module.cx, capabilities, extension: Some(name) };
        return Err(lack.blame(module, &format!("{reason}the extension {name}, {why}")));
    }
    Ok(())
}

/// One that says it is a library has no environment of its own until it is linked or given a target.
fn check_library(module: &Module) -> Result<(), Error> {
    let (cx, env) = (&module.cx, module.env);
    if module.target().is_none() && module.capabilities().contains(&Capability::Linkage) {
        return Ok(());
    }
    let of_functions = module.funcs().iter().map(|&func| module[func].decorations());
    let mut marks = of_functions.chain(cx.declared().map(|value| cx.global(value).decorations));
    let symbol = marks
        .find_map(|it| grammar::decode_string(&cx.decoration(it, Decoration::LinkageAttributes)?.literals));
    let (message, remedy) = match symbol {
        _ if module.entry_points.is_empty() => {
            (format!("the module has no entry point, and {env} takes no libraries"), "add an entry point")
        }
        Some((name, _)) => {
            (format!("`{name}` is imported or exported, and {env} has no linkage"), "link the module")
        }
        None => {
            (format!("the module declares the Linkage capability, which {env} does not have"), "remove it")
        }
    };
    let help = match module.target() {
        Some(_) => format!("{remedy}, or compile a library for spv{}", module.version()),
        None => format!("{remedy}, or make it a library by declaring the Linkage capability"),
    };
    Err(Error::new(ErrorKind::Unsupported, message).with_help(help))
}

/// What the target lacks.
struct Lack<'a> {
    cx: &'a Context,
    capabilities: Vec<Capability>,
    extension: Option<&'a str>,
}

impl Lack<'_> {
    fn blame(&self, module: &Module, what: &str) -> Error {
        let cx = self.cx;
        let ops = || module.funcs().iter().flat_map(|&id| module[id].ops().map(move |op| (&module[id], op)));
        let holds = self.guilty_types();
        let typed = |(func, op): (&Function, Op)| {
            let values = func[op].results().iter().chain(&func[op].operands);
            values.map(|&value| func.type_of(cx, value)).find(|ty| holds[ty.index()])
        };
        let only_moves = |op: &OpData| op.kind.is(Role::LOAD.or(Role::STORE).or(Role::CHAIN));
        let by_type = |moves| {
            let mut suspects = ops().filter(|&(func, op)| only_moves(&func[op]) == moves);
            suspects.find_map(|place| Some((place, Some(typed(place)?))))
        };
        // The capabilities for narrow numbers in memory are about moving them, and the others about computing.
        let is_storage =
            self.capabilities.iter().any(|it| it.name().is_some_and(|name| name.contains("Storage")));
        let direct = ops().find(|&(func, op)| self.is_needed_by(func, &func[op]));
        let found = direct
            .map(|place| (place, None))
            .or_else(|| by_type(is_storage))
            .or_else(|| by_type(!is_storage));
        let Some(((func, op), ty)) = found else {
            return Error::new(ErrorKind::Unsupported, format!("the module declares {what}"));
        };
        let on = ty.map_or(String::new(), |ty| format!(" on {}", cx.type_name(ty)));
        func.error_at(cx, op, ErrorKind::Unsupported, format!("`{}`{on} needs {what}", func[op].kind.name()))
            .with_help("do without it here, or compile for a target that has it")
    }

    fn is_in(&self, requires: &Requirements) -> bool {
        requires.capabilities.iter().any(|it| self.capabilities.contains(it))
            || self.extension.is_some_and(|name| requires.extensions.contains(&name))
    }

    fn is_in_enumerant(&self, kind: OperandKind, word: u32) -> bool {
        let one = |value| kind.enumerant(value).is_some_and(|it| self.is_in(&it.requires));
        if kind.category() == Category::BitEnum { mask_bits(word).any(one) } else { one(word) }
    }

    fn is_in_instruction(&self, instruction: &grammar::Instruction, literals: &[u32]) -> bool {
        self.is_in(&instruction.requires) || self.is_in_literals(instruction.operands, literals)
    }

    fn is_in_literals(&self, operands: &'static [grammar::Operand], mut literals: &[u32]) -> bool {
        let mut walk = OperandWalk::new(operands);
        while let (Some(operand), Some(&word)) = (walk.peek(), literals.first()) {
            if operand.kind.category() != Category::Id {
                literals = &literals[1..];
                if self.is_in_enumerant(operand.kind, word) {
                    return true;
                }
            } else if operand.quantifier == grammar::Quantifier::Any {
                break;
            }
            if walk.advance(word).is_err() {
                break;
            }
        }
        false
    }

    /// Whether the grammar asks for it, for the op or for a decoration of a variable that it uses.
    fn is_needed_by(&self, func: &Function, op: &OpData) -> bool {
        let cx = self.cx;
        let Some(instruction) = op.kind.instruction() else { return false };
        let is_wide = |&value| cx.width(func.type_of(cx, value)) == Some(64);
        let globals = op.operands.iter().filter(|value| value.is_global());
        let mut marks = globals.flat_map(|&value| cx.decorations(cx.global(value).decorations));
        self.is_in_instruction(instruction, cx.literals(op.literals()))
            || self.capabilities.contains(&Capability::Int64Atomics)
                && op.kind.is(Role::ATOMIC)
                && op.operands.iter().chain(op.results()).any(is_wide)
            || marks.any(|mark| {
                mark.kind.enumerant().is_some_and(|it| {
                    self.is_in(&it.requires) || self.is_in_literals(it.parameters, &mark.literals)
                })
            })
    }

    /// By index, the types that need it, or are made of one that does.
    fn guilty_types(&self) -> Vec<bool> {
        let mut guilty = vec![false; self.cx.type_count()];
        // A struct may be declared before its members' types, so it takes a second round to see them.
        for ty in self.cx.types().chain(self.cx.types()) {
            let mut holds = self.is_needed_for(ty);
            self.cx.for_each_inner_type(self.cx.type_kind(ty), |inner| holds |= guilty[inner.index()]);
            guilty[ty.index()] = holds && !matches!(self.cx.type_kind(ty), TypeKind::Function { .. });
        }
        guilty
    }

    fn is_needed_for(&self, ty: Type) -> bool {
        // The capabilities for a width are named after it, and no other list has them.
        let is_named = |parts: &[&str]| {
            let mut names = self.capabilities.iter().filter_map(|it| it.name());
            names.any(|name| {
                parts.iter().any(|part| name == *part || name.ends_with(part) && name.contains("Storage"))
            })
        };
        match *self.cx.type_kind(ty) {
            TypeKind::Int { width: 8, .. } => is_named(&["Int8", "8BitAccess", "Constant8"]),
            TypeKind::Int { width: 16, .. } => is_named(&["Int16", "16BitAccess", "Constant16", "Output16"]),
            TypeKind::Float { width: 16 } => is_named(&["Float16", "16BitAccess", "Constant16", "Output16"]),
            TypeKind::Int { width: 64, .. } => is_named(&["Int64"]),
            TypeKind::Float { width: 64 } => is_named(&["Float64"]),
            TypeKind::Vector { count: 5.., .. } => is_named(&["Vector16", "LongVectorEXT"]),
            TypeKind::Pointer { storage, .. } => self.is_in_enumerant(OperandKind::StorageClass, storage.0),
            TypeKind::Image(image) => {
                self.is_in_enumerant(OperandKind::Dim, image.dim.0)
                    || self.is_in_enumerant(OperandKind::ImageFormat, image.format.0)
            }
            TypeKind::Generic { opcode, literals, .. } => grammar::instruction(opcode)
                .is_some_and(|it| self.is_in_instruction(it, self.cx.literals(literals))),
            _ => false,
        }
    }
}
