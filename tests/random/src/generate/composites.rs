//! Chains of constructs, inserts, extracts and shuffles.

use super::Generator;
use spirl::ir::OpKind;
use spirl::spv::Version;
use spirl::{Type, Value};

impl Generator {
    pub(super) fn rearrange(&mut self) {
        let mut whole = match self.known(|this, ty| this.module.cx.part_count(ty).is_some()) {
            Some(whole) if self.chance(60) => whole,
            _ => {
                let (ty, count) = (self.any_type(), 2 + self.below(3));
                let ty =
                    if self.cx().part_count(ty).is_some() { ty } else { self.cx().vector_type(ty, count) };
                if self.chance(25) { self.fill_undef(ty) } else { self.construct(ty) }
            }
        };
        for _ in 0..1 + self.below(4) {
            if self.module.cx.part_count(self.type_of(whole)).is_some() {
                whole = self.rearranged(whole);
            }
        }
        self.keep(whole);
    }

    fn rearranged(&mut self, whole: Value) -> Value {
        let ty = self.type_of(whole);
        let (element, lanes) = self.cx().lanes(ty);
        match self.below(if lanes > 1 { 12 } else { 7 }) {
            0 | 1 => {
                let (path, part) = self.path(ty);
                self.op_with(OpKind::CompositeExtract, part, &[whole], &path)
            }
            2..5 => {
                let (path, part) = self.path(ty);
                let part = self.value(part);
                self.op_with(OpKind::CompositeInsert, ty, &[part, whole], &path)
            }
            5 if self.module.version() >= Version::V1_4 && self.chance(50) => {
                let operands = [self.condition(), whole, self.value(ty)];
                self.op(OpKind::Select, ty, &operands)
            }
            5 | 6 => self.rebuild(whole),
            7 => {
                let index = self.lane(lanes);
                self.op(OpKind::VectorExtractDynamic, element, &[whole, index])
            }
            8 => {
                let operands = [whole, self.value(element), self.lane(lanes)];
                self.op(OpKind::VectorInsertDynamic, ty, &operands)
            }
            _ => self.shuffle(whole),
        }
    }

    /// Arithmetic on whole vectors, of which only some lanes are read.
    pub(super) fn some_lanes(&mut self) {
        let (element, count) = (self.int_type(), 2 + self.below(3));
        let ty = self.cx().vector_type(element, count);
        let mut vector = self.construct(ty);
        for _ in 0..1 + self.below(3) {
            if self.chance(40) {
                let (operands, lane) = ([self.varying(element), vector], self.below(count));
                vector = self.op_with(OpKind::CompositeInsert, ty, &operands, &[lane]);
            }
            let (kind, other) =
                (self.pick(&[OpKind::IAdd, OpKind::IMul, OpKind::BitwiseXor]), self.value(ty));
            vector = self.op(kind, ty, &[vector, other]);
        }
        let lane = self.below(count);
        let result = if self.chance(50) { self.extract(vector, lane) } else { self.shuffle(vector) };
        self.keep(result);
    }

    fn lane(&mut self, count: u32) -> Value {
        let index = self.below(count);
        if self.chance(40) { self.cx().u32(index) } else { self.dynamic_index(count) }
    }

    /// The indices of some part at any depth, and its type.
    fn path(&mut self, mut ty: Type) -> (Vec<u32>, Type) {
        let mut path = Vec::new();
        while let Some(count) = self.cx().part_count(ty).filter(|_| path.is_empty() || self.chance(65)) {
            let index = self.below(count);
            path.push(index);
            ty = self.part_type(ty, index);
        }
        (path, ty)
    }

    pub(super) fn extract(&mut self, whole: Value, index: u32) -> Value {
        self.op_with(OpKind::CompositeExtract, self.part_type(self.type_of(whole), index), &[whole], &[index])
    }

    pub(super) fn construct(&mut self, ty: Type) -> Value {
        let (element, lanes) = self.cx().lanes(ty);
        let mut types: Vec<_> =
            (0..self.cx().part_count(ty).unwrap_or(0)).map(|at| self.part_type(ty, at)).collect();
        if lanes > 2 && self.chance(35) {
            types.truncate(lanes as usize - 1);
            types[self.below(lanes - 1) as usize] = self.cx().vector_type(element, 2);
        }
        let parts = self.values(&types);
        self.op(OpKind::CompositeConstruct, ty, &parts)
    }

    /// Takes a composite apart and puts it together, nearly or wholly as it was.
    fn rebuild(&mut self, whole: Value) -> Value {
        let ty = self.type_of(whole);
        let count = self.cx().part_count(ty).unwrap_or(0);
        let mut part = |index| {
            let (other, wanted) = (self.below(count), self.part_type(ty, index));
            match self.below(8) {
                0 => self.value(wanted),
                1 if self.part_type(ty, other) == wanted => self.extract(whole, other),
                _ => self.extract(whole, index),
            }
        };
        let parts: Vec<_> = (0..count).map(&mut part).collect();
        self.op(OpKind::CompositeConstruct, ty, &parts)
    }

    /// Inserts every part into undef, as LLVM builds composites.
    fn fill_undef(&mut self, ty: Type) -> Value {
        let mut order: Vec<_> = (0..self.cx().part_count(ty).unwrap_or(0)).collect();
        order.rotate_left(self.below(2) as usize);
        let undef = self.cx().undef(ty);
        order.into_iter().fold(undef, |whole, index| {
            let part = self.value(self.part_type(ty, index));
            self.op_with(OpKind::CompositeInsert, ty, &[part, whole], &[index])
        })
    }

    fn shuffle(&mut self, vector: Value) -> Value {
        let (element, lanes) = self.module.cx.lanes(self.type_of(vector));
        let other = self.known(|this, ty| matches!(this.module.cx.lanes(ty), (it, 2..) if it == element));
        let mut operands = [vector, other.filter(|_| self.chance(70)).unwrap_or(vector)];
        let all = lanes + self.module.cx.lanes(self.type_of(operands[1])).1;
        operands.rotate_left(self.below(2) as usize);
        let mut picks: Vec<_> = (0..2 + self.below(3)).collect();
        for pick in &mut picks {
            if self.chance(70) {
                *pick = self.below(all);
            }
        }
        let ty = self.cx().vector_type(element, picks.len() as u32);
        self.op_with(OpKind::VectorShuffle, ty, &operands, &picks)
    }
}
