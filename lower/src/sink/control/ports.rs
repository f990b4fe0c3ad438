//! Results and parameters that say nothing: every path brings the same value, or the same as to another.

use crate::sink::Sink;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirl_ir::{Block, HashIndex, List, Op, Port, Value};

/// How many values are compared with each other, rather than hashed.
const FEW: usize = 8;

impl Sink<'_> {
    pub(super) fn drop_redundant_results(&mut self, op: Op) -> Option<()> {
        if self.cx.func[op].results().is_empty() {
            return None;
        }
        self.drop_redundant(Port::Results(op), &self.exits(op), Self::is_visible)
    }

    /// Drops the parameters of a case that say nothing.
    pub fn drop_redundant_entered(&mut self, op: Op, case: Block) {
        let mut senders = self.fallthroughs(case);
        senders.push(op);
        self.drop_redundant(Port::Params(case), &senders, Self::is_visible);
    }

    /// Replaces each value of a port that is always one `is_visible` there, or always equal to an earlier one.
    pub(super) fn drop_redundant(
        &mut self,
        port: Port,
        senders: &[Op],
        is_visible: impl Fn(&Self, Value) -> bool,
    ) -> Option<()> {
        if self.cx.func.port_values(port).is_empty() || senders.is_empty() {
            return None;
        }
        senders.iter().for_each(|&sender| self.cx.func.resolve_operands(sender));
        let func = &*self.cx.func;
        let starts: List<usize> =
            senders.iter().map(|&sender| func.first_sent(sender, port).unwrap_or(0)).collect();
        let replacements = self.find_redundant(port, senders, &starts, is_visible);
        if replacements.is_empty() {
            return None;
        }

        for (&sender, start) in senders.iter().zip(starts) {
            let (mut dropped, mut positions) = (replacements.iter().peekable(), 0usize..);
            self.cx.func.operands_mut(sender).retain(|_| {
                let position = positions.next();
                dropped.next_if(|(index, _)| Some(start + index) == position).is_none()
            });
        }
        let mut dropped = replacements.iter().peekable();
        for (position, value) in self.cx.func.take_port_values(port).into_iter().enumerate() {
            match dropped.next_if(|(index, _)| *index == position) {
                Some(&(_, new)) => self.cx.func.replace(value, new),
                None => self.cx.func.attach_to_port(port, value),
            }
        }
        Some(())
    }

    /// The positions of a port's needless values, each with what can stand for it.
    fn find_redundant(
        &self,
        port: Port,
        senders: &[Op],
        starts: &[usize],
        is_visible: impl Fn(&Self, Value) -> bool,
    ) -> SmallVec<[(usize, Value); 16]> {
        let (func, cx) = (&*self.cx.func, &*self.cx.cx);
        let sent: List<&[Value]> =
            senders.iter().zip(starts).map(|(&sender, &start)| &func[sender].operands[start..]).collect();

        let (values, sent) = (func.port_values(port), &sent[..]);
        let (mut replacements, mut seen) = (SmallVec::new(), FxHashMap::default());
        for (index, &value) in values.iter().enumerate() {
            let brought = || sent.iter().map(|operands| operands[index]);
            // Undef may be anything, so it may as well be what the others bring.
            let mut others = brought().filter(|&other| other != value && !cx.is_undef(other));
            let only = match others.next() {
                Some(first) => {
                    Some(first).filter(|&first| others.all(|other| other == first) && is_visible(self, first))
                }
                None => brought().find(|&other| other != value),
            };
            let is_twin = |&earlier: &usize| sent.iter().all(|operands| operands[earlier] == operands[index]);
            let mut twin = || match index {
                ..FEW => (0..index).find(is_twin).map(|earlier| values[earlier]),
                _ => (0..FEW).find(is_twin).map(|earlier| values[earlier]).or_else(|| {
                    let hash = brought().fold(0, |hash, value| HashIndex::hash((hash, value)));
                    Some(*seen.entry(hash).or_insert(index)).filter(is_twin).map(|earlier| values[earlier])
                }),
            };
            let is_alike = |&twin: &Value| twin != value && func[twin].decorations == func[value].decorations;
            replacements.extend(only.or_else(|| twin().filter(is_alike)).map(|new| (index, new)));
        }
        replacements
    }
}
