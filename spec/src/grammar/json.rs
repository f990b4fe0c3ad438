//! Loads grammars in the JSON format of SPIRV-Headers.
//!
//! Entries are leaked, so that they are `'static` like the built-in ones and need no other types.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::kind::KindInfo;
use super::loaded::Loaded;
use super::table::Table;
use super::tables::classes::CLASSES;
use super::{
    Category, Class, Enumerant, ExtSet, Grammar, Instruction, Operand, OperandKind, Quantifier, Requirements,
};
use crate::spv::{Capability, Version};
use crate::{Error, ErrorKind, Place};

/// Of names in one table: several times what the core grammar has, and few enough for 16-bit slots.
const MAX_ENTRIES: usize = 1 << 13;

impl Grammar {
    /// Adds the instructions, operand kinds and enumerants of a file shaped like
    /// `spirv.core.grammar.json`. The file may be a whole grammar or hold only what is new, and its
    /// entries take precedence. After an error the grammar is as it was.
    ///
    /// What is loaded stays in memory until the process ends, so load once and clone the grammar.
    pub fn load_json(&mut self, json: &str) -> Result<(), Error> {
        let file = parse(json)?;
        let mut loader = Loader { grammar: self.clone(), ..Loader::default() };
        let kinds = loader.kinds(&file, true)?;
        let added = each(&file, "instructions", "opname", |entry| loader.instruction(entry, false))?;
        let instructions = merged(added, self.instructions(), |entry| entry.name);
        loader.loaded().kinds.extend(kinds);
        loader.loaded().instructions = Some(Box::leak(Box::new(instruction_table(instructions)?)));
        *self = loader.grammar;
        Ok(())
    }

    /// Adds an extended instruction set from a file shaped like `extinst.glsl.std.450.grammar.json`,
    /// in the place of any set with the same name. Otherwise like [`load_json`](Self::load_json).
    pub fn load_ext_set_json(&mut self, import_name: &str, json: &str) -> Result<(), Error> {
        let file = parse(json)?;
        let mut loader = Loader { grammar: self.clone(), ..Loader::default() };
        let kinds = loader.kinds(&file, false)?.leak();
        let instructions = each(&file, "instructions", "opname", |entry| loader.instruction(entry, true))?;
        let set = ExtSet { name: leak(import_name), kinds, instructions: instruction_table(instructions)? };
        loader.loaded().sets.insert(0, Box::leak(Box::new(set)));
        *self = loader.grammar;
        Ok(())
    }
}

#[derive(Default)]
struct Loader<'a> {
    grammar: Grammar,
    /// The file's own kinds and capabilities, which it may use before it defines them.
    kinds: FxHashMap<&'a str, OperandKind>,
    capabilities: FxHashMap<&'a str, Capability>,
}

impl<'a> Loader<'a> {
    fn loaded(&mut self) -> &mut Loaded {
        Arc::make_mut(self.grammar.loaded.get_or_insert_default())
    }

    /// Loads the file's operand kinds, and returns those that are new.
    fn kinds(&mut self, file: &'a Value, is_core: bool) -> Result<Vec<OperandKind>, Error> {
        let mut new = Vec::new();
        let declared = each(file, "operand_kinds", "kind", |entry| {
            let name = text(entry, "kind")?;
            let kind = match self.kind(name) {
                Ok(known) if is_core => known,
                _ => self.declare(entry).inspect(|&kind| new.push(kind))?,
            };
            if kind.category() != category(entry)? {
                return Err(malformed(format!("`category` must be {:?}, as it was before", kind.category())));
            }
            if self.kinds.insert(name, kind).is_some() {
                return Err(malformed("the kind is defined twice".into()));
            }
            if kind == OperandKind::Capability {
                each(entry, "enumerants", "enumerant", |entry| {
                    let value = Capability(number(entry, "value")?);
                    let names = [vec![text(entry, "enumerant")?], texts(entry, "aliases")?].concat();
                    self.capabilities.extend(names.into_iter().map(|name| (name, value)));
                    Ok(())
                })?;
            }
            Ok((kind, entry))
        })?;
        for (kind, entry) in declared {
            let added = each(entry, "enumerants", "enumerant", |entry| self.enumerant(entry))?;
            let enumerants = merged(added, self.grammar.enumerants(kind), |entry| entry.name);
            within_limit(enumerants.iter().map(|entry| entry.aliases))?;
            self.loaded().enumerants.insert(kind, Box::leak(Box::new(Table::<Enumerant>::leak(enumerants))));
        }
        Ok(new)
    }

