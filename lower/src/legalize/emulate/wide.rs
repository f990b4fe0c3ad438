//! Does an op on 64-bit integers with their two words, lane by lane.

use super::lacks::Lacks;
use super::words::{from_lanes, from_words, lanes, recast, to_words};
use super::{computes, only_moves, refuse, with_word_indices};
use crate::support::{Expansion, Synth};
use spirl_ir::spv::GroupOperation;
use spirl_ir::{Case, Context, Decorations, Error, Member, OpData, OpKind, Role, Type, Value};

/// The low word and the high word.
type Long = [Value; 2];

/// The type of an extended product.
pub(super) fn declare_pair(cx: &mut Context) -> Type {
    let pair = cx.declare_struct(None, Decorations::NONE);
    cx.define_struct(pair, [Member::new(Type::U32); 2]);
    pair
}

pub(super) fn expand(s: &Synth, op: &OpData, lacks: &Lacks, pair: Type) -> Expansion {
    let (this, ty) = (Wide { s, pair }, s.result_type());
    let (lane, count) = s.lanes(ty);
    let all_lanes = |values: &[Value]| values.iter().flat_map(|&it| lanes(s, it)).collect::<Vec<_>>();
    let picks = |index, position: usize| s.compare_to(OpKind::IEqual, this.open(index)[0], position as u64);
    let choose = |condition, a, b| s.op(OpKind::Select, lane, &[condition, a, b]);
    let results: Vec<Value> = match op.kind {
        OpKind::Switch if is_long(s, s.ty(op.operands[0])) => return Ok(this.number_cases(op)),
        OpKind::CompositeConstruct if count == 1 => return Ok(None),
        kind if only_moves(kind) => return Ok(None),
        kind if kind.is(Role::CHAIN.or(Role::STEP)) => {
            return with_word_indices(s, op, 1, |index| this.open(index)[0]);
        }
        // The integers are only behind its pointers.
        OpKind::Bitcast | OpKind::ConvertUToPtr | OpKind::ConvertPtrToU
            if !is_long(s, ty) && !is_long(s, s.ty(op.operands[0])) =>
        {
            return Ok(None);
        }
        kind if kind.is(Role::POINTER_TEST) && !is_long(s, ty) => return Ok(None),
        OpKind::Bitcast if s.storage(op.operands[0]).is_none() => {
            return Ok(Some(recast(s, op.operands[0], ty, lacks)));
        }
        OpKind::Bitcast | OpKind::ConvertUToPtr | OpKind::ConvertPtrToU if count == 1 => {
            return Ok(Some(recast(s, op.operands[0], ty, lacks)));
        }
        OpKind::CompositeConstruct => all_lanes(&op.operands),
        OpKind::VectorShuffle => {
            let all = all_lanes(&op.operands);
            s.literals(op).iter().map(|&index| *all.get(index as usize).unwrap_or(&all[0])).collect()
        }
        OpKind::VectorExtractDynamic => {
            let [vector, index] = op.unpack();
            let all = lanes(s, vector).into_iter().enumerate();
            Vec::from_iter(
                all.reduce(|(_, other), (at, own)| (at, choose(picks(index, at), own, other))).map(|it| it.1),
            )
        }
        OpKind::VectorInsertDynamic => {
            let [vector, new, index] = op.unpack();
            lanes(s, vector)
                .into_iter()
                .enumerate()
                .map(|(at, old)| choose(picks(index, at), new, old))
                .collect()
        }
        OpKind::GroupNonUniformAllEqual => {
            let words = lanes(s, op.operands[1]).into_iter().flat_map(|it| this.open(it));
            vec![s.reduce(
                OpKind::LogicalAnd,
                words.map(|word| s.piece(op.kind, ty, &[op.operands[0], word], &[])),
            )]
        }
        kind if kind == OpKind::Select || computes(op) => {
            if kind == OpKind::Select && count == 1 {
                return Ok(None);
            }
            let operands: Vec<_> = op.operands.iter().map(|&it| lanes(s, it)).collect();
            let of_lane =
                |index: usize| operands.iter().map(|all| all[index.min(all.len() - 1)]).collect::<Vec<_>>();
            (0..count as usize).map(|index| this.lane(op, &of_lane(index), lane)).collect::<Result<_, _>>()?
        }
        _ => return refuse(s, "it has no form for two words"),
    };
    Ok(Some(from_lanes(s, ty, &results)))
}

