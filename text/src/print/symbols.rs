//! Gives each value and type the text that stands for it, and defines those that need a name.
//!
//! A type or constant is spelled out where it is used, unless it is long: then it is defined once,
//! which keeps the text linear however much is shared. Definitions come after those that they need.

use rustc_hash::FxHashMap;
use spirl_ir::spell::{Names, Speller, write_name};
use spirl_ir::{Context, Function, GlobalKind, Member, Module, Name, Type, TypeKind, Value};
use std::fmt::Write;
use std::ops::Range;

/// The most bytes of a type, constant or string that is spelled out at each use.
const LONGEST_INLINE: usize = 100;

/// The most bytes of a name that is spelled out at each use, and how many characters of a longer one are.
const LONGEST_NAME: usize = 200;
const STEM: usize = 40;

/// Runs `write`, which spells a symbol, at its definition. There a long name is whole.
pub(super) fn defining(speller: &mut Speller, name: Option<Name>, write: impl FnOnce(&mut Speller)) {
    let (start, name) = (speller.out.len(), name.map(|name| speller.cx.name(name)));
    write(speller);
    if let Some((name, end)) =
        name.filter(|name| name.len() > LONGEST_NAME).zip(speller.out[start..].rfind("##"))
    {
        let number = speller.out.split_off(start + end);
        speller.out.truncate(start + 1);
        write_name(name, speller.out);
        speller.out.push_str(&number);
    }
}

/// Hands out the symbols of one sigil, each once.
struct Namespace<'m> {
    sigil: char,
    uses: FxHashMap<&'m str, u32>,
    next_number: u32,
    long_names: u32,
}

impl<'m> Namespace<'m> {
    fn new(sigil: char) -> Self {
        Self { sigil, uses: FxHashMap::default(), next_number: 0, long_names: 0 }
    }

    fn write_fresh(&mut self, name: Option<&'m str>, out: &mut String) {
        out.push(self.sigil);
        let Some(name) = name else {
            let _ = write!(out, "{}", self.next_number);
            self.next_number += 1;
            return;
        };
        if name.len() > LONGEST_NAME {
            write_name(&name.chars().take(STEM).collect::<String>(), out);
            self.long_names += 1;
            let _ = write!(out, "##{}", self.long_names);
            return;
        }
        write_name(name, out);
        let uses = self.uses.entry(name).and_modify(|uses| *uses += 1).or_insert(1);
        if *uses > 1 {
            let _ = write!(out, "#{uses}");
        }
    }

    fn fresh(&mut self, name: Option<&'m str>) -> String {
        let mut symbol = String::new();
        self.write_fresh(name, &mut symbol);
        symbol
    }
}

#[derive(Clone, Copy)]
enum Node {
    Type(Type),
    Global(Value),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unseen,
    /// It waits for its parts.
    Open,
    Settled,
}

#[derive(Clone, Default)]
struct Entry {
    state: State,
    /// A struct has its name here before it is settled.
    text: String,
}

/// The texts known so far. As [`Names`], it notes what is not among them.
struct Table<'m> {
    cx: &'m Context,
    types: Vec<Entry>,
    globals: Vec<Entry>,
    type_names: Namespace<'m>,
    missing: Vec<Node>,
    /// A pointer needs only the name of its struct, whose definition can wait.
    is_in_pointer: bool,
    pointed_to: Vec<Node>,
}

pub(super) struct Symbols<'m> {
    table: Table<'m>,
    global_names: Namespace<'m>,
    definitions: String,
    func: Option<&'m Function>,
    local_names: Namespace<'m>,
    /// Where each value of the function has its symbol in `local_text`.
    locals: Vec<Range<usize>>,
    local_text: String,
}

impl<'m> Symbols<'m> {
    pub fn new(module: &'m Module) -> Self {
        let cx = &module.cx;
        let (mut globals, mut global_names) =
            (vec![Entry::default(); cx.global_count()], Namespace::new('@'));
        let functions = module.funcs().iter().map(|&func| (module[func].value(), module[func].name));
        for (value, name) in functions.chain(cx.declared().map(|value| (value, cx.global(value).name))) {
            let text = global_names.fresh(name.map(|name| cx.name(name)));
            globals[value.index()] = Entry { state: State::Settled, text };
        }
        let table = Table {
            cx,
            types: vec![Entry::default(); cx.type_count()],
            globals,
            type_names: Namespace::new('$'),
            missing: Vec::new(),
            is_in_pointer: false,
            pointed_to: Vec::new(),
        };
        Self {
            table,
            global_names,
            definitions: String::new(),
            func: None,
            local_names: Namespace::new('%'),
            locals: Vec::new(),
            local_text: String::new(),
        }
    }

    /// The `struct`, `type` and `const` items for all that has been written.
    pub fn into_definitions(self) -> String {
        self.definitions
    }

    /// Forgets the last function's values, and names these, in this order.
    pub fn enter_function(&mut self, func: &'m Function, values: impl Iterator<Item = Value>) {
        (self.func, self.local_names) = (Some(func), Namespace::new('%'));
        self.local_text.clear();
        self.locals = vec![0..0; func.value_count()];
        for value in values {
            let (start, name) =
                (self.local_text.len(), func[value].name.map(|name| self.table.cx.name(name)));
            self.local_names.write_fresh(name, &mut self.local_text);
            self.locals[value.index()] = start..self.local_text.len();
        }
    }

    /// Whether a value is module-level, or something in the function defines it.
    pub fn is_defined(&self, value: Value) -> bool {
        self.resolve(value).is_some()
    }

