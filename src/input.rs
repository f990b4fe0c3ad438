//! Tells inputs apart by their content, however they were saved.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use spirl_ir::spv::MAGIC;
use spirl_ir::{Error, ErrorKind, Place};
use spirl_spec::binary::words_from_bytes;

/// What a file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// A SPIR-V binary, in this machine's byte order.
    Binary(Vec<u32>),
    /// SPIR-V assembly.
    Assembly(String),
    /// spirl's IR text, whose first word after any `//` comments is `spirl`. Text that has the IR's
    /// items but lacks that header is this too, and fails to parse.
    Ir(String),
}

impl Input {
    /// The size of the largest input that [`Self::from_bytes`] takes.
    pub const MAX_BYTES: usize = 256 << 20;

    /// Finds out what `bytes` are, without parsing them. Binaries may have either byte order, and
    /// text may be UTF-8 or UTF-16. Shader source is refused, with the tool that compiles it.
    ///
    /// ```
    /// # use spirl::Input;
    /// assert!(matches!(Input::from_bytes(b"OpCapability Shader")?, Input::Assembly(_)));
    /// assert!(Input::from_bytes(b"#version 450\nvoid main() {}").is_err());
    /// # Ok::<(), spirl::Error>(())
    /// ```
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() > Self::MAX_BYTES {
            let message = format!("the input is larger than the limit of {} MiB", Self::MAX_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes()) {
            return words_from_bytes(bytes).map(Self::Binary);
        }
        let text = decode_text(bytes)?;
        let first_line = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"));
        let Some(first_line) = first_line else {
            return Err(Error::new(ErrorKind::Syntax, "the input is empty"));
        };
        if words(first_line).next() == Some("spirl") && first_line.starts_with("spirl") {
            return Ok(Self::Ir(text));
        }
        // What starts like assembly is assembly, whatever source its `OpSource` quotes.
        if first_line.starts_with([';', '%', '!']) || first_line.starts_with("Op") {
            return Ok(Self::Assembly(text));
        }
        if text.lines().any(is_ir_item) {
            return Ok(Self::Ir(text));
        }
        match LANGUAGES.iter().find(|language| language.is_in(&text)) {
            Some(Language { name, command, .. }) => {
                let error = Error::new(
                    ErrorKind::Unsupported,
                    format!("this is {name} source, which spirl doesn't read"),
                );
                Err(error.with_help(format!("compile it to SPIR-V first, with {command}")))
            }
            None => Ok(Self::Assembly(text)),
        }
    }

    /// The text, unless this is a binary. The lines and columns of errors count in it.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Binary(_) => None,
            Self::Assembly(text) | Self::Ir(text) => Some(text),
        }
    }
}

/// The text of a file in UTF-8 or UTF-16, without its byte order mark.
pub fn decode_text(bytes: &[u8]) -> Result<String, Error> {
    // A byte order mark overrides this guess.
    let guess: &Encoding = match bytes {
        [1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, encoding, malformed) = guess.decode(bytes);
    // C ends a text with a zero.
    let text = text.strip_suffix('\0').unwrap_or(&text);
    if text.contains('\0') {
        let error = Error::new(ErrorKind::Binary, "the input is neither text nor a SPIR-V binary");
        return Err(error.with_note(format!("a SPIR-V binary begins with the word {MAGIC:#010x}")));
    }
    if malformed {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let error = Error::new(ErrorKind::Syntax, format!("the text is not valid {}", encoding.name()));
        return Err(error.at(Place::in_text(text, at..at + 1)).with_help("save it as UTF-8"));
    }
    // Where lines end in a bare CR, the first comment would else run to the end of the text.
    Ok(if text.contains('\n') { text.into() } else { text.replace('\r', "\n") })
}

/// Whether a line starts as only an item of IR text does.
fn is_ir_item(line: &str) -> bool {
    let mut words = line.split_whitespace();
    match (words.next(), words.next(), words.next()) {
        (Some("func" | "var" | "spec" | "global" | "const"), Some(name), _) => name.starts_with('@'),
        (Some("struct" | "type"), Some(name), _) => name.starts_with('$'),
        (Some("entry"), _, Some(name)) => name.starts_with('@'),
        _ => false,
    }
}

struct Language {
    name: &'static str,
    command: &'static str,
    /// Words that only this language, of those after it in the list, has. `*` stands for any ending.
    signs: &'static [&'static str],
}

const GLSL: &str = "`glslang -V` or `glslc`";

const LANGUAGES: &[Language] = &[
    Language { name: "GLSL", command: GLSL, signs: &["#version", "#extension"] },
    Language {
        name: "WGSL",
        command: "`naga` or `tint`",
        signs: &["@compute", "@vertex", "@fragment", "@group", "@workgroup_size"],
    },
    Language { name: "OpenCL C", command: "`clang --target=spirv64`", signs: &["__kernel", "get_global_id"] },
    Language {
        name: "HLSL",
        command: "`dxc -spirv` or `slangc -target spirv`",
        signs: &[
            "SV_*",
            "numthreads",
            "cbuffer",
            "StructuredBuffer",
            "RWStructuredBuffer",
            "RWTexture*",
            "Texture2D",
            "SamplerState",
            "float2",
            "float3",
            "float4*",
        ],
    },
    Language { name: "GLSL", command: GLSL, signs: &["gl_*", "layout", "uniform", "vec2", "vec3", "vec4"] },
];

impl Language {
    fn is_in(&self, text: &str) -> bool {
        let shows = |word: &str, sign: &str| {
            sign.strip_suffix('*').map_or(word == sign, |stem| word.starts_with(stem))
        };
        words(text).any(|word| self.signs.iter().any(|sign| shows(word, sign)))
    }
}

/// `%` stays with its word, so that an id of assembly is never a sign.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '#' | '@' | '%'))
}
