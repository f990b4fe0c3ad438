//! Finds the text of the source files that a module's locations name, so that an error can quote them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use spirl::grammar::decode_string;
use spirl::ir::GlobalKind;
use spirl::spv::Opcode;
use spirl::{Input, Module, decode_text};

/// `DebugSource` and `DebugSourceContinued`, in the instruction sets of debug information.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;

/// A module may name any file, so none is read unless the user has named a folder of sources.
static SOURCE_FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// The longest source file that is quoted from.
const MAX_BYTES: u64 = 16 << 20;

pub fn set_source_folder(folder: PathBuf) {
    SOURCE_FOLDER.get_or_init(|| folder);
}

#[derive(Default)]
pub struct FrontEndFiles {
    /// The texts that the module holds, by their files' names.
    embedded: OnceLock<HashMap<String, String>>,
}

impl FrontEndFiles {
    /// The module's own copy comes first, since the file may have changed.
    pub fn text(&self, file: &str, input: &Input) -> Option<Cow<'_, str>> {
        // The module that the error came from is gone, or its passes have stripped it.
        let load = || input.to_module(None).map(|module| embedded(&module)).unwrap_or_default();
        // llvm-spirv puts a checksum where the text would be.
        let is_source = |text: &&String| !text.is_empty() && !text.starts_with("//__CSK_");
        match self.embedded.get_or_init(load).get(file).filter(is_source) {
            Some(text) => Some(without_preamble(text).into()),
            None => read_below(SOURCE_FOLDER.get()?, file).map(Into::into),
        }
    }
}

/// A file of the folder that is not hidden. The name is judged before the system sees it, and links after.
fn read_below(folder: &Path, file: &str) -> Option<String> {
    let file = Path::new(file).strip_prefix(std::path::absolute(folder).ok()?).unwrap_or(Path::new(file));
    let is_plain = |part| match part {
        Component::Normal(name) => !name.as_encoded_bytes().starts_with(b"."),
        other => other == Component::CurDir,
    };
    let folder = fs::canonicalize(folder).ok().filter(|_| file.components().all(is_plain))?;
    let path = fs::canonicalize(folder.join(file)).ok().filter(|path| path.starts_with(&folder))?;
    fs::metadata(&path).ok().filter(|it| it.is_file() && (1..=MAX_BYTES).contains(&it.len()))?;
    decode_text(&fs::read(path).ok()?).ok()
}

fn embedded(module: &Module) -> HashMap<String, String> {
    let cx = &module.cx;
    // Each piece of text, with its file unless it continues the one before.
    let notes = module.notes().iter().filter_map(|note| {
        let words = cx.literals(note.literals);
        match note.opcode {
            Opcode::Source => Some((cx.as_str(*note.operands.first()?), decode_string(words.get(2..)?)?.0)),
            Opcode::SourceContinued => Some((None, decode_string(words)?.0)),
            _ => None,
        }
    });
    let globals = cx.declared().filter_map(|value| {
        let GlobalKind::Generic { opcode: Opcode::ExtInst, operands, literals } = &cx.global(value).kind
        else {
            return None;
        };
        let string = |at: usize| cx.as_str(*operands.get(at)?);
        match (string(0)?.contains("DebugInfo"), cx.literals(*literals)) {
            (true, [DEBUG_SOURCE]) => Some((string(1), string(2)?.to_owned())),
            (true, [DEBUG_SOURCE_CONTINUED]) => Some((None, string(1)?.to_owned())),
            _ => None,
        }
    });
    let mut files: Vec<(String, String)> = Vec::new();
    for (file, piece) in notes.chain(globals) {
        match (file, files.last_mut()) {
            (Some(file), _) => files.push((file.into(), piece)),
            (None, Some((_, text))) => text.push_str(&piece),
            (None, None) => {}
        }
    }
    files.into_iter().collect()
}

/// For SPIR-V 1.0, glslang puts its options in comments before the first line.
fn without_preamble(text: &str) -> &str {
    let has_preamble = text.starts_with("// OpModuleProcessed");
    text.split_once("\n#line 1\n").filter(|_| has_preamble).map_or(text, |(_, source)| source)
}