fn is_long(s: &Synth, ty: Type) -> bool {
    matches!(s.lanes(ty).0, Type::U64 | Type::I64)
}

#[derive(Clone, Copy)]
struct Wide<'a, 's> {
    s: &'a Synth<'s>,
    pair: Type,
}

impl Wide<'_, '_> {
    fn word(self, bits: u64) -> Value {
        self.s.int(Type::U32, bits)
    }

    fn constant(self, bits: u64) -> Long {
        [self.word(bits), self.word(bits >> 32)]
    }

    /// The words of an integer of any width, zero-extended.
    fn open(self, value: Value) -> Long {
        let s = self.s;
        match s.bits(value) {
            Some(bits) => self.constant(bits),
            None if is_long(s, s.ty(value)) => {
                <Long>::try_from(to_words(s, value)).expect("it has two words")
            }
            None => [s.zero_extend(value, Type::U32), self.word(0)],
        }
    }

    fn lane(self, op: &OpData, operands: &[Value], ty: Type) -> Result<Value, Error> {
        let (s, kind) = (self.s, op.kind);
        let at = |index: usize| self.open(operands[index]);
        let not = |condition| s.same(OpKind::LogicalNot, &[condition]);
        let both = |kind, a: Long, b: Long| [0, 1].map(|half| s.same(kind, &[a[half], b[half]]));
        let signed = matches!(
            kind,
            OpKind::SLessThan
                | OpKind::SGreaterThan
                | OpKind::SLessThanEqual
                | OpKind::SGreaterThanEqual
                | OpKind::SMin
                | OpKind::SMax
                | OpKind::SClamp
        );
        let min = |a, b| self.select(self.less(signed, b, a), b, a);
        let max = |a, b| self.select(self.less(signed, a, b), b, a);
        let long = match kind {
            OpKind::Select => return Ok(s.op(kind, ty, operands)),
            OpKind::IEqual => return Ok(self.is_zero(both(OpKind::BitwiseXor, at(0), at(1)))),
            OpKind::INotEqual => return Ok(not(self.is_zero(both(OpKind::BitwiseXor, at(0), at(1))))),
            OpKind::ULessThan | OpKind::SLessThan => return Ok(self.less(signed, at(0), at(1))),
            OpKind::UGreaterThan | OpKind::SGreaterThan => return Ok(self.less(signed, at(1), at(0))),
            OpKind::ULessThanEqual | OpKind::SLessThanEqual => {
                return Ok(not(self.less(signed, at(1), at(0))));
            }
            OpKind::UGreaterThanEqual | OpKind::SGreaterThanEqual => {
                return Ok(not(self.less(signed, at(0), at(1))));
            }
            OpKind::UConvert | OpKind::SConvert if !is_long(s, ty) => return Ok(s.zero_extend(at(0)[0], ty)),
            OpKind::ConvertUToF => return Ok(self.float(at(0), ty)),
            OpKind::ConvertSToF => {
                let size = self.float(self.magnitude(at(0)), ty);
                return Ok(s.select(self.is_negative(at(0)), s.same(OpKind::FNegate, &[size]), size));
            }
            // Only a count is wide.
            OpKind::ShiftLeftLogical | OpKind::ShiftRightLogical | OpKind::ShiftRightArithmetic
                if !is_long(s, ty) =>
            {
                return Ok(s.op(kind, ty, &[operands[0], at(1)[0]]));
            }
            // Its operand is 32 bits wide by now.
            OpKind::BitCount => [s.op(kind, Type::U32, operands), self.word(0)],
            OpKind::UConvert => at(0),
            OpKind::SConvert => {
                let low = s.sign_extend(operands[0], Type::U32);
                [low, s.with_int(OpKind::ShiftRightArithmetic, low, 31)]
            }
            OpKind::ConvertFToU => self.truncate(operands[0]),
            OpKind::ConvertFToS => {
                let is_negative = s.compare_to(OpKind::FOrdLessThan, operands[0], 0);
                self.negate_if(is_negative, self.truncate(s.same(OpKind::FAbs, &[operands[0]])))
            }
            OpKind::BitwiseAnd | OpKind::BitwiseOr | OpKind::BitwiseXor => both(kind, at(0), at(1)),
            OpKind::Not => at(0).map(|half| s.same(kind, &[half])),
            OpKind::IAdd => self.add(at(0), at(1)),
            OpKind::ISub => self.subtract(at(0), at(1)),
            OpKind::SNegate => self.subtract(self.constant(0), at(0)),
            OpKind::IMul => self.multiply(at(0), at(1)),
            OpKind::ShiftLeftLogical | OpKind::ShiftRightLogical | OpKind::ShiftRightArithmetic => {
                self.shift(kind, at(0), at(1)[0])
            }
            OpKind::UMin | OpKind::SMin => min(at(0), at(1)),
            OpKind::UMax | OpKind::SMax => max(at(0), at(1)),
            OpKind::UClamp | OpKind::SClamp => min(max(at(0), at(1)), at(2)),
            OpKind::SAbs => self.magnitude(at(0)),
            OpKind::SSign => {
                let unit = self.select(self.is_zero(at(0)), self.constant(0), self.constant(1));
                self.negate_if(self.is_negative(at(0)), unit)
            }
            OpKind::UDiv => self.divide(at(0), at(1))[0],
            OpKind::UMod => self.divide(at(0), at(1))[1],
            OpKind::SDiv | OpKind::SRem | OpKind::SMod => self.divide_signed(kind, at(0), at(1)),
            _ if kind.is(Role::GROUP) && operands.len() > 1 => return self.across_group(op, operands, ty),
            _ => return refuse(s, "it has no form for two words"),
        };
        Ok(from_words(s, &long, ty))
    }