    fn declare(&self, entry: &Value) -> Result<OperandKind, Error> {
        let category = category(entry)?;
        let bases =
            texts(entry, "bases")?.into_iter().map(|name| self.kind(name)).collect::<Result<Vec<_>, _>>()?;
        let expected = if category == Category::Composite { 2 } else { 0 };
        if bases.len() != expected
            || bases.iter().any(|base| !matches!(base.category(), Category::Id | Category::Literal))
        {
            return Err(malformed(
                "only a Composite has `bases`, and they are two kinds of id or literal".into(),
            ));
        }
        let (name, enumerants) = (leak(text(entry, "kind")?), Table::<Enumerant>::leak(Vec::new()));
        Ok(OperandKind::register(KindInfo { name, category, bases: bases.leak(), enumerants }))
    }

    fn kind(&self, name: &str) -> Result<OperandKind, Error> {
        self.kinds.get(name).copied().or_else(|| self.grammar.operand_kind(name)).ok_or_else(|| {
            malformed(format!("`{name}` is not an operand kind"))
                .suggesting(name, OperandKind::all().map(OperandKind::name))
        })
    }

    fn enumerant(&self, entry: &Value) -> Result<Enumerant, Error> {
        Ok(Enumerant {
            name: leak(text(entry, "enumerant")?),
            aliases: leak_all(texts(entry, "aliases")?),
            value: number(entry, "value")?,
            parameters: checked(self.operands(entry, "parameters")?.leak())?,
            requires: self.requirements(entry)?,
        })
    }

    fn instruction(&self, entry: &Value, extended: bool) -> Result<Instruction, Error> {
        let (name, number) = (text(entry, "opname")?, number(entry, "opcode")?);
        let is_opcode = |name: &str| matches!(name.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..]);
        if !extended && (!is_opcode(name) || number > 0xffff) {
            let error =
                malformed("an instruction's name is `Op` and a capital, and its opcode fits 16 bits".into());
            return Err(error.with_help("load an extended set together with the name that it is imported by"));
        }
        let mut operands: &'static [Operand] = self.operands(entry, "operands")?.leak();
        let mut take = |kind| {
            operands.first().is_some_and(|first| first.kind == kind) && operands.split_off_first().is_some()
        };
        let has_result_type = extended || take(OperandKind::IdResultType);
        let has_result = extended || take(OperandKind::IdResult);
        if has_result_type && !has_result {
            return Err(malformed("IdResultType must be followed by IdResult".into()));
        }
        let class =
            CLASSES.iter().find(|(tag, _)| entry["class"] == *tag).map_or(Class::Reserved, |row| row.1);
        let is_id =
            |kind: OperandKind| kind.category() == Category::Id || kind == OperandKind::PairIdRefIdRef;
        Ok(Instruction {
            name: leak(name),
            aliases: leak_all(texts(entry, "aliases")?),
            number,
            class: if extended { Class::Extended } else { class },
            has_result_type,
            has_result,
            operands: checked(operands)?,
            shape: super::entry::Shape::of(operands),
            only_ids: operands.iter().all(|operand| is_id(operand.kind)),
            requires: self.requirements(entry)?,
        })
    }

    fn operands(&self, entry: &Value, key: &str) -> Result<Vec<Operand>, Error> {
        each(entry, key, "name", |operand| {
            let kind = self.kind(text(operand, "kind")?)?;
            let quantifier = match operand["quantifier"].as_str() {
                None | Some("") => Quantifier::One,
                Some("?") => Quantifier::Optional,
                Some("*") => Quantifier::Any,
                Some(other) => {
                    return Err(malformed(format!("`{other}` is not a quantifier: those are ? and *")));
                }
            };
            let name = operand["name"].as_str().and_then(|name| name.split([',', '\n']).next());
            Ok(Operand {
                kind,
                quantifier,
                name: name.map_or(kind.name(), |name| leak(name.trim_matches(['\'', ' ']))),
            })
        })
    }

    fn requirements(&self, entry: &Value) -> Result<Requirements, Error> {
        let capability = |name| {
            let known =
                || Some(Capability(self.grammar.enumerant_named(OperandKind::Capability, name)?.value));
            let found = self.capabilities.get(name).copied().or_else(known);
            found.ok_or_else(|| malformed(format!("`{name}` is not a capability")))
        };
        let version = |key, absent| match entry[key].as_str() {
            None => Ok(absent),
            Some("None") => Ok(None),
            Some(text) => Version::from_name(text)
                .map(Some)
                .ok_or_else(|| malformed(format!("`{text}` is not a version"))),
        };
        let extensions = leak_all(texts(entry, "extensions")?);
        Ok(Requirements {
            capabilities: texts(entry, "capabilities")?
                .into_iter()
                .map(capability)
                .collect::<Result<Vec<_>, _>>()?
                .leak(),
            extensions,
            version: version("version", extensions.is_empty().then_some(Version::V1_0))?,
            last_version: version("lastVersion", None)?,
        })
    }
}

