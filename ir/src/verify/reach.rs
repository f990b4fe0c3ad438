//! Finds and checks the types and globals that something names.
//!
//! A context also holds what is no longer used, so only what is reached is checked: depth first, each
//! thing after its parts, which also finds whatever is defined by itself.

use super::globals::GlobalChecker;
use super::{Fault, Subject, invalid, operands, require, types};
use crate::Spare;
use crate::grammar::Enumerated;
use crate::spv::Opcode;
use crate::{Attribute, Decorations, Error, GlobalKind, Module, Type, TypeKind, Value};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    /// Its parts are being checked.
    Open,
    Sound,
}

#[derive(Clone, Copy)]
enum Node {
    Type(Type),
    Global(Value),
}

/// What is to be checked, and whether its parts have been put above it.
#[derive(Clone, Copy)]
struct Pending(Node, bool);

crate::pooled!(State, Node, Pending);

pub(super) struct Reached<'a> {
    module: &'a Module,
    types: Spare<State>,
    globals: Spare<State>,
    decorations: Spare<bool>,
    checker: GlobalChecker,
    stack: Spare<Pending>,
    /// What is named in a way that may lead back, and so waits for the stack to empty.
    later: Spare<Node>,
}

impl<'a> Reached<'a> {
    /// `are_all_sound` says that all types, globals and decorations have been checked already.
    pub fn new(module: &'a Module, are_all_sound: bool) -> Self {
        let state = if are_all_sound { State::Sound } else { State::Unseen };
        let mut types = Spare::filled(state, module.cx.type_count());
        types[..Type::FIXED_COUNT].fill(State::Sound);
        Self {
            module,
            types,
            globals: Spare::filled(state, module.cx.global_count()),
            decorations: Spare::filled(are_all_sound, module.cx.decoration_list_count()),
            checker: GlobalChecker::default(),
            stack: Spare::new(),
            later: Spare::new(),
        }
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Result<(), Fault> {
        if self.types.get(ty.index()) == Some(&State::Sound) {
            Ok(())
        } else {
            self.explore(Some(Node::Type(ty)))
        }
    }

    #[inline]
    pub fn global(&mut self, value: Value) -> Result<(), Fault> {
        let is_sound = value.is_global() && self.globals.get(value.index()) == Some(&State::Sound);
        if is_sound { Ok(()) } else { self.explore(Some(Node::Global(value))) }
    }

    pub fn globals(&mut self, values: impl IntoIterator<Item = Value>) -> Result<(), Fault> {
        values.into_iter().try_for_each(|value| self.global(value))
    }

    #[inline]
    pub fn decorations(&mut self, list: Decorations) -> Result<(), Fault> {
        if list == Decorations::NONE {
            return Ok(());
        }
        self.note_decorations(list)?;
        if self.later.is_empty() { Ok(()) } else { self.explore(None) }
    }

    pub fn attribute(&mut self, attribute: &Attribute<impl Enumerated>) -> Result<(), Fault> {
        self.globals(attribute.values.iter().copied())?;
        Ok(operands::check_attribute(&self.module.cx, attribute)?)
    }

    fn note_decorations(&mut self, list: Decorations) -> Result<(), Error> {
        if list != Decorations::NONE && !std::mem::replace(&mut self.decorations[list.index()], true) {
            for decoration in self.module.cx.decorations(list) {
                operands::check_attribute(&self.module.cx, decoration)?;
                self.later.extend(decoration.values.iter().copied().map(Node::Global));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn explore(&mut self, root: Option<Node>) -> Result<(), Fault> {
        self.later.extend(root);
        while let Some(root) = self.later.pop() {
            self.stack.push(Pending(root, false));
            while let Some(&Pending(node, is_open)) = self.stack.last() {
                let step = if is_open { self.close(node) } else { self.open(node) };
                step.map_err(|error| Fault { error, subject: self.innermost_declaration() })?;
            }
        }
        Ok(())
    }

    fn state(&mut self, node: Node) -> Result<&mut State, Error> {
        let state = match node {
            Node::Type(ty) => self.types.get_mut(ty.index()),
            Node::Global(value) => {
                require!(
                    value.is_global(),
                    "a value of a function is used where only a module-level value can be"
                );
                self.globals.get_mut(value.index())
            }
        };
        state.ok_or_else(|| invalid(format_args!("a type or value of another module is used")))
    }

    fn open(&mut self, node: Node) -> Result<(), Error> {
        let cx = &self.module.cx;
        self.stack.pop();
        match (*self.state(node)?, node) {
            (State::Sound, _) => return Ok(()),
            (State::Open, Node::Type(ty)) => {
                let error = invalid(format_args!("`{}` holds itself", cx.type_name(ty)));
                return Err(error.with_help("a struct can hold a pointer to itself"));
            }
            (State::Open, Node::Global(value)) => {
                return Err(invalid(format_args!("`{}` is defined by itself", cx.global_name(value))));
            }
            (State::Unseen, _) => *self.state(node)? = State::Open,
        }
        self.stack.push(Pending(node, true));
        let height = self.stack.len();
        match node {
            Node::Type(ty) => self.open_type(ty)?,
            Node::Global(value) => self.open_global(value)?,
        }
        if self.stack.len() == height { self.close(node) } else { Ok(()) }
    }

    #[inline]
    fn push_type(&mut self, ty: Type) {
        if self.types.get(ty.index()) != Some(&State::Sound) {
            self.stack.push(Pending(Node::Type(ty), false));
        }
    }

    fn open_type(&mut self, ty: Type) -> Result<(), Error> {
        let cx = &self.module.cx;
        let data = cx.type_data(ty);
        self.note_decorations(data.decorations)?;
        match &data.kind {
            TypeKind::Struct { members } => {
                members.iter().try_for_each(|it| self.note_decorations(it.decorations))?
            }
            TypeKind::Array { length, .. } => self.push_globals(&[*length]),
            TypeKind::Generic { operands, .. } => self.push_globals(operands),
            _ => {}
        }
        match types::pointed_struct(cx, ty) {
            Some(pointee) => self.later.push(Node::Type(pointee)),
            None => cx.for_each_inner_type(&data.kind, |inner| self.push_type(inner)),
        }
        Ok(())
    }

    fn open_global(&mut self, value: Value) -> Result<(), Error> {
        let (cx, global) = (&self.module.cx, self.module.cx.global(value));
        require!(!global.is_erased(), "`{}` is used, but has been erased", cx.global_name(value));
        self.note_decorations(global.decorations)?;
        self.push_type(global.ty);
        match &global.kind {
            &GlobalKind::Type(ty) => self.stack.push(Pending(Node::Type(ty), false)),
            &GlobalKind::Function(func) => {
                require!(self.module.has_func(func), "a function is used, but has been erased");
            }
            // Debug information describes types that hold themselves.
            GlobalKind::Generic {
                opcode: Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR,
                operands,
                ..
            } => {
                self.push_globals(&operands[..operands.len().min(1)]);
                self.later.extend(operands.iter().copied().map(Node::Global));
            }
            kind => self.push_globals(kind.operands()),
        }
        Ok(())
    }

    fn push_globals(&mut self, values: &[Value]) {
        self.stack.extend(values.iter().map(|&value| Pending(Node::Global(value), false)));
    }

    fn close(&mut self, node: Node) -> Result<(), Error> {
        match node {
            Node::Type(ty) => types::check(self.module, ty)?,
            Node::Global(value) => self.checker.check(self.module, value)?,
        }
        *self.state(node)? = State::Sound;
        self.stack.pop();
        Ok(())
    }

    /// The nearest thing being checked that has an identity, and so a place of its own in a text.
    fn innermost_declaration(&self) -> Option<Subject> {
        let cx = &self.module.cx;
        self.stack.iter().rev().filter(|pending| pending.1).find_map(|&Pending(node, _)| match node {
            Node::Type(ty) => {
                matches!(cx.type_kind(ty), TypeKind::Struct { .. }).then_some(Subject::Type(ty))
            }
            Node::Global(value) => cx.global(value).is_declared().then_some(Subject::Global(value)),
        })
    }
}
