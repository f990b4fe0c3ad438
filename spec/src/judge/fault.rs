//! A broken rule, and the notation in which rules are written.

use std::borrow::Cow;

use crate::ErrorKind;
use crate::spv::{Decoration, ExecutionMode};

pub type Verdict<T = ()> = Result<T, Fault>;

/// In its message, `%7` stands for an id, which the report replaces by a name or a type's spelling.
pub struct Fault(pub Box<Facts>);

pub struct Facts {
    pub kind: ErrorKind,
    pub message: String,
    /// As `rules::cite` takes it. Without one, the rule is in the description of the instruction at fault.
    pub rule: Option<Cow<'static, str>>,
    pub help: Option<String>,
    pub mend: Option<Mend>,
    /// Whether it is only that an entry point reaches what its stage lacks.
    pub is_of_stage: bool,
}

/// A change that mends a fault, and can't be against what the module means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mend {
    /// Decorates a variable.
    Decorate(u32, Decoration),
    /// Erases a variable, if nothing uses it.
    EraseIfUnused(u32),
    /// Gives a function a mode.
    AddMode(u32, ExecutionMode),
    /// Leaves a function one of each set of equal modes.
    MergeModes(u32),
}

impl Fault {
    #[cold]
    pub fn new(message: std::fmt::Arguments) -> Self {
        Self(Box::new(Facts {
            kind: ErrorKind::Invalid,
            message: message.to_string(),
            rule: None,
            help: None,
            mend: None,
            is_of_stage: false,
        }))
    }

    pub fn rule(mut self, rule: impl Into<Cow<'static, str>>) -> Self {
        self.0.rule = Some(rule.into());
        self
    }

    pub fn help(mut self, help: String) -> Self {
        self.0.help = Some(help);
        self
    }

    pub fn mend(mut self, mend: Mend) -> Self {
        self.0.mend = Some(mend);
        self
    }

    pub fn of_stage(mut self) -> Self {
        self.0.is_of_stage = true;
        self
    }

    pub fn kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }
}

/// A message with each `%7` replaced by what `spell` makes of that id.
pub fn spell_ids(message: &str, spell: impl Fn(u32) -> String) -> String {
    let mut parts = message.split('%');
    let mut spelled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|letter: char| letter.is_ascii_digit());
        match part[..part.len() - rest.len()].parse() {
            Ok(id) => spelled.extend([&spell(id), rest]),
            Err(_) => spelled.extend(["%", part]),
        }
    }
    spelled
}

/// `fault!([rule] "message", arguments; "help")`. Only the message is needed.
#[doc(hidden)]
#[macro_export]
macro_rules! fault {
    ($([$rule:expr])? $message:literal $(, $argument:expr)* $(; $help:literal)?) => {
        $crate::judge::Fault::new(format_args!($message $(, $argument)*))
            $(.rule($rule))? $(.help(format!($help)))?
    };
}

/// Returns a fault unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($fault:tt)*) => {
        if !$condition {
            return Err(fault!($($fault)*));
        }
    };
}

/// Warns unless the condition holds: for what the specifications forbid and spirv-val lets pass.
#[doc(hidden)]
#[macro_export]
macro_rules! advise {
    ($module:expr, $inst:expr, $condition:expr, $($fault:tt)*) => {
        if $module.advises() && !$condition { $module.advise($inst, Err(fault!($($fault)*)));
        }
    };
}

/// A pattern for any of these opcodes.
#[doc(hidden)]
#[macro_export]
macro_rules! op {
    ($($name:ident)+) => { $($crate::spv::Opcode::$name)|+ };
}

/// A pattern for any of these values of an enumeration.
#[doc(hidden)]
#[macro_export]
macro_rules! any {
    ($kind:ident: $($name:ident)+) => { $($kind::$name)|+ };
}

/// Whether an instruction has one of these opcodes.
#[doc(hidden)]
#[macro_export]
macro_rules! is {
    ($inst:expr, $($name:ident)+) => { matches!($inst.op, op!($($name)+)) };
}

/// Whether a module declares or implies one of these capabilities.
#[doc(hidden)]
#[macro_export]
macro_rules! has {
    ($module:expr, $($name:ident)+) => { ($($module.has($crate::spv::Capability::$name))||+) };
}