    /// Such an op takes its scope, a value, and then numbers of invocations.
    fn across_group(self, op: &OpData, operands: &[Value], ty: Type) -> Result<Value, Error> {
        let (s, literals) = (self.s, self.s.literals(op));
        let rest = operands[2..].iter().map(|&it| if is_long(s, s.ty(it)) { self.open(it)[0] } else { it });
        let rest: Vec<Value> = rest.collect();
        let on = |kind, value, ty| s.piece(kind, ty, &[&[operands[0], value], &rest[..]].concat(), &literals);
        if !is_long(s, s.ty(operands[1])) || !is_long(s, ty) {
            let is_only_a_number = rest != operands[2..];
            return if is_only_a_number {
                Ok(on(op.kind, operands[1], ty))
            } else {
                refuse(s, "it has no form for two words")
            };
        }
        let ([low, high], of) = (self.open(operands[1]), |word| on(op.kind, word, Type::U32));
        let reduces = [GroupOperation::Reduce, GroupOperation::ClusteredReduce]
            .iter()
            .any(|it| literals.first() == Some(&it.0));
        let long = match op.kind.combiner() {
            None | Some(OpKind::BitwiseAnd | OpKind::BitwiseOr | OpKind::BitwiseXor) => [of(low), of(high)],
            // The sums of the low word's two halves have room for their carries.
            Some(OpKind::IAdd) => {
                let [first, second] = [
                    s.with_int(OpKind::BitwiseAnd, low, 0xFFFF),
                    s.with_int(OpKind::ShiftRightLogical, low, 16),
                ]
                .map(of);
                let moved = [OpKind::ShiftLeftLogical, OpKind::ShiftRightLogical]
                    .map(|kind| s.with_int(kind, second, 16));
                self.add([first, of(high)], moved)
            }
            // The high words decide, and then the low words of those that have won.
            Some(combiner @ (OpKind::UMin | OpKind::SMin | OpKind::UMax | OpKind::SMax)) if reduces => {
                let (kind, loser) = match combiner {
                    OpKind::UMin | OpKind::SMin => (OpKind::GroupNonUniformUMin, u64::MAX),
                    _ => (OpKind::GroupNonUniformUMax, 0),
                };
                let best = of(high);
                [
                    on(
                        kind,
                        s.replace_where(s.compare(OpKind::INotEqual, high, best), loser, low),
                        Type::U32,
                    ),
                    best,
                ]
            }
            _ => return refuse(s, "it has no form for two words"),
        };
        Ok(from_words(s, &long, ty))
    }

