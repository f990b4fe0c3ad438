//! Ops from the op table: alone, and in small trees over few leaves, where identities such as `x - x` arise.

use super::Generator;
use super::domains::{self, Domains, Finding};
use super::table::{Form, Forms, TABLE};
use spirl::ir::{Flags, OpKind, TypeKind};
use spirl::ops::{self, Effects};
use spirl::spv::StorageClass;
use spirl::{Type, Value};

/// What most code, and most rewrites, are about.
const COMMON: &[OpKind] = {
    &[
        OpKind::IAdd,
        OpKind::ISub,
        OpKind::IMul,
        OpKind::SNegate,
        OpKind::Not,
        OpKind::UDiv,
        OpKind::UMod,
        OpKind::BitwiseAnd,
        OpKind::BitwiseOr,
        OpKind::BitwiseXor,
        OpKind::ShiftLeftLogical,
        OpKind::ShiftRightLogical,
        OpKind::ShiftRightArithmetic,
        OpKind::Select,
        OpKind::Bitcast,
        OpKind::UConvert,
        OpKind::LogicalAnd,
        OpKind::LogicalOr,
        OpKind::LogicalNot,
        OpKind::IEqual,
        OpKind::INotEqual,
        OpKind::ULessThan,
        OpKind::SLessThan,
        OpKind::FOrdLessThan,
        OpKind::FAdd,
        OpKind::FMul,
        OpKind::FNegate,
    ]
};

impl Generator {
    pub(super) fn any_row(&mut self) {
        for _ in 0..3 {
            let row = &TABLE.arithmetic[self.below(TABLE.arithmetic.len() as u32) as usize];
            if let Some((form, domains)) = self.form_of(row) {
                let result = self.apply(form, domains, 0, &mut Vec::new());
                self.keep(result);
                return;
            }
        }
    }

    pub(super) fn algebra(&mut self) {
        let ty = Some(self.any_type()).filter(|&ty| self.module.cx.lanes(ty).1 > 1);
        let (ty, depth) = (ty.unwrap_or_else(|| self.scalar_type()), 1 + self.below(3));
        let result = self.expression(ty, depth, &mut Vec::new());
        self.keep(result);
    }

    /// A tree of ops that gives a scalar or a vector. `leaves` are the values that it has used so far.
    pub(super) fn expression(&mut self, ty: Type, depth: u32, leaves: &mut Vec<Value>) -> Value {
        let shape = self.cx().lanes(ty);
        let rows = TABLE.by_result.get(&shape).filter(|_| depth > 0 && self.style.scalars.contains(&shape.0));
        if let Some(rows) = rows {
            let is_common = self.chance(70);
            let rows: Vec<_> =
                rows.iter().filter(|row| !is_common || COMMON.contains(&row[0].kind)).collect();
            for _ in 0..rows.len().min(4) {
                let row = self.pick(&rows);
                if let Some((form, domains)) = self.form_of(row) {
                    let result = self.apply(form, domains, depth - 1, leaves);
                    leaves.push(result);
                    return result;
                }
            }
        }
        self.leaf(ty, leaves)
    }

    fn leaf(&mut self, ty: Type, leaves: &mut Vec<Value>) -> Value {
        let seen: Vec<_> = leaves.iter().copied().filter(|&leaf| self.type_of(leaf) == ty).collect();
        if !seen.is_empty() && self.chance(55) {
            return self.pick(&seen);
        }
        let leaf = if self.chance(if seen.is_empty() { 12 } else { 60 }) {
            self.constant(ty)
        } else {
            self.varying(ty)
        };
        leaves.push(leaf);
        leaf
    }

