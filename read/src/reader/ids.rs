//! What each id of the input stands for.

use super::fault;
use spirl_ir::analysis::Node;
use spirl_ir::binary::RawInstruction;
use spirl_ir::{Context, Error, Name, Type, Value};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Meaning {
    #[default]
    Undefined,
    Type(Type),
    /// A struct that a forward pointer names, and whose members are yet to come.
    OpenStruct(Type),
    Value(Value),
    Label(Node),
    /// Something that no operand can name: a void result, a decoration group, or part of another function.
    Unusable,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub meaning: Meaning,
    pub name: Option<Name>,
    /// Its latest annotation, counted from 1.
    pub last_annotation: u32,
}

pub(super) struct Ids {
    entries: Vec<Entry>,
    bound: u32,
}

impl Ids {
    /// The table starts no larger than the input, whatever the bound claims.
    pub fn new(bound: u32, word_count: usize) -> Self {
        Self { entries: vec![Entry::default(); word_count.min(bound as usize)], bound }
    }

    #[inline]
    pub fn get(&self, id: u32) -> Entry {
        self.entries.get(id as usize).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn entry(&mut self, inst: &RawInstruction, id: u32) -> Result<&mut Entry, Error> {
        if id == 0 || id as usize >= self.entries.len() {
            self.grow(inst, id)?;
        }
        Ok(&mut self.entries[id as usize])
    }

    #[cold]
    fn grow(&mut self, inst: &RawInstruction, id: u32) -> Result<(), Error> {
        if id == 0 || id >= self.bound {
            return Err(fault(
                inst,
                format!("%{id} is not between 0 and the module's bound of {}", self.bound),
            ));
        }
        self.entries.resize(id as usize + 1, Entry::default());
        Ok(())
    }

    /// Returns the id's entry, for its name and annotations.
    #[inline(always)]
    pub fn define(&mut self, inst: &RawInstruction, id: u32, meaning: Meaning) -> Result<Entry, Error> {
        let entry = self.entry(inst, id)?;
        if !matches!(entry.meaning, Meaning::Undefined) {
            return Err(fault(inst, format!("%{id} is defined twice")));
        }
        entry.meaning = meaning;
        Ok(*entry)
    }

    /// Changes the meaning of an id that has been defined.
    #[inline]
    pub fn redefine(&mut self, id: u32, meaning: Meaning) {
        self.entries[id as usize].meaning = meaning;
    }

    #[inline]
    pub fn ty(&self, inst: &RawInstruction, id: u32) -> Result<Type, Error> {
        match self.get(id).meaning {
            Meaning::Type(ty) => Ok(ty),
            _ => Err(self.misuse(inst, id, "a type")),
        }
    }

    /// An operand. A type is one too, for the instructions that take one.
    #[inline(always)]
    pub fn value(&self, cx: &mut Context, inst: &RawInstruction, id: u32) -> Result<Value, Error> {
        match self.get(id).meaning {
            Meaning::Value(value) => Ok(value),
            Meaning::Type(ty) => Ok(cx.type_value(ty)),
            _ => Err(self.misuse(inst, id, "a value that can be used here")),
        }
    }

    #[inline]
    pub fn label(&self, inst: &RawInstruction, id: u32) -> Result<Node, Error> {
        match self.get(id).meaning {
            Meaning::Label(0) => {
                Err(fault(inst, format!("%{id} is the function's first block, which nothing may branch to")))
            }
            Meaning::Label(node) => Ok(node),
            _ => Err(self.misuse(inst, id, "a block of this function")),
        }
    }

    #[cold]
    fn misuse(&self, inst: &RawInstruction, id: u32, expected: &str) -> Error {
        match self.get(id).meaning {
            Meaning::Undefined | Meaning::OpenStruct(_) => {
                fault(inst, format!("%{id} is not defined before this use"))
            }
            _ => fault(inst, format!("%{id} is not {expected}")),
        }
    }
}