    /// Makes a `switch` choose by the position of its label.
    fn number_cases(self, op: &OpData) -> Option<Value> {
        let (s, selector, mut labels) = (self.s, self.open(op.operands[0]), Vec::new());
        s.edit(|cursor, _| {
            for &body in op.bodies() {
                let Case { labels: own, is_default } = cursor.func[body].case().clone();
                let first = labels.len() as u64 + 1;
                labels.extend(own);
                cursor.func[body]
                    .set_case(Case { labels: (first..=labels.len() as u64).collect(), is_default });
            }
        });
        let mut operands = op.operands.clone();
        operands[0] = labels.into_iter().zip(1..).fold(self.word(0), |other, (label, position)| {
            let words =
                [0, 1].map(|half| s.same(OpKind::BitwiseXor, &[selector[half], self.constant(label)[half]]));
            s.replace_where(self.is_zero(words), position, other)
        });
        s.set_operands(&operands);
        None
    }

    fn select(self, condition: Value, a: Long, b: Long) -> Long {
        [0, 1].map(|half| self.s.select(condition, a[half], b[half]))
    }

    fn is_zero(self, a: Long) -> Value {
        self.s.is_zero(self.s.same(OpKind::BitwiseOr, &a))
    }

    fn is_negative(self, a: Long) -> Value {
        self.s.compare_to(OpKind::SLessThan, a[1], 0)
    }

    fn less(self, signed: bool, a: Long, b: Long) -> Value {
        let s = self.s;
        let by_high = s.compare(if signed { OpKind::SLessThan } else { OpKind::ULessThan }, a[1], b[1]);
        s.select(s.compare(OpKind::IEqual, a[1], b[1]), s.compare(OpKind::ULessThan, a[0], b[0]), by_high)
    }

    /// One if the first word is below the second, else zero.
    fn borrow(self, a: Value, b: Value) -> Value {
        self.s.select(self.s.compare(OpKind::ULessThan, a, b), self.word(1), self.word(0))
    }

    fn add(self, a: Long, b: Long) -> Long {
        let low = self.s.same(OpKind::IAdd, &[a[0], b[0]]);
        [low, self.s.reduce(OpKind::IAdd, [a[1], b[1], self.borrow(low, a[0])])]
    }

    fn subtract(self, a: Long, b: Long) -> Long {
        [
            self.s.same(OpKind::ISub, &[a[0], b[0]]),
            self.s.reduce(OpKind::ISub, [a[1], b[1], self.borrow(a[0], b[0])]),
        ]
    }

    fn negate_if(self, condition: Value, a: Long) -> Long {
        self.select(condition, self.subtract(self.constant(0), a), a)
    }

    fn magnitude(self, a: Long) -> Long {
        self.negate_if(self.is_negative(a), a)
    }

    fn multiply(self, a: Long, b: Long) -> Long {
        let (s, lows) = (self.s, self.s.op(OpKind::UMulExtended, self.pair, &[a[0], b[0]]));
        let crossed = [s.same(OpKind::IMul, &[a[0], b[1]]), s.same(OpKind::IMul, &[a[1], b[0]])];
        [s.part(lows, 0), s.reduce(OpKind::IAdd, [s.part(lows, 1), crossed[0], crossed[1]])]
    }

    fn shift(self, kind: OpKind, a: Long, count: Value) -> Long {
        let (s, goes_up) = (self.s, kind == OpKind::ShiftLeftLogical);
        let (within, is_short) =
            (s.with_int(OpKind::BitwiseAnd, count, 31), s.is_zero(s.with_int(OpKind::BitwiseAnd, count, 32)));
        // Bits leave one word and enter the other. Two steps keep each shift below the width.
        let ([left, entered], forth, back) = match goes_up {
            true => (a, OpKind::ShiftLeftLogical, OpKind::ShiftRightLogical),
            false => ([a[1], a[0]], OpKind::ShiftRightLogical, OpKind::ShiftLeftLogical),
        };
        let crossing = s.same(back, &[s.with_int(back, left, 1), s.with_int(OpKind::BitwiseXor, within, 31)]);
        let (moved, joined) = (
            s.same(kind, &[left, within]),
            s.same(OpKind::BitwiseOr, &[s.same(forth, &[entered, within]), crossing]),
        );
        let fill =
            if kind == OpKind::ShiftRightArithmetic { s.with_int(kind, left, 31) } else { self.word(0) };
        let [left, entered] = self.select(is_short, [moved, joined], [fill, moved]);
        if goes_up { [left, entered] } else { [entered, left] }
    }

