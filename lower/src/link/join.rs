//! Joins modules into one, putting each export in the place of its imports.
//!
//! All are first copied into one context, where their types can be compared. A second copy then leaves
//! out the imports, and the later of two globals or structs that are the same thing.

use super::copy::{copy_module, empty_like};
use super::symbols::{Symbol, drop_idle_linkage, hide_exports, symbols, undecorate};
use super::unify::{are_same_decorations, unify};
use crate::cleanup::dead_globals::dead_globals;
use crate::support::distinguish_names;
use rustc_hash::FxHashMap;
use spirl_ir::analysis::Substitutes;
use spirl_ir::analysis::workgroup_size;
use spirl_ir::ops::Stages;
use spirl_ir::spv::{
    AddressingModel, Capability, Decoration, ExecutionMode, LinkageType, StorageClass, Version,
};
use spirl_ir::{Attribute, Context, Error, ErrorKind, GlobalKind, Module, Value};

/// Links modules by the names in their `LinkageAttributes`.
///
/// ```
/// let library = spirl::text::parse(r#"spirl 1; func @one() -> u32 [LinkageAttributes("one", Export)] { return 1 }"#)?;
/// let program = spirl::text::parse(
///     r#"spirl 1; entry GLCompute @main
///     func @one() -> u32 [LinkageAttributes("one", Import)]
///     func @main() mode LocalSize(1, 1, 1) { %x = call @one() }"#,
/// )?;
/// let module = spirl::Linker::new().input("program", program).input("library", library).link()?;
/// assert!(module.funcs().iter().all(|&func| !module[func].is_declaration()));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Linker {
    inputs: Vec<(String, Module)>,
    keeps_exports: bool,
    allows_unresolved: bool,
}

impl Linker {
    /// A linker without inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module. Errors call it by `name`.
    pub fn input(mut self, name: impl Into<String>, module: Module) -> Self {
        self.inputs.push((name.into(), module));
        self
    }

    /// Sets whether exports stay exports. They do anyway if there is no entry point.
    pub fn keep_exports(self, keeps_exports: bool) -> Self {
        Self { keeps_exports, ..self }
    }

    /// Sets whether an import that nothing exports stays an import, instead of being an error.
    pub fn allow_unresolved(self, allows_unresolved: bool) -> Self {
        Self { allows_unresolved, ..self }
    }

    /// The linked module, in the newest version of any input, without the code that nothing uses.
    pub fn link(mut self) -> Result<Module, Error> {
        for (name, module) in &self.inputs {
            spirl_ir::verify(module).map_err(|error| error.with_note(format!("in {name}")))?;
        }
        let mut all = self.header()?;
        self.separate_workgroup_sizes(all.version())?;
        // For each input, the first of the module-level values that come after it.
        let mut ends = Vec::new();
        for (_, module) in &self.inputs {
            copy_module(module, &Substitutes::default(), &mut all)?;
            ends.push(all.cx.global_count());
        }
        let input_of = |value: Value| ends.partition_point(|&end| end <= value.index());
        let name_of = |value: Value| self.inputs[input_of(value)].0.as_str();
        check_entry_points(&all, name_of)?;
        let mut substitutes = merge_shared(&all.cx, input_of);
        resolve(&all, &mut substitutes, name_of)?;

        let mut linked = empty_like(&all);
        copy_module(&all, &substitutes, &mut linked)?;
        if !self.keeps_exports && !linked.entry_points.is_empty() {
            hide_exports(&mut linked);
        }
        dead_globals(&mut linked)?;
        if !self.allows_unresolved {
            self.check_resolved(&linked)?;
        }
        // What is left to link makes it a library, whether or not its inputs said that they were.
        linked.require_capability(Capability::Linkage);
        drop_idle_linkage(&mut linked);
        if linked.is_kernel() {
            distinguish_names(&mut linked);
        }
        spirl_ir::verify(&linked).map(|()| linked)
    }