    fn resolve(&self, value: Value) -> Option<Value> {
        if value.is_global() {
            return Some(value);
        }
        let value = self.func.filter(|func| func.owns(value))?.resolve(value);
        (value.is_global() || !self.locals.get(value.index())?.is_empty()).then_some(value)
    }

    fn write(&mut self, node: Node, out: &mut String) {
        if self.table.entry(node).state != State::Settled {
            self.table.pointed_to.push(node);
            while let Some(root) = self.table.pointed_to.pop() {
                self.settle(root);
            }
        }
        out.push_str(&self.table.entry(node).text);
    }

    /// Spells each thing once to learn what it lacks, and again when that is settled.
    fn settle(&mut self, root: Node) {
        let mut stack = vec![root];
        while let Some(&node) = stack.last() {
            if self.table.entry(node).state == State::Settled {
                stack.pop();
                continue;
            }
            self.table.entry(node).state = State::Open;
            let text = self.table.spell(node);
            if self.table.missing.is_empty() {
                self.define(node, text);
            }
            stack.extend(self.table.missing.drain(..).rev());
        }
    }

    fn define(&mut self, node: Node, text: String) {
        let cx = self.table.cx;
        let alias = match node {
            Node::Type(ty) if is_struct(cx, ty) => {
                self.definitions.push_str(&text);
                self.table.entry(node).state = State::Settled;
                return;
            }
            Node::Global(value) if matches!(cx.global(value).kind, GlobalKind::ExtSet(_)) => {
                let name = cx
                    .as_str(value)
                    .unwrap_or("")
                    .rsplit('.')
                    .find(|part| part.starts_with(char::is_uppercase));
                Some(("const", self.global_names.fresh(name)))
            }
            _ if text.len() <= LONGEST_INLINE => None,
            Node::Type(_) => Some(("type", self.table.type_names.fresh(None))),
            Node::Global(_) => Some(("const", self.global_names.fresh(None))),
        };
        if let Some((keyword, symbol)) = &alias {
            let _ = writeln!(self.definitions, "{keyword} {symbol} = {text}");
        }
        *self.table.entry(node) =
            Entry { state: State::Settled, text: alias.map_or(text, |(_, symbol)| symbol) };
    }
}

impl Names for Symbols<'_> {
    fn ty(&mut self, ty: Type, out: &mut String) {
        self.write(Node::Type(ty), out);
    }

    fn value(&mut self, value: Value, out: &mut String) {
        match self.resolve(value) {
            Some(value) if value.is_global() => self.write(Node::Global(value), out),
            Some(value) => out.push_str(&self.local_text[self.locals[value.index()].clone()]),
            None => out.push_str("%?"),
        }
    }
}

impl Table<'_> {
    fn entry(&mut self, node: Node) -> &mut Entry {
        match node {
            Node::Type(ty) => &mut self.types[ty.index()],
            Node::Global(value) => &mut self.globals[value.index()],
        }
    }

    fn spell(&mut self, node: Node) -> String {
        let (cx, mut text) = (self.cx, String::new());
        self.is_in_pointer = matches!(node, Node::Type(ty) if cx.as_pointer(ty).is_some());
        let mut speller = Speller { cx, names: self, out: &mut text };
        match node {
            Node::Type(ty) => match cx.type_kind(ty) {
                TypeKind::Struct { members } => define_struct(&mut speller, ty, members),
                _ => _ = speller.type_shape(ty),
            },
            Node::Global(value) => _ = speller.constant(value),
        }
        text
    }

    fn write(&mut self, node: Node, can_wait: bool, out: &mut String) {
        if self.entry(node).state == State::Unseen {
            if can_wait { &mut self.pointed_to } else { &mut self.missing }.push(node);
        }
        out.push_str(&self.entry(node).text);
    }
}

impl Names for Table<'_> {
    fn ty(&mut self, ty: Type, out: &mut String) {
        let (cx, is_struct) = (self.cx, is_struct(self.cx, ty));
        if is_struct && self.types[ty.index()].text.is_empty() {
            self.types[ty.index()].text =
                self.type_names.fresh(cx.type_data(ty).name.map(|name| cx.name(name)));
        }
        self.write(Node::Type(ty), is_struct && self.is_in_pointer, out);
    }

    fn value(&mut self, value: Value, out: &mut String) {
        if value.is_global() { self.write(Node::Global(value), false, out) } else { out.push_str("%?") }
    }
}

fn is_struct(cx: &Context, ty: Type) -> bool {
    matches!(cx.type_kind(ty), TypeKind::Struct { .. })
}

fn define_struct(speller: &mut Speller, ty: Type, members: &[Member]) {
    let cx = speller.cx;
    let member = |speller: &mut Speller, member: &Member| {
        if let Some(name) = member.name.map(|name| cx.name(name)) {
            write_name(name, speller.out);
            speller.text(": ");
        }
        speller.ty(member.ty);
        if let Some(offset) = member.offset {
            speller.text(" offset ").show(offset);
        }
        speller.decorations(member.decorations);
    };
    defining(speller.text("struct "), cx.type_data(ty).name, |this| _ = this.ty(ty));
    speller.decorations(cx.type_data(ty).decorations).text(" {");
    if members.len() <= 1 || members.len() <= 4 && members.iter().all(|it| *it == Member::new(it.ty)) {
        speller.enclosed(" ", " ", |this| _ = this.list(members, member));
    } else {
        members.iter().for_each(|it| member(speller.text("\n  "), it));
        speller.text("\n");
    }
    speller.text("}\n");
}
