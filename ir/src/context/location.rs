//! Where an op came from: its line in a front end's source, and its place in spirl's own input.

use super::{Context, GlobalKind};
use crate::{Place, Value};

/// Where an op came from: see [`Context::place`]. Ops from one source line share one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location(u32);

impl Location {
    /// Nothing is known.
    pub const NONE: Self = Self(0);

    /// Set in one that has only an origin.
    const SILENT: u32 = 1 << 31;

    /// Itself, or [`Self::NONE`] if it is known to say nothing that is emitted.
    #[doc(hidden)]
    #[inline]
    pub fn as_emitted(self) -> Self {
        if self.0 & Self::SILENT == 0 { self } else { Self::NONE }
    }
}

/// A position in a source file, as `OpLine` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// The file's name: a string value.
    pub file: Value,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// An op's place in the file that spirl read. It serves errors, and is neither printed nor emitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// In IR text.
    Text {
        /// The line, from 1.
        line: u32,
        /// The column, from 1.
        column: u32,
        /// How many characters to mark.
        length: u32,
    },
    /// The offset of an instruction in a binary.
    Word(u32),
    /// The Rust code that called a builder.
    Call(&'static std::panic::Location<'static>),
}

/// The line and scope records in force at an op.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LocationData {
    /// `OpLine`.
    pub line: Option<Line>,
    /// The operands of `DebugLine`: the source, then constants for the first and last line and column.
    pub span: Option<[Value; 5]>,
    /// The lexical scope of `DebugScope`.
    pub scope: Option<Value>,
    /// The `DebugInlinedAt` of `DebugScope`: the innermost inlined frame.
    pub inlined_at: Option<Value>,
    /// The place in spirl's input.
    pub origin: Option<Origin>,
}

impl Context {
    /// Stores a location.
    #[doc(hidden)]
    pub fn add_location(&mut self, data: LocationData) -> Location {
        if data == LocationData::default() {
            return Location::NONE;
        }
        if self.locations.last() != Some(&data) {
            self.locations.push(data);
        }
        Location(self.locations.len() as u32 - 1)
    }

    /// Stores the place of a call in Rust code.
    #[doc(hidden)]
    pub fn add_caller(&mut self, caller: &'static std::panic::Location<'static>) -> Location {
        let origin = Some(Origin::Call(caller));
        Location(self.add_location(LocationData { origin, ..LocationData::default() }).0 | Location::SILENT)
    }

    /// What a location says.
    #[doc(hidden)]
    #[inline]
    pub fn location(&self, location: Location) -> &LocationData {
        &self.locations[(location.0 & !Location::SILENT) as usize]
    }

    /// The place to report for a location: in spirl's input if known, else in the front end's source.
    pub fn place(&self, location: Location) -> Option<Place> {
        match self.location(location).origin {
            Some(Origin::Text { line, column, length }) => Some(Place::Text { line, column, length }),
            Some(Origin::Word(offset)) => Some(Place::Word { offset: offset as usize, instruction: None }),
            Some(Origin::Call(caller)) => Some(caller.into()),
            None => self.source_place(location),
        }
    }

    /// The place of a location in the front end's source.
    pub fn source_place(&self, location: Location) -> Option<Place> {
        let data = self.location(location);
        let Line { file, line, column } = data.line.or_else(|| self.start_of_span(data.span?))?;
        Some(Place::Source { file: self.as_str(file)?.to_owned(), line, column })
    }

    fn start_of_span(&self, [source, line, _, column, _]: [Value; 5]) -> Option<Line> {
        let GlobalKind::Generic { operands, .. } = &self.global(source).kind else { return None };
        // A `DebugSource` has its instruction set first, then the file's name.
        Some(Line { file: *operands.get(1)?, line: self.as_u32(line)?, column: self.as_u32(column)? })
    }
}
