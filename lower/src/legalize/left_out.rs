//! What stands in for the lowerings that a cargo feature leaves out.

#[cfg(not(feature = "opencl-c"))]
pub mod to_shader {
    use crate::support::unsupported;
    use crate::{Changed, KernelArgument};
    use spirl_ir::{Api, Error, Func, Module};

    fn refusal() -> Error {
        unsupported("this build can't make a shader of a kernel")
            .with_help("turn on spirl's feature `opencl-c`")
    }

    pub fn lower_to_shader(module: &mut Module) -> Result<Changed, Error> {
        if module.is_kernel() && module.env.api() == Api::Vulkan { Err(refusal()) } else { Ok(false) }
    }

    pub fn passing(_: &Module, _: Func) -> Result<Vec<KernelArgument>, Error> {
        Err(refusal())
    }
}

#[cfg(not(feature = "untyped-memory"))]
pub mod untyped {
    use crate::Changed;
    use spirl_ir::{Error, Module};

    pub fn type_pointers(_: &mut Module) -> Result<Changed, Error> {
        Ok(false)
    }

    pub fn or_untyped(
        module: &mut Module,
        by_types: impl Fn(&mut Module) -> Result<Changed, Error>,
    ) -> Result<Changed, Error> {
        by_types(module).map_err(|error| error.with_note("this build lacks spirl's feature `untyped-memory`"))
    }
}
