//! What the host must know of a module: its entry points, resources, layouts and constants.

mod access;
mod describe;
mod requirements;

use spirl_ir::spv::{BuiltIn, Capability, ExecutionModel, Version};

pub use describe::describe;

/// The interface of a module. Lengths and sizes are those that its specialisation constants' defaults give.
///
/// ```
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
/// # let module = b.finish()?;
/// let reflection = spirl::reflect(&module)?;
/// assert_eq!(reflection.entry_points[0].workgroup_size, Some([4, 1, 1]));
/// assert!(reflection.resources[0].access.writes);
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reflection {
    /// Its version of SPIR-V.
    pub version: Version,
    /// The capabilities that a device must have.
    pub capabilities: Vec<Capability>,
    /// Likewise, the extensions of SPIR-V.
    pub extensions: Vec<String>,
    /// What a Vulkan device must offer, starting with its version. A module for another API has none.
    pub vulkan: Vec<Requirement>,
    /// Its entry points.
    pub entry_points: Vec<Entry>,
    /// Its descriptors and push constants, used or not. Several may share a binding.
    pub resources: Vec<Resource>,
    /// The specialisation constants that have an id.
    pub constants: Vec<Constant>,
    /// The structs that any [`Shape`] names.
    pub structs: Vec<Struct>,
}

/// Something that a Vulkan device must offer, and that the host must enable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirement {
    /// What needs it: a version, capability or extension of SPIR-V by its name, or something that the code does.
    pub reason: String,
    /// The versions, extensions, features and properties that would each meet it, such as
    /// `VkPhysicalDeviceFeatures::shaderInt64`. If there are none, spirl knows no way.
    pub any_of: Vec<&'static str>,
}

/// An entry point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// Its name.
    pub name: String,
    /// Its stage.
    pub model: ExecutionModel,
    /// The size of its workgroups, if it states one.
    pub workgroup_size: Option<[u32; 3]>,
    /// For each dimension, the id of the specialisation constant that is its size.
    pub workgroup_size_ids: [Option<u32>; 3],
    /// The workgroup memory that it uses, with each variable aligned as in std430.
    pub workgroup_bytes: u64,
    /// The resources that it uses, as positions in [`Reflection::resources`], and how.
    pub resources: Vec<(usize, Access)>,
    /// Its `Input` variables.
    pub inputs: Vec<Variable>,
    /// Its `Output` variables.
    pub outputs: Vec<Variable>,
    /// The parameters of an OpenCL kernel.
    pub arguments: Vec<Argument>,
}

/// What the code does with some memory, whatever that is declared to allow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Access {
    /// Whether it may read. Asking for a length or a size is not reading.
    pub reads: bool,
    /// Whether it may write.
    pub writes: bool,
}

/// A descriptor, an array of them, or a block of push constants.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resource {
    /// The name of its variable, or else of its block.
    pub name: Option<String>,
    /// What the host must bind.
    pub kind: ResourceKind,
    /// Its descriptor set.
    pub set: Option<u32>,
    /// Its binding.
    pub binding: Option<u32>,
    /// Its type, whose dimensions are those of the array of descriptors.
    pub shape: Shape,
    /// What all entry points together do with it.
    pub access: Access,
}

/// Vulkan's descriptor types, and push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ResourceKind {
    PushConstants,
    UniformBuffer,
    StorageBuffer,
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    InputAttachment,
    AccelerationStructure,
    Other,
}

/// A type, as arrays around an element.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shape {
    /// The type inside all arrays, as the text form spells it.
    pub element: String,
    /// If that is a struct, or a buffer address of one, its position in [`Reflection::structs`].
    pub structure: Option<usize>,
    /// The arrays, from the outermost in.
    pub dimensions: Vec<Dimension>,
}

/// One array of a [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dimension {
    /// Its length. A runtime array has none.
    pub length: Option<u64>,
    /// Whether the length depends on specialisation constants.
    pub is_specialized: bool,
    /// The bytes from one element to the next, if it is laid out.
    pub stride: Option<u32>,
}

/// A struct or block.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Struct {
    /// Its name.
    pub name: Option<String>,
    /// Where its last member ends, with no elements in a runtime array.
    pub size: u64,
    /// Its members.
    pub members: Vec<Field>,
}

/// A member of a [`Struct`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// Its name, type, and any location or built-in.
    pub variable: Variable,
    /// Its offset in bytes, if the struct is laid out.
    pub offset: Option<u32>,
    /// Its size in bytes, with no elements in a runtime array.
    pub size: u64,
    /// The bytes from one column of a matrix to the next, or from one row.
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is stored by rows.
    pub is_row_major: bool,
}

/// An input or output of a stage, or what a member has in common with one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: Option<String>,
    /// Its type.
    pub shape: Shape,
    /// Its location.
    pub location: Option<u32>,
    /// Its first component within the location.
    pub component: Option<u32>,
    /// The built-in that it is.
    pub built_in: Option<BuiltIn>,
    /// Its semantic in HLSL, such as `TEXCOORD1`, if the front end wrote it.
    pub semantic: Option<String>,
}

/// A parameter of an OpenCL kernel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name.
    pub name: Option<String>,
    /// Its type.
    pub shape: Shape,
    /// What the kernel does with what it points to.
    pub access: Access,
}

/// A specialisation constant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constant {
    /// Its id.
    pub id: u32,
    /// Its name.
    pub name: Option<String>,
    /// Its type, as the text form spells it.
    pub ty: String,
    /// Its default, spelled as a `Specialization` takes it.
    pub default: String,
}
