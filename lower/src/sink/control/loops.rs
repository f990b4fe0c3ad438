//! Loops that never repeat, and parameters that never change.

use crate::sink::Sink;
use spirl_ir::{Def, Op, Port, Value};

impl Sink<'_> {
    pub(super) fn simplify_loop(&mut self, op: Op) -> Option<()> {
        let (body, continuing) = (self.cx.func.arm(op, 0), self.cx.func.arm(op, 1));
        let continues = self.continues(op);
        if continues.is_empty() {
            let args = self.operands(op);
            self.left_work |= !args.is_empty();
            self.replace_port(Port::Params(body), &args);
            self.keep_only(op, self.cx.func[body].body());
            return Some(());
        }
        self.drop_redundant_continued(op, &continues).or_else(|| {
            self.drop_redundant(Port::Params(body), &[op, self.last(continuing)], Self::is_visible)?;
            self.left_work = true;
            Some(())
        })
    }

    /// Drops the parameters of a loop's `continuing` that stand for a value which it can see.
    pub fn drop_redundant_continued(&mut self, op: Op, continues: &[Op]) -> Option<()> {
        let (body, continuing) = (self.cx.func.arm(op, 0), self.cx.func.arm(op, 1));
        self.drop_redundant(Port::Params(continuing), continues, |this, value: Value| {
            this.is_visible(value)
                || matches!(this.cx.func[value].def(), Def::Param(block, _) if block == body)
        })
    }
}