    /// The quotient and the remainder, a bit at a time unless both numbers fit a word.
    fn divide(self, a: Long, b: Long) -> [Long; 2] {
        let (s, one) = (self.s, self.word(1));
        let cells = [(); 2].map(|()| [(); 2].map(|()| s.local(Type::U32, None)));
        let get = || cells.map(|cell| cell.map(|half| s.load(half)));
        let set = |state: [Long; 2]| {
            cells
                .as_flattened()
                .iter()
                .zip(state.as_flattened())
                .for_each(|(&cell, &half)| s.effect(OpKind::Store, &[cell, half], &[]))
        };
        let are_words = s.is_zero(s.same(OpKind::BitwiseOr, &[a[1], b[1]]));
        let divisor = s.select(are_words, b[0], one);
        let [quotient, rest] =
            [OpKind::UDiv, OpKind::UMod].map(|kind| [s.same(kind, &[a[0], divisor]), self.word(0)]);
        set([self.select(are_words, quotient, a), rest]);
        s.each_index(s.replace_where(are_words, 0, self.word(64)), |_| {
            let before = get();
            let [mut quotient, mut rest] = before.map(|it| self.add(it, it));
            rest[0] = s
                .same(OpKind::BitwiseOr, &[rest[0], s.with_int(OpKind::ShiftRightLogical, before[0][1], 31)]);
            let is_short = self.less(false, rest, b);
            quotient[0] = s.select(is_short, quotient[0], s.same(OpKind::BitwiseOr, &[quotient[0], one]));
            set([quotient, self.select(is_short, rest, self.subtract(rest, b))]);
        });
        get()
    }

    fn divide_signed(self, kind: OpKind, a: Long, b: Long) -> Long {
        let [quotient, rest] = self.divide(self.magnitude(a), self.magnitude(b));
        let differ = self.s.same(OpKind::LogicalNotEqual, &[self.is_negative(a), self.is_negative(b)]);
        let remainder = self.negate_if(self.is_negative(a), rest);
        match kind {
            OpKind::SDiv => self.negate_if(differ, quotient),
            OpKind::SRem => remainder,
            _ => {
                self.select(self.is_zero(rest), rest, self.select(differ, self.add(remainder, b), remainder))
            }
        }
    }

    /// The nearest float to an unsigned number.
    fn float(self, a: Long, ty: Type) -> Value {
        let s = self.s.strictly();
        if ty == Type::F64 {
            let [low, high] = a.map(|half| s.op(OpKind::ConvertUToF, ty, &[half]));
            return s.same(OpKind::FAdd, &[s.same(OpKind::FMul, &[high, s.float(ty, 2f64.powi(32))]), low]);
        }
        // The top 32 bits round as the whole does, if their lowest says whether any was lost.
        let count = s.with_int(OpKind::IAdd, s.same(OpKind::FindUMsb, &[a[1]]), 1);
        let top = self.shift(OpKind::ShiftRightLogical, a, count);
        let is_exact = self.is_zero(self.subtract(a, self.shift(OpKind::ShiftLeftLogical, top, count)));
        let sticky = s.select(is_exact, top[0], s.with_int(OpKind::BitwiseOr, top[0], 1));
        let scale =
            s.cast(s.with_int(OpKind::ShiftLeftLogical, s.with_int(OpKind::IAdd, count, 127), 23), Type::F32);
        let number = s.same(OpKind::FMul, &[s.op(OpKind::ConvertUToF, Type::F32, &[sticky]), scale]);
        if ty == Type::F32 { number } else { s.op(OpKind::FConvert, ty, &[number]) }
    }

    /// The whole part of a float that is not negative.
    fn truncate(self, number: Value) -> Long {
        let s = self.s.strictly();
        let number =
            if s.width(s.ty(number)) < 32 { s.op(OpKind::FConvert, Type::F32, &[number]) } else { number };
        let scaled = |value, power| s.same(OpKind::FMul, &[value, s.float(s.ty(number), 2f64.powi(power))]);
        let high = s.same(OpKind::Trunc, &[scaled(number, -32)]);
        [s.same(OpKind::FSub, &[number, scaled(high, 32)]), high]
            .map(|half| s.op(OpKind::ConvertFToU, Type::U32, &[half]))
    }
}
