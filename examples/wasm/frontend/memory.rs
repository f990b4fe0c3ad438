//! Linear memory: one buffer of bytes, into which each access casts a pointer.
//!
//! An instruction's alignment is only a hint, and a cast promises none. An access touches only its own bytes, so
//! invocations may write neighbouring ones.

use super::function::Translator;
use super::sections::PAGE;
use super::{MEMORY_BINDING, Trap};
use spirl::builder::{Access, Builder, Slot};
use spirl::{Type, Value};
use wasmparser::{MemArg, Operator};

pub struct Memory {
    /// In bytes. A buffer can't grow.
    size: u32,
    bytes: Value,
}

impl Memory {
    pub fn declare(b: &Builder, size: u32) -> Self {
        Self {
            size,
            bytes: b.buffer(Slot::new("memory").binding(0, MEMORY_BINDING), Type::U8, Access::ReadWrite),
        }
    }
}

impl Translator<'_> {
    /// Translates `op` if it is about memory.
    pub fn access(&mut self, op: &Operator) -> bool {
        use Operator::*;
        let (b, Some(memory)) = (self.b, &self.program.memory) else { return false };
        match *op {
            I32Load { memarg } => self.load(memory, memarg, Type::U32, Type::U32),
            I64Load { memarg } => self.load(memory, memarg, Type::U64, Type::U64),
            F32Load { memarg } => self.load(memory, memarg, Type::F32, Type::F32),
            F64Load { memarg } => self.load(memory, memarg, Type::F64, Type::F64),
            I32Load8U { memarg } => self.load(memory, memarg, Type::U8, Type::U32),
            I32Load8S { memarg } => self.load(memory, memarg, Type::I8, Type::U32),
            I32Load16U { memarg } => self.load(memory, memarg, Type::U16, Type::U32),
            I32Load16S { memarg } => self.load(memory, memarg, Type::I16, Type::U32),
            I64Load8U { memarg } => self.load(memory, memarg, Type::U8, Type::U64),
            I64Load8S { memarg } => self.load(memory, memarg, Type::I8, Type::U64),
            I64Load16U { memarg } => self.load(memory, memarg, Type::U16, Type::U64),
            I64Load16S { memarg } => self.load(memory, memarg, Type::I16, Type::U64),
            I64Load32U { memarg } => self.load(memory, memarg, Type::U32, Type::U64),
            I64Load32S { memarg } => self.load(memory, memarg, Type::I32, Type::U64),
            I32Store8 { memarg } | I64Store8 { memarg } => self.store(memory, memarg, Type::U8),
            I32Store16 { memarg } | I64Store16 { memarg } => self.store(memory, memarg, Type::U16),
            I32Store { memarg } | I64Store32 { memarg } => self.store(memory, memarg, Type::U32),
            I64Store { memarg } => self.store(memory, memarg, Type::U64),
            F32Store { memarg } => self.store(memory, memarg, Type::F32),
            F64Store { memarg } => self.store(memory, memarg, Type::F64),
            MemorySize { .. } => self.push(b.constant(Type::U32, memory.size / PAGE)),
            // WebAssembly lets any growth fail.
            MemoryGrow { .. } => {
                let [pages] = self.pop();
                self.push(b.select(b.eq(pages, 0), memory.size / PAGE, u32::MAX));
            }
            MemoryFill { .. } => {
                let [to, byte, count] = self.pop();
                self.check_range(memory, to, count);
                b.fill_bytes(b.at(memory.bytes, to), byte, count);
            }
            MemoryCopy { .. } => {
                let [to, from, count] = self.pop();
                [to, from].into_iter().for_each(|start| self.check_range(memory, start, count));
                b.for_range(0, count, |step| {
                    // The ranges may overlap.
                    let index = b.select(b.lt(to, from), step, b.sub(b.sub(count, 1), step));
                    b.set(memory.bytes, b.add(to, index), b.get(memory.bytes, b.add(from, index)));
                });
            }
            _ => return false,
        }
        true
    }

    /// Loads a `held`, and extends it to a `ty` as its sign says.
    fn load(&mut self, memory: &Memory, memarg: MemArg, held: Type, ty: Type) {
        let (b, [base]) = (self.b, self.pop());
        self.push(b.convert(b.load(self.pointer(memory, base, memarg, held)), ty));
    }

    fn store(&mut self, memory: &Memory, memarg: MemArg, held: Type) {
        let (b, [base, value]) = (self.b, self.pop());
        b.store(self.pointer(memory, base, memarg, held), b.convert(value, held));
    }

    /// The pointer of an access, after a trap if it is out of bounds. Neither sum may wrap around.
    fn pointer(
        &self,
        memory: &Memory,
        base: Value,
        MemArg { offset, max_align, .. }: MemArg,
        held: Type,
    ) -> Value {
        let (b, size) = (self.b, 1 << max_align);
        self.trap_if(
            b.ge(base, (u64::from(memory.size) + 1).saturating_sub(offset + size)),
            Trap::OutOfBounds,
        );
        b.cast(b.at(memory.bytes, b.add(base, offset)), held)
    }

    fn check_range(&self, memory: &Memory, start: Value, count: Value) {
        let b = self.b;
        self.trap_if(
            b.or(b.gt(count, memory.size), b.gt(start, b.sub(memory.size, count))),
            Trap::OutOfBounds,
        );
    }
}
