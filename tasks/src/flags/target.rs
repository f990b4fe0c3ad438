//! The flags that describe a target.

use spirl::spv::Capability;
use spirl::{BlockLayout, Env, Error, Input, Module, Target, Workaround};

#[derive(clap::Args)]
pub struct TargetFlags {
    /// The environment to compile for, such as vulkan1.2 or opencl1.2 [default: the input's own]
    #[arg(long, value_name = "ENV")]
    pub target_env: Option<Env>,
    /// Allow only these optional capabilities; with = and nothing after it, none
    #[arg(long, value_name = "A,B", value_parser = capabilities, requires = "target_env")]
    allow_capabilities: Option<List<Capability>>,
    /// Allow only these SPIR-V extensions
    #[arg(long, value_name = "A,B", value_parser = extensions, requires = "target_env")]
    allow_extensions: Option<List<String>>,
    /// Allow only these optional block layouts: relaxed, uniform-standard, scalar, workgroup-scalar
    #[arg(long, value_name = "A,B", value_parser = layouts, requires = "target_env")]
    allow_layouts: Option<List<BlockLayout>>,
    /// Refuse more push constants than this
    #[arg(long, value_name = "BYTES", requires = "target_env")]
    max_push_constant_bytes: Option<u32>,
    /// Refuse more workgroup memory than this
    #[arg(long, value_name = "BYTES", requires = "target_env")]
    max_workgroup_bytes: Option<u32>,
    /// Refuse a workgroup that is longer than this along some axis
    #[arg(long, value_name = "X,Y,Z", value_parser = workgroup_size, requires = "target_env")]
    max_workgroup_size: Option<[u32; 3]>,
    /// Refuse a larger workgroup than this
    #[arg(long, value_name = "COUNT", requires = "target_env")]
    max_workgroup_invocations: Option<u32>,
    /// Avoid a fault of some driver: single-entry-point, unnamed-interface, null-for-undef, no-unreachable-in-loops
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "target_env")]
    workaround: Vec<Workaround>,
}

/// Clap would take a `Vec` for a flag that is repeated, which can't be empty.
type List<T> = Box<[T]>;

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty())
}

fn capabilities(list: &str) -> Result<List<Capability>, Error> {
    let unknown = |name| {
        let known = Capability::KIND.enumerants().iter().map(|it| it.name);
        Error::new(spirl::ErrorKind::Misuse, format!("there is no capability `{name}`"))
            .suggesting(name, known)
    };
    names(list).map(|name| Capability::from_name(name).ok_or_else(|| unknown(name))).collect()
}

fn extensions(list: &str) -> Result<List<String>, String> {
    let checked = |name: &str| match name.starts_with("SPV_") {
        true => Ok(name.to_owned()),
        false => Err(format!("`{name}` is not the name of a SPIR-V extension, which begins with SPV_")),
    };
    names(list).map(checked).collect()
}

fn layouts(list: &str) -> Result<List<BlockLayout>, Error> {
    names(list).map(str::parse).collect()
}

fn workgroup_size(list: &str) -> Result<[u32; 3], &'static str> {
    let numbers: Option<Vec<u32>> = names(list).map(|number| number.parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("it takes three numbers, as in 1024,1024,64")
}

impl TargetFlags {
    /// An input's module, for this target if there is one.
    pub fn load(&self, input: &Input) -> Result<Module, Error> {
        let mut module = input.to_module(self.target_env)?;
        if let Some(mut target) = self.target_env.map(Target::new) {
            target.capabilities = self.allow_capabilities.as_deref().map(<[_]>::to_vec);
            target.extensions = self.allow_extensions.as_deref().map(<[_]>::to_vec);
            target.layouts = self.allow_layouts.as_deref().map(<[_]>::to_vec);
            target.limits.push_constant_bytes = self.max_push_constant_bytes;
            target.limits.workgroup_bytes = self.max_workgroup_bytes;
            target.limits.workgroup_size = self.max_workgroup_size;
            target.limits.workgroup_invocations = self.max_workgroup_invocations;
            target.workarounds.clone_from(&self.workaround);
            module.retarget(target);
        }
        Ok(module)
    }
}
