//! Which symbols of the steps' texts are the same value, by the identities that the compiler keeps.
//!
//! A *family* is a value and its copies, as inlining and unrolling make them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value as Json, json};
use spirl::ir::{Event, Identity};
use spirl::pass::Replacement;
use spirl::{Module, Type};

/// A value that a function defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    /// Tells its function from the others, in every step.
    pub function: usize,
    pub family: usize,
}

#[derive(Default)]
pub struct Values {
    families: HashMap<Identity, usize>,
    /// For each function, the family of each symbol that it has ever had. None is given to a second family.
    symbols: BTreeMap<String, BTreeMap<String, usize>>,
    /// The families that are local variables.
    pub variables: BTreeSet<usize>,
}

impl Values {
    /// The values of all functions, in the order in which the text form defines them.
    pub fn origins(&mut self, module: &Module) -> Vec<Origin> {
        let mut origins = Vec::new();
        for func in module.funcs().iter().map(|&func| &module[func]) {
            let defined = func.events().flat_map(|event| match event {
                Event::Enter(block) => func[block].params(),
                Event::Op(op) => func[op].results(),
                _ => &[],
            });
            for &value in defined {
                let identity = func[value].identity().expect("an observed module's values have identities");
                let family = self.family(identity);
                self.variables.extend(func.is_variable(&module.cx, value).then_some(family));
                origins.push(Origin { function: func.value().index(), family });
            }
        }
        origins
    }

    fn family(&mut self, identity: Identity) -> usize {
        let next = self.families.len();
        *self.families.entry(identity).or_insert(next)
    }

    /// Gives a function's symbol to a family, unless another has had it.
    pub fn claim(&mut self, function: &str, symbol: &str, family: usize) -> bool {
        *self.symbols.entry(function.into()).or_default().entry(symbol.into()).or_insert(family) == family
    }

    /// As `Replacement` of `page/values.js`.
    pub fn replacements(&mut self, module: &Module, pairs: &[(Identity, Replacement)]) -> Vec<Json> {
        let cx = &module.cx;
        let successor = |this: &mut Self, new| match new {
            Replacement::Local(identity) => json!(this.family(identity)),
            Replacement::Global(value) => match (cx.as_bool(value), cx.as_u32(value)) {
                (Some(truth), _) => json!(truth.to_string()),
                (_, Some(number)) if cx.global(value).ty == Type::U32 => json!(number.to_string()),
                _ => json!(if cx.is_constant(value) { "a constant" } else { "a module-level value" }),
            },
        };
        let news = pairs.iter().filter(|&&(old, new)| new != Replacement::Local(old));
        news.map(|&(old, new)| json!([self.family(old), successor(self, new)])).collect()
    }

    pub fn symbols(&self) -> Json {
        json!(self.symbols)
    }
}
