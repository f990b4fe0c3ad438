//! A broken rule, and the notation in which rules are written.

use std::borrow::Cow;

use spirl_spec::ErrorKind;

pub(crate) type Verdict<T = ()> = Result<T, Fault>;

/// In its message, `%7` stands for an id, which the report replaces by a name or a type's spelling.
pub(crate) struct Fault(pub Box<Facts>);

pub(crate) struct Facts {
    pub kind: ErrorKind,
    pub message: String,
    /// As `rules::cite` takes it. Without one, the rule is in the description of the instruction at fault.
    pub rule: Option<Cow<'static, str>>,
    pub help: Option<String>,
}

impl Fault {
    #[cold]
    pub fn new(message: std::fmt::Arguments) -> Self {
        Self(Box::new(Facts {
            kind: ErrorKind::Invalid,
            message: message.to_string(),
            rule: None,
            help: None,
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

    pub fn kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }
}

/// `fault!([rule] "message", arguments; "help")`. Only the message is needed.
macro_rules! fault {
    ($([$rule:expr])? $message:literal $(, $argument:expr)* $(; $help:literal)?) => {
        $crate::fault::Fault::new(format_args!($message $(, $argument)*))
            $(.rule($rule))? $(.help(format!($help)))?
    };
}

/// Returns a fault unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($fault:tt)*) => {
        if !$condition {
            return Err(fault!($($fault)*));
        }
    };
}

/// Warns unless the condition holds: for what the specifications forbid and spirv-val lets pass.
macro_rules! advise {
    ($module:expr, $inst:expr, $condition:expr, $($fault:tt)*) => {
        if !$condition {
            $module.advise($inst, Err(fault!($($fault)*)));
        }
    };
}

/// A pattern for any of these opcodes.
macro_rules! op {
    ($($name:ident)+) => { $(spirl_spec::spv::Opcode::$name)|+ };
}

/// A pattern for any of these values of an enumeration.
macro_rules! any {
    ($kind:ident: $($name:ident)+) => { $($kind::$name)|+ };
}

/// Whether an instruction has one of these opcodes.
macro_rules! is {
    ($inst:expr, $($name:ident)+) => { matches!($inst.op, op!($($name)+)) };
}

/// Whether a module declares or implies one of these capabilities.
macro_rules! has {
    ($module:expr, $($name:ident)+) => { ($($module.has(spirl_spec::spv::Capability::$name))||+) };
}
