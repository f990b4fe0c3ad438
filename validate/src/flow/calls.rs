//! What each function calls and which global variables it uses, and so what each entry point reaches.

use std::ops::Range;

use crate::prelude::*;

pub(crate) struct Calls {
    /// For each function in turn, the positions of the functions, variables and built-in constants that it uses,
    /// each with that of its first user.
    uses: Vec<(u32, u32)>,
    starts: Vec<u32>,
    /// For each instruction, the last function that used it.
    last_user: Vec<u32>,
    /// For each entry point in turn, the functions that it reaches.
    reached: Vec<u32>,
    entries: Vec<Range<usize>>,
}

impl Calls {
    pub(super) fn new(m: &Module) -> Self {
        let last_user = vec![NONE; m.globals().len()];
        Self { uses: Vec::new(), starts: Vec::new(), last_user, reached: Vec::new(), entries: Vec::new() }
    }

    pub(super) fn begin_function(&mut self) {
        self.starts.push(self.uses.len() as u32);
    }

    #[inline]
    pub(super) fn note_use(&mut self, user: &Inst, def: &Inst) {
        let is_new = match def.op {
            op!(Variable UntypedVariableKHR ConstantComposite SpecConstantComposite) => self
                .last_user
                .get_mut(def.index as usize)
                .is_some_and(|last| std::mem::replace(last, user.function) != user.function),
            op!(Function) => is!(user, FunctionCall),
            _ => false,
        };
        if is_new {
            self.uses.push((def.index, user.index));
        }
    }

    pub(super) fn finish(&mut self, m: &Module) {
        self.begin_function();
        let (mut entered, mut open) = (vec![NONE; m.functions.len()], vec![false; m.functions.len()]);
        for &entry in &m.entry_points {
            let (entry, start) = (m.at(entry), self.reached.len());
            let walked = self.walk(m, entry, &mut entered, &mut open);
            m.judge(entry, walked);
            self.entries.push(start..self.reached.len());
        }
    }

    fn walk(&mut self, m: &Module, entry: &Inst, entered: &mut [u32], open: &mut [bool]) -> Verdict {
        let root = m.def(entry.arg(1));
        let mut recursive = None;
        // A function is on the stack a second time, as `true`, until its callees are done.
        let mut stack = Vec::from_iter(is!(root, Function).then_some((root.function, false)));
        while let Some((function, is_done)) = stack.pop() {
            if is_done {
                open[function as usize] = false;
            } else if open[function as usize] {
                recursive = Some(m.at(m.functions[function as usize].insts.start).id);
            } else if std::mem::replace(&mut entered[function as usize], entry.index) != entry.index {
                m.spend(4 + self.uses_of(function).len())?;
                open[function as usize] = true;
                self.reached.push(function);
                stack.push((function, true));
                let used = self.uses_of(function).iter().map(|&(def, _)| m.at(def));
                stack.extend(used.filter(|def| is!(def, Function)).map(|callee| (callee.function, false)));
            }
        }
        match recursive {
            Some(function) if m.is_vulkan() => {
                Err(fault!(["None-04634"] "%{function} calls itself, directly or not"))
            }
            _ => Ok(()),
        }
    }

    fn uses_of(&self, function: u32) -> &[(u32, u32)] {
        &self.uses[self.starts[function as usize] as usize..self.starts[function as usize + 1] as usize]
    }

    /// The functions that the entry point of this number reaches, its own first.
    pub fn functions(&self, entry: usize) -> &[u32] {
        &self.reached[self.entries[entry].clone()]
    }

    /// The global variables and composite constants that an entry point uses, each once and with its first user.
    pub fn globals(&self, m: &Module, entry: usize) -> Vec<(u32, u32)> {
        let mut uses: Vec<_> =
            self.functions(entry).iter().flat_map(|&function| self.uses_of(function)).collect();
        uses.sort_unstable();
        uses.dedup_by_key(|(def, _)| *def);
        uses.into_iter()
            .filter(|&&(def, _)| !is!(m.at(def), Function))
            .map(|&(def, user)| (m.at(def).id, user))
            .collect()
    }

    /// Each call in the module, as the callee and the call.
    pub fn all<'m, 'a>(&self, m: &'m Module<'a>) -> impl Iterator<Item = (&'m Inst<'a>, &'m Inst<'a>)> {
        self.uses.iter().map(|&(def, user)| (m.at(def), m.at(user))).filter(|(def, _)| is!(def, Function))
    }
}
