//! Reads the notation of the rules.

use spirl_ir::{Flags, OpKind};

/// How many names one rule may have.
pub(super) const MAX_NAMES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Int(i64),
    Float(f64),
    Bool(bool),
    /// The number of bits in a lane of the op's result.
    Width,
}

#[derive(Debug)]
pub(super) enum Term {
    /// A name, by its number in the rule, and whether it matches only constants.
    Name(usize, bool),
    Number(Number),
    Op(OpKind, Vec<Term>),
}

#[derive(Debug)]
pub(super) enum Test {
    /// A term of constants that must be true in every lane.
    Holds(Term),
    /// The named value is narrower than the operand of the outermost op.
    Widens(usize),
}

#[derive(Debug)]
pub(super) struct Rule {
    pub kind: OpKind,
    pub operands: Vec<Term>,
    pub result: Term,
    pub tests: Vec<Test>,
    pub flags: Flags,
}

struct Parser {
    rest: &'static str,
    names: Vec<&'static str>,
}

/// `None` is a mistake in the table, which its tests find.
pub(super) fn parse(text: &'static str) -> Option<Rule> {
    let mut parser = Parser { rest: text, names: Vec::new() };
    let Term::Op(kind, operands) = parser.term()? else { return None };
    parser.eat("=>").then_some(())?;
    let mut rule = Rule { kind, operands, result: parser.term()?, tests: Vec::new(), flags: Flags::NONE };
    let mut separator = "if";
    while parser.eat(separator) {
        separator = ",";
        parser.condition(&mut rule)?;
    }
    (parser.rest.is_empty() && parser.names.len() <= MAX_NAMES).then_some(rule)
}

impl Parser {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn term(&mut self) -> Option<Term> {
        let (word, rest) =
            self.rest.split_at(self.rest.find([' ', ',', '(', ')']).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        if self.eat("(") {
            let mut operands = vec![self.term()?];
            while self.eat(",") {
                operands.push(self.term()?);
            }
            return self.eat(")").then_some(Term::Op(OpKind::from_name(word)?, operands));
        }
        let number = word.parse().map(Number::Int).ok().or(word.parse().map(Number::Float).ok());
        let number =
            number.or(word.parse().map(Number::Bool).ok()).or((word == "width").then_some(Number::Width));
        Some(number.map_or_else(|| Term::Name(self.name(word), word.starts_with('#')), Term::Number))
    }

    fn name(&mut self, word: &'static str) -> usize {
        self.names.iter().position(|&name| name == word).unwrap_or_else(|| {
            self.names.push(word);
            self.names.len() - 1
        })
    }

    fn condition(&mut self, rule: &mut Rule) -> Option<()> {
        const FLAGS: [(&str, Flags); 5] = [
            ("nnan", Flags::NOT_NAN),
            ("ninf", Flags::NOT_INF),
            ("nsz", Flags::NO_SIGNED_ZERO),
            ("arcp", Flags::RECIPROCAL),
            ("reassoc", Flags::REASSOCIATE),
        ];
        if let Some(&(_, flag)) = FLAGS.iter().find(|(name, _)| self.eat(name)) {
            rule.flags = rule.flags | flag;
        } else if self.eat("widens(") {
            let Term::Name(name, _) = self.term()? else { return None };
            rule.tests.push(Test::Widens(name));
            self.eat(")").then_some(())?;
        } else {
            rule.tests.push(Test::Holds(self.term()?));
        }
        Some(())
    }
}
