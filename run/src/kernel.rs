//! A compute entry point that has been checked and can be run on any device.

use crate::{list, misuse, unsupported};
use spirl_builder::rewrite::lower_custom_ops;
use spirl_ir::ops::OpDefinition;
use spirl_ir::spv::ExecutionModel;
use spirl_ir::{EntryPoint, Error, Module};
use spirl_lower::Pipeline;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

/// A verified module, and the entry point to run.
///
/// ```
/// use spirl::run::{Device, Kernel, Launch};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
/// # let mut module = b.finish()?;
///
/// let original = Kernel::new(&module)?.entry("double");
/// let words = spirl::compile(&mut module, &spirl::Options::new().strip_debug(true))?;
/// let stripped = Kernel::from_words(&words)?.compiled_from(&original);
/// // The binary has no names, and the launch still finds its buffer.
/// Device::best().run(&stripped, &Launch::new([1, 1, 1]).zeros("data", 4))?;
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) module: Arc<Module>,
    /// The module that launches are written for, if it is not the one that runs.
    pub(crate) original: Option<Arc<Module>>,
    entry_name: Option<String>,
    /// Whether it came as a binary, to which no legaliser will add anything.
    pub(crate) is_binary: bool,
    words: Arc<OnceLock<Result<Vec<u32>, Error>>>,
}

/// The module, verified, with those of its users' ops lowered that can't be computed as they stand.
pub(crate) fn runnable(module: &Module) -> Result<Cow<'_, Module>, Error> {
    spirl_ir::verify(module)?;
    let mut module = Cow::Borrowed(module);
    if !module.cx.custom_ops().iter().all(OpDefinition::is_computable) {
        lower_custom_ops(module.to_mut(), |op| !op.is_computable())?;
    }
    Ok(module)
}

impl Kernel {
    /// The kernel of a module, of which it keeps a copy.
    ///
    /// The interpreter runs it as it stands. A driver gets it legalised and emitted, but not optimised.
    pub fn new(module: &Module) -> Result<Self, Error> {
        Ok(Self {
            module: runnable(module)?.into_owned().into(),
            original: None,
            entry_name: None,
            is_binary: false,
            words: Arc::default(),
        })
    }

    /// The kernel of a SPIR-V binary. A driver gets exactly these words.
    pub fn from_words(words: &[u32]) -> Result<Self, Error> {
        Ok(Self {
            module: spirl_read::read(words)?.into(),
            original: None,
            entry_name: None,
            is_binary: true,
            words: Arc::new(Ok(words.to_vec()).into()),
        })
    }

    /// Chooses the entry point, which is needed where there are several compute entry points.
    #[must_use]
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry_name: Some(name.into()), ..self }
    }

    /// Says that this kernel was compiled from `original`, whose launches it then takes: with the
    /// names that were stripped, and the buffers and constants that were never used. It takes the
    /// original's choice of entry point too, unless it has its own.
    #[must_use]
    pub fn compiled_from(self, original: &Self) -> Self {
        let module = original.original.clone().unwrap_or_else(|| original.module.clone());
        Self {
            original: Some(module),
            entry_name: self.entry_name.or_else(|| original.entry_name.clone()),
            ..self
        }
    }

    /// The module that gives a launch's keys their meaning.
    pub(crate) fn interface(&self) -> &Module {
        self.original.as_deref().unwrap_or(&self.module)
    }

    /// The binary that a driver gets.
    pub fn words(&self) -> Result<&[u32], Error> {
        let emit = || {
            let mut module = Module::clone(&self.module);
            Pipeline::legalize().run(&mut module)?;
            spirl_emit::emit(&module)
        };
        self.words.get_or_init(emit).as_deref().map_err(Error::clone)
    }

    /// The kernel of its [words](Self::words), which takes the same launches.
    pub(crate) fn emitted(&self) -> Result<Self, Error> {
        if self.is_binary {
            Ok(self.clone())
        } else {
            Ok(Self::from_words(self.words()?)?.compiled_from(self))
        }
    }

    pub(crate) fn entry_point<'a>(&self, module: &'a Module) -> Result<&'a EntryPoint, Error> {
        let all = &module.entry_points;
        let kernels = || all.iter().filter(|entry| entry.model == ExecutionModel::GLCompute);
        let listing = || {
            let entries: Vec<_> =
                all.iter().map(|entry| format!("`{}` ({})", entry.name, entry.model)).collect();
            format!("its entry points: {}", list(&entries))
        };
        let wanted = self.entry_name.as_deref();
        let mut found = kernels().filter(|entry| wanted.is_none_or(|name| entry.name == name));
        let error = match (found.next(), found.next(), wanted) {
            (Some(entry), None, _) => return Ok(entry),
            (Some(_), Some(_), _) => {
                misuse("the module has several compute entry points").with_help("choose one by name")
            }
            (None, _, Some(name)) => misuse(format!("the module has no compute entry point `{name}`"))
                .suggesting(name, kernels().map(|entry| entry.name.as_str())),
            (None, _, None) => unsupported("the module has no GLCompute entry point"),
        };
        Err(error.with_note(listing()))
    }
}