    /// An empty module with the header that suits all inputs.
    fn header(&self) -> Result<Module, Error> {
        let (first_name, first) =
            self.inputs.first().ok_or_else(|| Error::new(ErrorKind::Misuse, "there is nothing to link"))?;
        let mut all = empty_like(first);
        for (name, module) in &self.inputs[1..] {
            let differ = |what, a: &dyn std::fmt::Display, b: &dyn std::fmt::Display| {
                Error::new(
                    ErrorKind::Invalid,
                    format!("the {what} models differ: {first_name} has {a}, and {name} has {b}"),
                )
            };
            if module.memory_model() != first.memory_model() {
                return Err(differ("memory", &first.memory_model(), &module.memory_model()));
            }
            all.set_addressing(match (all.addressing(), module.addressing()) {
                (a, b) if a == b => a,
                (AddressingModel::Logical, wider @ AddressingModel::PhysicalStorageBuffer64)
                | (wider @ AddressingModel::PhysicalStorageBuffer64, AddressingModel::Logical) => wider,
                _ => return Err(differ("addressing", &first.addressing(), &module.addressing())),
            });
            // A built part has left its marks and capabilities to spirl.
            if module.provenance() == spirl_ir::Provenance::Built {
                all.set_provenance(module.provenance());
            }
            all.set_version(all.version().max(module.version()));
            all.env = if all.version() > all.env.version() { module.env } else { all.env };
            module.capabilities().iter().for_each(|&capability| all.require_capability(capability));
            module.extensions().iter().for_each(|extension| all.require_extension(extension));
        }
        Ok(all)
    }

    /// A constant that is the built-in `WorkgroupSize` would set the size of the other inputs' entry points too.
    fn separate_workgroup_sizes(&mut self, version: Version) -> Result<(), Error> {
        let starts = |module: &Module| -> Vec<_> {
            let entries =
                module.entry_points.iter().filter(|it| Stages::of(it.model).intersects(Stages::WORKGROUPS));
            entries.map(|entry| entry.func).collect()
        };
        let is_shared = self.inputs.iter().filter(|(_, module)| !starts(module).is_empty()).count() > 1;
        for (name, module) in &mut self.inputs {
            let Some(constant) = module.cx.size_constant().filter(|_| is_shared || starts(module).is_empty())
            else {
                continue;
            };
            for start in starts(module) {
                let size = workgroup_size(module, start, Some(constant));
                let words = size
                    .and_then(|size| size.iter().map(|&it| module.cx.as_u32(it)).collect::<Option<Vec<_>>>());
                let mode = match (words, size) {
                    (Some(words), _) => Attribute::new(ExecutionMode::LocalSize, &words),
                    (None, Some(size)) if version >= Version::V1_6 => Attribute {
                        values: size[..].into(),
                        ..Attribute::new(ExecutionMode::LocalSizeId, &[])
                    },
                    _ => {
                        let message = format!(
                            "the specialised workgroup size of {name} would apply to the other inputs too"
                        );
                        return Err(Error::new(ErrorKind::Unsupported, message)
                            .with_help("set its constants first, or use SPIR-V 1.6"));
                    }
                };
                module[start]
                    .modes_mut()
                    .retain(|it| !matches!(it.kind, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId));
                module[start].modes_mut().push(mode);
            }
            undecorate(module, constant, Decoration::BuiltIn);
        }
        Ok(())
    }

    fn check_resolved(&self, linked: &Module) -> Result<(), Error> {
        // A kernel imports its built-ins from the device.
        let is_built_in =
            |value| linked.cx.decoration(linked.cx.global(value).decorations, Decoration::BuiltIn).is_some();
        let is_open = |symbol: &Symbol| symbol.linkage == LinkageType::Import && !is_built_in(symbol.value);
        let Some(Symbol { name, .. }) = symbols(linked).into_iter().find(is_open) else { return Ok(()) };
        let all: Vec<_> = self
            .inputs
            .iter()
            .flat_map(|(input, module)| symbols(module).into_iter().map(move |it| (input, it)))
            .collect();
        let importer = all.iter().find(|(_, symbol)| symbol.name == name).map_or("", |(input, _)| input);
        let exports = all.iter().filter(|(_, symbol)| symbol.linkage != LinkageType::Import);
        Err(Error::new(ErrorKind::Invalid, format!("{importer} imports `{name}`, and nothing exports it"))
            .with_help("add the module that has it, or allow partial linkage")
            .suggesting(&name, exports.map(|(_, symbol)| symbol.name.as_str())))
    }
}

