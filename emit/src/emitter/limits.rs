//! SPIR-V's universal limits (section 2.17), which only the finished code can be held against.

use super::function::FunctionEmitter;
use spirl_ir::rules::environments::UniversalLimits;
use spirl_ir::{Def, Error, ErrorKind, OpData, OpKind, Place};

#[inline]
pub(super) fn limits() -> UniversalLimits {
    UniversalLimits::default()
}

/// Fails if `owner` has more `things` than `limit`.
#[inline]
pub(super) fn at_most(limit: u32, owner: &str, count: usize, things: &str) -> Result<(), Error> {
    if count <= limit as usize {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Limit, format!("{owner} has {count} {things}, and SPIR-V's limit is {limit}")))
}

impl FunctionEmitter<'_, '_> {
    /// Checks a function that has been written.
    pub fn check_counts(&self) -> Result<(), Error> {
        let name = || self.func.name.map_or("(unnamed)", |name| self.out.cx.name(name)).to_owned();
        at_most(limits().function_args, "the function", self.func.params().len(), "parameters")
            .and_then(|()| {
                at_most(limits().local_variables, "the function", self.variable_count, "variables")
            })
            .map_err(|error| error.at(Place::Function { name: name() }))
    }

    /// Checks the path of an access chain, an `extract` or an `insert`. A fault waits until the module is written.
    #[inline]
    pub fn check_indices(&mut self, data: &OpData) {
        let count = match data.kind {
            OpKind::CompositeExtract | OpKind::CompositeInsert => self.out.cx.literals(data.literals()).len(),
            _ => data.as_chain().map_or(0, |chain| chain.indices.len()),
        };
        if let Err(error) = at_most(limits().access_chain_indexes, "it", count, "indices")
            && let Some(Def::Result(op, _)) = data.result().map(|result| self.func[result].def())
        {
            let error = self.error(op, ErrorKind::Limit, error.message());
            self.out.error.get_or_insert(error);
        }
    }
}
