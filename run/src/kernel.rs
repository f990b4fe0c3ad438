//! A compute entry point that has been checked and can be run on any device.

use crate::native::Native;
use crate::{list, misuse, unsupported};
use spirl_builder::rewrite::lower_custom_ops;
use spirl_ir::ops::OpDefinition;
use spirl_ir::spv::{ExecutionModel, Opcode};
use spirl_ir::{Contents, EntryPoint, Error, Module, OpKind, Value};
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
    /// Set if it was given in the Kernel model, and `module` is the shader made of that.
    pub(crate) native: Option<Arc<Native>>,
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
    if !module.is_kernel() && sees_bytes(&module) {
        Pipeline::parse("spell-out-copies, legalize-pointers")?.run(module.to_mut())?;
    }
    Ok(module)
}

/// Whether it casts a logical pointer or copies bytes. Legalisation says where the bytes of a variable lie.
fn sees_bytes(module: &Module) -> bool {
    module.funcs().iter().map(|&func| &module[func]).any(|func| {
        let is_pointer = |value: Value| module.cx.holds(func[value].ty, Contents::POINTER);
        func.ops_unordered().any(|(_, op)| {
            op.kind == OpKind::core(Opcode::CopyMemorySized)
                || op.kind == OpKind::Bitcast && op.result().is_some_and(is_pointer)
        })
    })
}

impl Kernel {
    /// The kernel of a module, of which it keeps a copy.
    ///
    /// The interpreter runs it as it stands. A driver gets it legalised and emitted, but not optimised.
    pub fn new(module: &Module) -> Result<Self, Error> {
        Self::of(runnable(module)?.into_owned())
    }

    /// The kernel of a SPIR-V binary. A driver gets exactly these words.
    pub fn from_words(words: &[u32]) -> Result<Self, Error> {
        let kernel = Self::of(spirl_read::read(words)?)?;
        Ok(match kernel.native {
            Some(_) => kernel,
            None => Self { is_binary: true, words: Arc::new(Ok(words.to_vec()).into()), ..kernel },
        })
    }

    fn of(module: Module) -> Result<Self, Error> {
        let (native, module) = match Native::is(&module) {
            true => Native::new(module, None).map(|(native, shader)| (Some(native.into()), shader))?,
            false => (None, module),
        };
        Ok(Self {
            module: module.into(),
            native,
            original: None,
            entry_name: None,
            is_binary: false,
            words: Arc::default(),
        })
    }

    /// Fails for a module of the Kernel model that only OpenCL can run.
    pub(crate) fn ensure_shader(&self) -> Result<(), Error> {
        self.native.as_ref().and_then(|native| native.refusal.clone()).map_or(Ok(()), Err)
    }

    /// Whether its integer types tell their signs. OpenCL C has one type for `int` and `uint`, which is unsigned here.
    pub fn has_signs(&self) -> bool {
        let module = self.original.as_ref().unwrap_or(&self.module);
        crate::interface::Signs::of(module) == crate::interface::Signs::Declared
    }

    /// Chooses the entry point, which is needed where there are several compute entry points.
    #[must_use]
    pub fn entry(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        let several = self.native.as_ref().filter(|it| it.module.entry_points.len() > 1);
        if let Some(Ok((native, shader))) = several.map(|it| Native::new(it.module.clone(), Some(&name))) {
            (self.native, self.module) = (Some(native.into()), shader.into());
        }
        let words = if self.native.is_some() { Arc::default() } else { self.words.clone() };
        Self { entry_name: Some(name), words, ..self }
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
            self.ensure_shader()?;
            let mut module = Module::clone(&self.module);
            if self.native.is_some() && self.entry_name.is_some() {
                // The other kernels may have other workgroup sizes, or need what the device lacks.
                module.entry_points = vec![self.entry_point(&module)?.clone()];
                Pipeline::parse("dead-globals")?.run(&mut module)?;
            }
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