fn check_entry_points<'a>(all: &Module, name_of: impl Fn(Value) -> &'a str) -> Result<(), Error> {
    let mut seen = FxHashMap::default();
    for entry in &all.entry_points {
        let input = name_of(all[entry.func].value());
        if let Some(first) = seen.insert((entry.model, &entry.name), input) {
            let message =
                format!("{first} and {input} both have a {} entry point `{}`", entry.model, entry.name);
            return Err(Error::new(ErrorKind::Invalid, message));
        }
    }
    Ok(())
}

/// Makes one of what several inputs declare alike for the host: constants, built-ins, bindings and push constants.
fn merge_shared(cx: &Context, input_of: impl Fn(Value) -> usize) -> Substitutes {
    let mut substitutes = Substitutes::default();
    let mut slots: FxHashMap<_, Vec<Value>> = FxHashMap::default();
    for value in cx.declared() {
        let global = cx.global(value);
        let kinds = [Decoration::SpecId, Decoration::BuiltIn, Decoration::DescriptorSet, Decoration::Binding];
        let (numbers, storage) =
            (kinds.map(|kind| cx.decoration_word(global.decorations, kind)), cx.storage_class(global.ty));
        let is_shared = numbers != [None; 4] || storage == Some(StorageClass::PushConstant);
        if !is_shared
            || !matches!(global.kind, GlobalKind::Spec(_) | GlobalKind::Variable { initializer: None })
        {
            continue;
        }
        let earlier = slots.entry((numbers, storage)).or_default();
        let twin = earlier.iter().copied().find(|&twin| {
            let other = cx.global(twin);
            input_of(twin) != input_of(value)
                && other.kind == global.kind
                && are_same_decorations(cx, other.decorations, global.decorations)
                && unify(cx, &mut substitutes, other.ty, global.ty).is_ok()
        });
        match twin {
            Some(twin) => _ = substitutes.values.insert(value, twin),
            None => earlier.push(value),
        }
    }
    substitutes
}

/// Puts exports in the place of imports, and the first of several that are defined alike in the place of the rest.
fn resolve<'a>(
    all: &Module,
    substitutes: &mut Substitutes,
    name_of: impl Fn(Value) -> &'a str,
) -> Result<(), Error> {
    let (cx, mut symbols) = (&all.cx, symbols(all));
    symbols.retain(|symbol| !substitutes.values.contains_key(&symbol.value));
    symbols
        .sort_by_key(|symbol| (symbol.linkage == LinkageType::Import, symbol.linkage != LinkageType::Export));
    let mut chosen: FxHashMap<&str, &Symbol> = FxHashMap::default();
    for symbol in &symbols {
        let (name, first) = (&symbol.name, *chosen.entry(&symbol.name).or_insert(symbol));
        let [first_input, input] = [first.value, symbol.value].map(&name_of);
        let [wanted, found] = [first.value, symbol.value].map(|value| cx.global(value).ty);
        if first.value == symbol.value {
            continue;
        } else if symbol.linkage == LinkageType::Export {
            return Err(Error::new(
                ErrorKind::Invalid,
                format!("{first_input} and {input} both export `{name}`"),
            ));
        }
        if let Err(inner) = unify(cx, substitutes, wanted, found) {
            let [wanted_name, found_name] = [wanted, found].map(|ty| cx.type_name(ty));
            let message =
                format!("`{name}` is `{wanted_name}` in {first_input}, but `{found_name}` in {input}");
            return Err(Error::new(ErrorKind::Invalid, message).with_note(difference(cx, inner)));
        }
        substitutes.values.insert(symbol.value, first.value);
    }
    Ok(())
}

fn difference(cx: &Context, pair: [spirl_ir::Type; 2]) -> String {
    let [a, b] = pair.map(|ty| match cx.type_kind(ty) {
        spirl_ir::TypeKind::Struct { members } => {
            let offset =
                |offset: Option<u32>| offset.map_or(String::new(), |offset| format!(" offset {offset}"));
            let members: Vec<String> =
                members.iter().map(|it| cx.type_name(it.ty) + &offset(it.offset)).collect();
            format!("{} {{ {} }}", cx.type_name(ty), members.join(", "))
        }
        _ => cx.type_name(ty),
    });
    if a == b {
        format!("the two `{a}` have different decorations or lengths")
    } else {
        format!("`{a}` is not `{b}`")
    }
}