    /// A form whose types the program has.
    pub(super) fn fitting(&mut self, row: &Forms) -> Option<&'static Form> {
        let fits = |form: &&&Form| form.scalars.iter().all(|scalar| self.style.scalars.contains(scalar));
        let forms: Forms = row.iter().filter(fits).copied().collect();
        // The shorter vectors come first, and make smaller programs.
        let bound = self.below(forms.len().max(1) as u32) as usize;
        let forms = forms.get(..if self.chance(40) { bound + 1 } else { forms.len().max(1) })?;
        Some(self.pick(forms))
    }

    fn form_of(&mut self, row: &Forms) -> Option<(&'static Form, &'static Domains)> {
        let form = self.fitting(row)?;
        Some((form, form.domains(self.style.is_portable)?))
    }

    fn apply(&mut self, form: &Form, domains: &Domains, depth: u32, leaves: &mut Vec<Value>) -> Value {
        let signature = form.permutation.signature(self.cx());
        let (mut operands, mut finding, mut has_constant) = (Vec::new(), domains.finding, false);
        for (index, (parameter, &recipe)) in signature.parameters.iter().zip(&domains.recipes).enumerate() {
            let wants_constant = !recipe.is_empty() && !has_constant && self.chance(60);
            if wants_constant && let Some((constant, found)) = self.fit_constant(parameter.ty, domains, index)
            {
                (finding, has_constant) = (finding.max(found), true);
                operands.push(constant);
                continue;
            }
            let depth = if self.chance(60) { depth } else { 0 };
            let operand = self.expression(parameter.ty, depth, leaves);
            operands.push(self.confine(operand, recipe));
        }
        let stored = signature.parameters.get(operands.len()).and_then(|it| self.module.cx.as_pointer(it.ty));
        if let Some((_, pointee)) = stored {
            let pointer = self.cx().pointer_type(StorageClass::Function, pointee);
            operands.push(self.op(OpKind::Variable, pointer, &[]));
        }
        let literals = form.permutation.literals();
        self.mix_signs(form.kind, &mut operands, literals, signature.result);
        let result = self.op_with(form.kind, signature.result, &operands, literals);
        self.loosen(result);
        if let Some((_, pointee)) = stored {
            let second = self.op(OpKind::Load, pointee, &operands[operands.len() - 1..]);
            let second = self.tame(second);
            self.keep(second);
        }
        if finding == Finding::Grows { self.tame(result) } else { result }
    }

    /// A constant for one operand. It may lie outside the domain, as a negative divisor does.
    fn fit_constant(&mut self, ty: Type, domains: &Domains, index: usize) -> Option<(Value, Finding)> {
        let (element, _) = self.cx().lanes(ty);
        self.cx().width(element)?;
        (0..3).find_map(|_| {
            let bits = [domains::edge(&mut self.rng, element, self.style.is_portable)];
            let mut samples: Vec<&[u64]> = domains.samples.iter().map(Vec::as_slice).collect();
            samples[index] = &bits;
            let fits = |lanes| Some(domains.probe.try_on(&samples, lanes)).filter(|&it| it != Finding::Unfit);
            let finding = fits(4).and_then(|_| fits(256))?;
            Some((self.splat(ty, bits[0]), finding))
        })
    }

    /// Sometimes gives the last operand the other signedness, where the op allows it.
    fn mix_signs(&mut self, kind: OpKind, operands: &mut [Value], literals: &[u32], result: Type) {
        let last = operands.len() - 1;
        let (original, (element, count)) =
            (operands[last], self.module.cx.lanes(self.type_of(operands[last])));
        let &TypeKind::Int { width, signed } = self.cx().type_kind(element) else { return };
        if !self.chance(10) || kind == OpKind::Bitcast {
            return;
        }
        let other = self.cx().intern_type(TypeKind::Int { width, signed: !signed });
        let other = self.cx().vector_type(other, count);
        operands[last] = self.cx().undef(other);
        let (cx, func) = (&self.module.cx, &self.module[self.frame.func]);
        operands[last] =
            match (ops::check_call(cx, func, kind, operands, literals, Some(result)), cx.as_bits(original)) {
                (Err(_), _) => original,
                (Ok(()), Some(bits)) => self.cx().scalar(other, bits),
                (Ok(()), None) => self.op(OpKind::Bitcast, other, &[original]),
            };
    }

    /// Gives a float op some fast-math flags, where they can't change the result.
    fn loosen(&mut self, result: Value) {
        let partial = [Flags::CONTRACT, Flags::NO_SIGNED_ZERO, Flags::NOT_NAN | Flags::NOT_INF, Flags::NONE];
        let flags = if self.chance(60) { Flags::FAST } else { self.pick(&partial) };
        if let Some(op) = self.func().def_op(result)
            && self.style.is_portable
            && self.func()[op].kind.is_float_math()
        {
            self.func()[op].set_flags(flags);
        }
    }

    fn tame(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        if let TypeKind::Struct { .. } = self.cx().type_kind(ty) {
            let parts = [0, 1].map(|index| self.extract(value, index)).map(|part| self.tame(part));
            return self.op(OpKind::CompositeConstruct, ty, &parts);
        }
        let has_floats = domains::is_float(domains::scalars(&self.module.cx, ty)[0]);
        if has_floats && self.style.is_portable { self.confine(value, domains::TAME) } else { value }
    }

    /// Sums and products with nothing between them, which fast-math rewrites look for.
    pub(super) fn float_algebra(&mut self) {
        let floats = [Type::F32, Type::F64].into_iter().filter(|float| self.style.scalars.contains(float));
        let Some(float) = self.rng.choice(floats.collect::<Vec<_>>()) else { return };
        let count = self.pick(&[1, 1, 1, 2]);
        let ty = self.cx().vector_type(float, count);
        // Eight factors of at most 7 stay below 2^24, so every order of the ops is exact.
        let depth = 1 + self.below(2);
        let result = self.float_tree(ty, depth, &mut Vec::new());
        let result = self.tame(result);
        self.keep(result);
    }

    fn float_tree(&mut self, ty: Type, depth: u32, leaves: &mut Vec<Value>) -> Value {
        let mut operand = |this: &mut Self| match depth > 0 && this.chance(50) {
            true => this.float_tree(ty, depth - 1, leaves),
            false => this.leaf(ty, leaves),
        };
        let first = operand(self);
        let result =
            match self.pick(&[OpKind::FAdd, OpKind::FSub, OpKind::FMul, OpKind::FDiv, OpKind::FNegate]) {
                OpKind::FNegate => self.op(OpKind::FNegate, ty, &[first]),
                OpKind::FDiv => {
                    let divisors = [1.0, -1.0, 2.0, 0.5, 3.0];
                    let divisor = self.pick(&divisors[..if self.style.is_portable { 4 } else { 5 }]);
                    self.op_by(OpKind::FDiv, first, domains::float_bits(divisor, self.module.cx.lanes(ty).0))
                }
                kind => {
                    let second = operand(self);
                    self.op(kind, ty, &[first, second])
                }
            };
        self.loosen(result);
        result
    }

    /// Runs an op again, or with its operands exchanged, for passes that merge equal ops.
    pub(super) fn repeat_earlier_op(&mut self) {
        let Some(value) = self.known(|_, _| true) else { return };
        let Some(op) = self.func().def_op(value) else { return };
        let (data, flow) = (self.func()[op].clone(), self.frame.flow);
        let is_convergent = data.kind.effects().intersects(Effects::CONVERGENT);
        let is_welcome = data.kind.combiner().is_some() && flow.allows_subgroup_ops;
        if data.kind.is_control()
            || data.kind.effects().intersects(Effects::WRITES)
            || is_convergent && !is_welcome
            || data.kind == OpKind::Load
                && !self.frame.scope.places.iter().any(|it| it.pointer == data.operands[0])
        {
            return;
        }
        let (ty, mut operands) = (self.type_of(value), data.operands.clone());
        let is_total = data.kind.commutes() || matches!(data.kind, OpKind::ISub | OpKind::ULessThan);
        if is_total
            && operands.iter().all(|&it| self.type_of(it) == self.type_of(operands[0]))
            && self.chance(50)
        {
            operands.swap(0, 1);
        }
        let literals = self.cx().literals(data.literals()).to_vec();
        let again = self.op_with(data.kind, ty, &operands, &literals);
        self.keep(again);
    }
}
