//! The options that say what runs a kernel, and the spellings of its buffers and their types.

use spirl::run::{Device, Interpreter, Kernel, Key, NumberType};
use spirl::{Error, ErrorKind, Input};

use crate::flags::TargetFlags;
use crate::{Failure, Source};

/// NumPy's names for the types, after the byte order.
pub const NUMPY_TYPES: [(&str, NumberType); 12] = [
    ("b1", NumberType::Bool),
    ("u1", NumberType::U8),
    ("i1", NumberType::I8),
    ("u2", NumberType::U16),
    ("i2", NumberType::I16),
    ("u4", NumberType::U32),
    ("i4", NumberType::I32),
    ("u8", NumberType::U64),
    ("i8", NumberType::I64),
    ("f2", NumberType::F16),
    ("f4", NumberType::F32),
    ("f8", NumberType::F64),
];

#[derive(clap::Args)]
pub struct RunFlags {
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    pub device: DeviceFlags,
}

impl RunFlags {
    /// The kernel before any pass. Without a target, a driver gets a binary just as it was given.
    pub fn kernel(&self, source: &Source, target: &TargetFlags) -> Result<Kernel, Failure> {
        let given = match (&source.input, target.target_env) {
            (Input::Binary(words), None) => Kernel::from_words(words),
            (input, _) => target.load(input).and_then(|module| Kernel::new(&module)),
        };
        Ok(self.entry.iter().fold(given.map_err(|error| source.blame_op(error))?, Kernel::entry))
    }
}

#[derive(clap::Args, Clone, PartialEq)]
pub struct DeviceFlags {
    /// `interpreter`, `vulkan`, `opencl`, or a part of a Vulkan device's name [default: a GPU, else any Vulkan
    /// driver, else the interpreter]
    #[arg(short, long, value_name = "NAME")]
    device: Option<String>,
    /// Run as if the Vulkan device lacked these features, extensions or versions
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    without: Vec<String>,
    /// Run on the interpreter, and report races, stray accesses and undefined values
    #[arg(long, alias = "sanitise")]
    pub sanitize: bool,
    /// The size of subgroups; without --device, it selects the interpreter [default: the device's own]
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// How many ops the interpreter lets a workgroup run [default: 1000000000]
    #[arg(long, value_name = "N")]
    step_budget: Option<u64>,
}

impl DeviceFlags {
    /// `interpreter`, with these options.
    pub fn adjust(&self, interpreter: Interpreter) -> Interpreter {
        let interpreter = interpreter.sanitize(self.sanitize);
        let interpreter = self.subgroup_size.into_iter().fold(interpreter, Interpreter::subgroup_size);
        self.step_budget.into_iter().fold(interpreter, Interpreter::step_budget)
    }

    pub fn asks_for_interpreter(&self) -> bool {
        self.sanitize || self.step_budget.is_some() || self.device.as_deref() == Some("interpreter")
    }

    /// With `is_compared`, the interpreter runs beside the device, and takes the options that need it.
    pub fn open(&self, interpreter: Interpreter, is_compared: bool) -> Result<Device, Failure> {
        let needs_interpreter = !is_compared && (self.sanitize || self.step_budget.is_some());
        let device = match (self.device.as_deref(), needs_interpreter) {
            (Some("interpreter"), _) | (None, true) => self.adjust(interpreter).into(),
            (Some(_), true) => {
                let message = "--sanitize and --step-budget need the interpreter";
                return Err(Failure::usage(Error::new(ErrorKind::Misuse, message)));
            }
            (Some(name), _) => Device::named(name)?,
            (None, _) if !self.without.is_empty() => Device::vulkan()?,
            (None, _) if self.subgroup_size.is_some() => self.adjust(interpreter).into(),
            (None, _) => Device::vulkan().unwrap_or_else(|_| self.adjust(interpreter).into()),
        };
        let device = self.without.iter().try_fold(device, |device, name| device.without(name))?;
        match self.subgroup_size.filter(|_| !device.is_interpreter()) {
            Some(size) => Ok(device.with_subgroup_size(size)?),
            None => Ok(device),
        }
    }
}

/// A name, a number or `set.binding`, with `[element]` for one buffer of an array.
pub fn key(text: &str) -> Result<Key, String> {
    let (text, element) = match text.strip_suffix(']').and_then(|text| text.rsplit_once('[')) {
        Some((text, element)) => (text, element.parse().map_err(|_| format!("`{element}` is not an index"))?),
        None => (text, 0),
    };
    let key = match text
        .split_once('.')
        .map_or((Ok(0), text.parse()), |(set, binding)| (set.parse(), binding.parse()))
    {
        _ if text.is_empty() => return Err("the key is empty".into()),
        (Ok(set), Ok(number)) => Key::from((set, number)),
        _ => Key::from(text),
    };
    Ok(key.element(element))
}