/// Refuses a list that could not be decoded without guessing.
fn checked(operands: &'static [Operand]) -> Result<&'static [Operand], Error> {
    if operands
        .iter()
        .any(|operand| matches!(operand.kind, OperandKind::IdResultType | OperandKind::IdResult))
    {
        return Err(malformed("a result type and a result come before all other operands".into()));
    }
    let may_follow = |before: &Operand, after: &Operand| match before.quantifier {
        Quantifier::One => true,
        Quantifier::Optional => after.quantifier != Quantifier::One,
        Quantifier::Any => false,
    };
    match operands.is_sorted_by(may_follow) {
        true => Ok(operands),
        false => {
            Err(malformed("optional operands come after required ones, and a repeated one comes last".into()))
        }
    }
}

fn merged<T: Clone>(mut added: Vec<T>, known: &[T], name: fn(&T) -> &'static str) -> Vec<T> {
    let names: FxHashSet<_> = added.iter().map(name).collect();
    added.extend(known.iter().filter(|entry| !names.contains(name(entry))).cloned());
    added
}

fn instruction_table(entries: Vec<Instruction>) -> Result<Table<Instruction>, Error> {
    within_limit(entries.iter().map(|entry| entry.aliases))?;
    Ok(Table::<Instruction>::leak(entries))
}

fn within_limit(aliases: impl Iterator<Item = &'static [&'static str]>) -> Result<(), Error> {
    let names: usize = aliases.map(|of_entry| 1 + of_entry.len()).sum();
    if names > MAX_ENTRIES { Err(too_many()) } else { Ok(()) }
}

fn parse(json: &str) -> Result<Value, Error> {
    let file: Value = serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
        let message = error.to_string();
        let reason = message.split(" at line ").next().unwrap_or_default();
        let place =
            Place::Text { line: error.line().max(1) as u32, column: error.column().max(1) as u32, length: 1 };
        malformed(format!("the grammar is not JSON: {reason}")).at(place)
    })?;
    if file["instructions"].is_null() && file["operand_kinds"].is_null() {
        return Err(malformed("the grammar has neither `instructions` nor `operand_kinds`".into()));
    }
    Ok(file)
}

/// Reads each item of the list `key`, which may be absent. An error names the item by its `label`.
fn each<'a, T>(
    entry: &'a Value,
    key: &str,
    label: &str,
    mut read: impl FnMut(&'a Value) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let items = match &entry[key] {
        Value::Null => return Ok(Vec::new()),
        Value::Array(items) if items.len() > MAX_ENTRIES => return Err(too_many()),
        Value::Array(items) => items,
        _ => return Err(malformed(format!("`{key}` must be a list"))),
    };
    let placed = |(position, item): (usize, &'a Value)| {
        read(item).map_err(|error| match item[label].as_str() {
            Some(name) => error.with_note(format!("in `{name}` of `{key}`")),
            None => error.with_note(format!("in item {} of `{key}`", position + 1)),
        })
    };
    items.iter().enumerate().map(placed).collect()
}

fn text<'a>(entry: &'a Value, key: &str) -> Result<&'a str, Error> {
    entry[key].as_str().ok_or_else(|| malformed(format!("`{key}` must be a string")))
}

fn texts<'a>(entry: &'a Value, key: &str) -> Result<Vec<&'a str>, Error> {
    each(entry, key, "", |item| item.as_str().ok_or_else(|| malformed("expected a string".into())))
}

/// Masks have their values as strings, in hexadecimal.
fn number(entry: &Value, key: &str) -> Result<u32, Error> {
    let value = entry[key].as_u64().or_else(|| super::NumberType::U32.parse(entry[key].as_str()?).ok());
    value
        .and_then(|value| value.try_into().ok())
        .ok_or_else(|| malformed(format!("`{key}` must be a 32-bit number")))
}

fn category(entry: &Value) -> Result<Category, Error> {
    Ok(match text(entry, "category")? {
        "Id" => Category::Id,
        "Literal" => Category::Literal,
        "ValueEnum" => Category::ValueEnum,
        "BitEnum" => Category::BitEnum,
        "Composite" => Category::Composite,
        other => return Err(malformed(format!("`{other}` is not a category of operand"))),
    })
}

fn leak(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn leak_all(texts: Vec<&str>) -> &'static [&'static str] {
    texts.into_iter().map(leak).collect::<Vec<_>>().leak()
}

fn too_many() -> Error {
    Error::new(
        ErrorKind::Limit,
        format!("a list of a grammar can have at most {MAX_ENTRIES} entries, aliases included"),
    )
}

fn malformed(message: String) -> Error {
    Error::new(ErrorKind::Syntax, message)
}
