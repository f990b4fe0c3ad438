//! Subgroup ops, made of four steps: queries, ballots, gathers and scans.

use super::{Translator, cannot_run, malformed};
use crate::interpreter::program::{Moves, Query, Row, Rows, Scan, Step};
use crate::{Fault, Number, NumberType};
use spirl_ir::spv::{GroupOperation, Opcode, Scope};
use spirl_ir::{Error, OpData, OpKind, Type, Value};

impl Translator<'_> {
    /// The rows of the result, if the op is of this family.
    pub(super) fn subgroup_op(&mut self, opcode: Opcode, data: &OpData) -> Result<Option<Rows>, Error> {
        let Some((opcode, operands)) = self.without_scope(opcode, &data.operands)? else { return Ok(None) };
        let operation = self
            .cx
            .literals(data.literals())
            .first()
            .map_or(GroupOperation::Reduce, |&it| GroupOperation(it));
        let subgroup = self.grid.subgroup;
        Ok(Some(match opcode {
            Opcode::GroupNonUniformElect => self.query(Query::Elect, &[], 0)?,
            Opcode::GroupNonUniformAll | Opcode::GroupNonUniformAny => {
                self.vote(opcode == Opcode::GroupNonUniformAll, operands[0], subgroup)?
            }
            Opcode::GroupNonUniformQuadAllKHR | Opcode::GroupNonUniformQuadAnyKHR => {
                self.vote(opcode == Opcode::GroupNonUniformQuadAllKHR, operands[0], 4)?
            }
            Opcode::GroupNonUniformAllEqual => self.all_equal(operands[0])?,
            Opcode::GroupNonUniformBallot => {
                let (predicate, results) = (self.row(operands[0])?, self.new_rows(4)?);
                self.push(Step::Ballot { predicate, results: results.clone() });
                results
            }
            Opcode::GroupNonUniformInverseBallot => self.query(Query::OwnBit, operands, 4)?,
            Opcode::GroupNonUniformBallotBitExtract => self.query(Query::Bit, operands, 5)?,
            Opcode::GroupNonUniformBallotBitCount => self.count(Query::Count(operation), data, operands)?,
            Opcode::GroupNonUniformBallotFindLSB => self.count(Query::Lowest, data, operands)?,
            Opcode::GroupNonUniformBallotFindMSB => self.count(Query::Highest, data, operands)?,
            Opcode::GroupNonUniformBroadcast | Opcode::GroupNonUniformShuffle => {
                let source = self.row(operands[1])?;
                self.gather(operands[0], source)?
            }
            Opcode::GroupNonUniformBroadcastFirst => self.shuffle(Query::First, operands)?,
            Opcode::GroupNonUniformShuffleXor => self.shuffle(Query::Xor, operands)?,
            Opcode::GroupNonUniformShuffleUp => self.shuffle(Query::Up, operands)?,
            Opcode::GroupNonUniformShuffleDown => self.shuffle(Query::Down, operands)?,
            Opcode::GroupNonUniformQuadBroadcast => self.shuffle(Query::InQuad, operands)?,
            Opcode::GroupNonUniformQuadSwap => self.shuffle(Query::AcrossQuad, operands)?,
            Opcode::GroupNonUniformRotateKHR => {
                let cluster = self.cluster(operands.get(2))? as u64;
                self.shuffle(Query::Rotate { cluster }, &operands[..2])?
            }
            _ => {
                let (ty, _) = self.cx.lanes(self.type_of(operands[0]));
                let number = NumberType::of(self.cx, ty).ok_or_else(malformed)?;
                let Some(kind) = data.kind.combiner() else { return Ok(None) };
                let identity = number.encode(identity(kind, number)).map_err(|_| malformed())?;
                if operation > GroupOperation::ClusteredReduce {
                    return Err(cannot_run(format_args!("the group operation {operation}")));
                }
                let (rows, cluster) = (self.rows(operands[0])?, self.cluster(operands.get(1))?);
                self.scan(kind, ty, identity, operation, cluster, &rows)?
            }
        }))
    }

    /// The opcode that a subgroup op has today, and its operands but for the scope.
    fn without_scope<'b>(
        &self,
        opcode: Opcode,
        operands: &'b [Value],
    ) -> Result<Option<(Opcode, &'b [Value])>, Error> {
        let modern = match opcode {
            Opcode::SubgroupBallotKHR => Opcode::GroupNonUniformBallot,
            Opcode::SubgroupFirstInvocationKHR => Opcode::GroupNonUniformBroadcastFirst,
            Opcode::SubgroupReadInvocationKHR => Opcode::GroupNonUniformShuffle,
            Opcode::SubgroupAllKHR => Opcode::GroupNonUniformAll,
            Opcode::SubgroupAnyKHR => Opcode::GroupNonUniformAny,
            Opcode::SubgroupAllEqualKHR => Opcode::GroupNonUniformAllEqual,
            Opcode::GroupNonUniformQuadAllKHR | Opcode::GroupNonUniformQuadAnyKHR => opcode,
            _ if (Opcode::GroupNonUniformElect..=Opcode::GroupNonUniformQuadSwap).contains(&opcode)
                || opcode == Opcode::GroupNonUniformRotateKHR =>
            {
                return match Scope(self.word(operands[0])?) {
                    Scope::Subgroup => Ok(Some((opcode, &operands[1..]))),
                    scope => Err(cannot_run(format_args!("a subgroup op with the scope {scope}"))),
                };
            }
            _ => return Ok(None),
        };
        Ok(Some((modern, operands)))
    }

    fn cluster(&mut self, size: Option<&Value>) -> Result<usize, Error> {
        let subgroup = self.grid.subgroup;
        match size.map_or(Ok(subgroup as u32), |&size| self.word(size))? as usize {
            size if size.is_power_of_two() && size <= subgroup => Ok(size),
            // Kernels have a case for each size, and run only those that fit.
            size => {
                let message = format!("clusters of {size} are not defined in subgroups of {subgroup}");
                self.push(Step::Stop(Fault::UndefinedResult, message.into()));
                Ok(subgroup)
            }
        }
    }

    /// A query whose operands have `count` numbers.
    fn query(&mut self, query: Query, operands: &[Value], count: usize) -> Result<Rows, Error> {
        let (operands, result) = (self.rows_of_all(operands)?, self.new_row()?);
        if operands.len() != count {
            return Err(malformed());
        }
        self.push(Step::Query { query, operands: operands.into(), result });
        Ok([result].into())
    }

    fn count(&mut self, query: Query, data: &OpData, ballot: &[Value]) -> Result<Rows, Error> {
        let count = self.query(query, ballot, 4)?[0];
        Ok([self.convert(count, Type::U32, self.result_type(data), false)?].into())
    }

    fn shuffle(&mut self, query: Query, operands: &[Value]) -> Result<Rows, Error> {
        let source = self.query(query, &operands[1..], operands.len() - 1)?[0];
        self.gather(operands[0], source)
    }

    fn gather(&mut self, value: Value, source: Row) -> Result<Rows, Error> {
        let rows = self.rows(value)?;
        let (results, moves) = self.new_twin(&rows)?;
        self.push(Step::Gather { source, moves });
        Ok(results)
    }

    fn vote(&mut self, needs_all: bool, predicate: Value, cluster: usize) -> Result<Rows, Error> {
        let kind = if needs_all { OpKind::LogicalAnd } else { OpKind::LogicalOr };
        let rows = self.rows(predicate)?;
        self.scan(kind, Type::BOOL, needs_all.into(), GroupOperation::Reduce, cluster, &rows)
    }

    fn all_equal(&mut self, value: Value) -> Result<Rows, Error> {
        let (ty, _) = self.cx.lanes(self.type_of(value));
        let equal = match NumberType::of(self.cx, ty).ok_or_else(malformed)? {
            NumberType::Bool => OpKind::LogicalEqual,
            number if number.is_float() => OpKind::FOrdEqual,
            _ => OpKind::IEqual,
        };
        let (own, first) = (self.rows(value)?, self.shuffle(Query::First, &[value])?);
        let mut all = self.scalar(Some(1))?;
        for (&own, &first) in own.iter().zip(first.iter()) {
            let same = self.compute_scalar(equal, &[(ty, own), (ty, first)], Type::BOOL)?;
            all = self.compute_scalar(
                OpKind::LogicalAnd,
                &[(Type::BOOL, all), (Type::BOOL, same)],
                Type::BOOL,
            )?;
        }
        self.scan(OpKind::LogicalAnd, Type::BOOL, 1, GroupOperation::Reduce, self.grid.subgroup, &[all])
    }

    fn scan(
        &mut self,
        kind: OpKind,
        ty: Type,
        identity: u64,
        operation: GroupOperation,
        cluster: usize,
        rows: &[Row],
    ) -> Result<Rows, Error> {
        let ((results, moves), combine) = (self.new_twin(rows)?, self.combination(kind, ty)?);
        self.push(Step::Scan(Box::new(Scan { combine, identity, operation, cluster, moves })));
        Ok(results)
    }

    /// As many new rows as `rows`, and the two in pairs.
    fn new_twin(&mut self, rows: &[Row]) -> Result<(Rows, Moves), Error> {
        let twin = self.new_rows(rows.len() as u64)?;
        let moves = twin.iter().copied().zip(rows.iter().copied()).collect();
        Ok((twin, moves))
    }
}

/// The number that leaves the other operand of a scan's op as it is.
fn identity(kind: OpKind, ty: NumberType) -> Number {
    let half_range = 1 << (8 * ty.size() - 1);
    match kind {
        OpKind::IMul | OpKind::FMul | OpKind::LogicalAnd => Number::Int(1),
        OpKind::UMin | OpKind::BitwiseAnd => Number::Int(-1),
        OpKind::SMin => Number::Int(half_range - 1),
        OpKind::SMax => Number::Int(-half_range),
        OpKind::NMin => Number::Float(f64::INFINITY),
        OpKind::NMax => Number::Float(f64::NEG_INFINITY),
        _ => Number::Int(0),
    }
}
