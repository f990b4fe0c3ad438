//! What each id of the input stands for.

use super::fault;
use spirl_ir::analysis::Node;
use spirl_ir::binary::RawInstruction;
use spirl_ir::ops::TypeKey;
use spirl_ir::{Context, Error, Name, Spare, Type, Value};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Meaning {
    #[default]
    Undefined,
    Type(Type, TypeKey),
    /// A struct that a forward pointer names, and whose members are yet to come.
    OpenStruct(Type),
    Value(Value, TypeKey),
    Label(Node),
    /// Something that no operand can name: a void result, a decoration group, or part of another function.
    Unusable,
}

impl Meaning {
    #[inline]
    pub fn of_value(cx: &Context, value: Value, ty: Type) -> Self {
        Self::Value(value, cx.type_data(ty).key)
    }

    #[inline]
    pub fn of_global(cx: &Context, value: Value) -> Self {
        Self::of_value(cx, value, cx.global(value).ty)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub meaning: Meaning,
    pub name: Option<Name>,
    /// Its latest annotation, counted from 1.
    pub last_annotation: u32,
    /// The block that defines it, counted through all functions from 1. Outside functions it is 0.
    home: u32,
    pub is_entry_point: bool,
}

spirl_ir::pooled!(Entry);

pub(super) struct Ids {
    entries: Spare<Entry>,
    bound: u32,
    /// The numbers of the first block of the function being read, and of the block being read. Outside functions they are 0.
    first_home: u32,
    home: u32,
    homes_used: u32,
    /// The blocks that define and that use a value, where the two differ and the first is not the entry.
    pub crossings: Spare<(Node, Node)>,
}

impl Ids {
    /// The table starts no larger than the input, whatever the bound claims.
    pub fn new(bound: u32, word_count: usize) -> Self {
        let entries = Spare::filled(Entry::default(), word_count.min(bound as usize));
        Self { entries, bound, first_home: 0, home: 0, homes_used: 0, crossings: Spare::new() }
    }

    /// What is defined from here on belongs to a function, which has at most this many blocks.
    pub fn enter_function(&mut self, block_count: usize) {
        self.first_home = self.homes_used + 1;
        self.homes_used += block_count.max(1) as u32;
        self.crossings.clear();
        self.enter_block(0);
    }

    #[inline]
    pub fn enter_block(&mut self, node: Node) {
        self.home = self.first_home + node;
    }

    pub fn leave_function(&mut self) {
        (self.first_home, self.home) = (0, 0);
    }

    /// Whether an entry belongs to the module, or to the function being read.
    #[inline]
    fn is_own(&self, entry: &Entry) -> bool {
        entry.home == 0 || self.first_home != 0 && entry.home >= self.first_home
    }

    #[inline]
    pub fn get(&self, id: u32) -> Entry {
        let entry = self.entries.get(id as usize).copied().unwrap_or_default();
        if self.is_own(&entry) { entry } else { Entry { meaning: Meaning::Unusable, ..entry } }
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
        let home = self.home;
        let entry = self.entry(inst, id)?;
        if !matches!(entry.meaning, Meaning::Undefined) {
            return Err(fault(inst, format!("%{id} is defined twice")));
        }
        (entry.meaning, entry.home) = (meaning, home);
        Ok(*entry)
    }

    /// Changes the meaning of an id that has been defined.
    #[inline]
    pub fn redefine(&mut self, id: u32, meaning: Meaning) {
        self.entries[id as usize].meaning = meaning;
    }

    #[inline]
    pub fn ty(&self, inst: &RawInstruction, id: u32) -> Result<Type, Error> {
        self.keyed_type(inst, id).map(|(ty, _)| ty)
    }

    #[inline(always)]
    pub fn keyed_type(&self, inst: &RawInstruction, id: u32) -> Result<(Type, TypeKey), Error> {
        match self.entries.get(id as usize) {
            Some(&Entry { meaning: Meaning::Type(ty, key), .. }) => Ok((ty, key)),
            _ => Err(self.misuse(inst, id, "a type")),
        }
    }

    /// An operand of an op in the block being read, if it is a value.
    #[inline(always)]
    pub fn operand(&mut self, id: u32) -> Option<(Value, TypeKey)> {
        let &Entry { meaning: Meaning::Value(value, key), home, .. } = self.entries.get(id as usize)? else {
            return None;
        };
        if home != self.home && home != 0 && home != self.first_home {
            self.crossings.push((home.checked_sub(self.first_home)?, self.home - self.first_home));
        }
        Some((value, key))
    }

    /// An operand. A type is one too, for the instructions that take one.
    #[inline(always)]
    pub fn value(&self, cx: &mut Context, inst: &RawInstruction, id: u32) -> Result<Value, Error> {
        match self.get(id).meaning {
            Meaning::Value(value, _) => Ok(value),
            Meaning::Type(ty, _) => Ok(cx.type_value(ty)),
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
