//! The branches and loops that a [`Synth`] makes.

use super::Synth;
use spirl_ir::{At, Op, OpData, OpKind, Value};

impl Synth<'_> {
    /// Runs `build` with new ops going after the one being expanded.
    pub fn after<T>(&self, build: impl FnOnce() -> T) -> T {
        self.at(self.edit(|cursor, op| cursor.func.after(op)), build)
    }

    /// An `if` without a result, whose first arm `build` fills.
    pub fn when<T>(&self, condition: Value, build: impl FnOnce() -> T) -> T {
        let exits = self.edit(|cursor, _| {
            let choice = cursor.insert(OpData::new(OpKind::If, &[condition]));
            [(); 2].map(|()| {
                let arm = cursor.func.add_body(choice);
                cursor.func.insert(At::End(arm), OpData::jump(OpKind::Exit, choice, &[]))
            })
        });
        self.at(At::Before(exits[0]), build)
    }

    /// Leaves a structured op with these values, if the condition holds.
    pub fn exit_if(&self, condition: Value, target: Op, values: &[Value]) {
        self.edit(|cursor, _| {
            let guard = cursor.insert(OpData::new(OpKind::If, &[condition]));
            for exit in [OpData::jump(OpKind::Exit, target, values), OpData::jump(OpKind::Exit, guard, &[])] {
                let arm = cursor.func.add_body(guard);
                cursor.func.insert(At::End(arm), exit);
            }
        });
    }

    /// A loop whose counter goes from `first` by `step`, for as long as it is below `end`.
    pub fn count<T>(&self, [first, step, end]: [Value; 3], body: impl FnOnce(Value) -> T) -> T {
        let ty = self.ty(first);
        let (repeat, [header, continuing], counter) = self.edit(|cursor, _| {
            let repeat = cursor.insert(OpData::new(OpKind::Loop, &[first]));
            let blocks = [cursor.func.add_body(repeat), cursor.func.add_body(repeat)];
            (repeat, blocks, cursor.func.add_param(blocks[0], ty))
        });
        let jump = |kind, values: &[Value]| {
            _ = self.edit(|cursor, _| cursor.insert(OpData::jump(kind, repeat, values)))
        };
        self.at(At::End(continuing), || jump(OpKind::Repeat, &[self.same(OpKind::IAdd, &[counter, step])]));
        self.at(At::End(header), || {
            let goes_on = self.compare(OpKind::ULessThan, counter, end);
            self.edit(|cursor, _| {
                let guard = cursor.insert(OpData::new(OpKind::If, &[goes_on]));
                for target in [guard, repeat] {
                    let arm = cursor.func.add_body(guard);
                    cursor.func.insert(At::End(arm), OpData::jump(OpKind::Exit, target, &[]));
                }
            });
            let built = body(counter);
            jump(OpKind::Continue, &[]);
            built
        })
    }

    /// A loop over the indices of an array of this length.
    pub fn each_index<T>(&self, length: Value, body: impl FnOnce(Value) -> T) -> T {
        let [zero, one] = [0, 1].map(|number| self.int(self.ty(length), number));
        self.count([zero, one, length], body)
    }
}
