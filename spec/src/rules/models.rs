//! Sets of execution models.

use std::fmt;

use crate::spv::ExecutionModel;

/// A set of execution models. It is displayed as `Vertex or Geometry`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Models(u32);

macro_rules! models {
    ($($bit:literal $constant:ident $model:ident,)*) => {
        impl Models {
            $(#[doc = concat!("`", stringify!($model), "`")] pub const $constant: Self = Self(1 << $bit);)*
        }
        const EACH: &[ExecutionModel] = &[$(ExecutionModel::$model),*];
    };
}

models! {
    0 VERTEX Vertex,
    1 CONTROL TessellationControl,
    2 EVALUATION TessellationEvaluation,
    3 GEOMETRY Geometry,
    4 FRAGMENT Fragment,
    5 COMPUTE GLCompute,
    6 KERNEL Kernel,
    7 TASK_NV TaskNV,
    8 MESH_NV MeshNV,
    9 RAY_GENERATION RayGenerationKHR,
    10 INTERSECTION IntersectionKHR,
    11 ANY_HIT AnyHitKHR,
    12 CLOSEST_HIT ClosestHitKHR,
    13 MISS MissKHR,
    14 CALLABLE CallableKHR,
    15 TASK_EXT TaskEXT,
    16 MESH_EXT MeshEXT,
}

impl Models {
    /// No model.
    pub const NONE: Self = Self(0);
    /// Every model.
    pub const ALL: Self = Self((1 << EACH.len()) - 1);
    /// Both stages of tessellation.
    pub const TESSELLATION: Self = Self::CONTROL.or(Self::EVALUATION);
    /// Mesh shaders of either extension.
    pub const MESH: Self = Self::MESH_NV.or(Self::MESH_EXT);
    /// Task shaders of either extension.
    pub const TASK: Self = Self::TASK_NV.or(Self::TASK_EXT);
    /// The shaders that run in workgroups.
    pub const WORKGROUPS: Self = Self::COMPUTE.or(Self::MESH).or(Self::TASK);
    /// The shaders that a hit invokes.
    pub const HIT: Self = Self::ANY_HIT.or(Self::CLOSEST_HIT);
    /// The shaders that may trace a ray.
    pub const TRACING: Self = Self::RAY_GENERATION.or(Self::CLOSEST_HIT).or(Self::MISS);
    /// Every stage of a ray tracing pipeline.
    pub const RAYS: Self = Self::TRACING.or(Self::INTERSECTION).or(Self::ANY_HIT).or(Self::CALLABLE);

    /// The set of one model, which is empty if the model is unknown.
    pub fn of(model: ExecutionModel) -> Self {
        Self(EACH.iter().position(|&known| known == model).map_or(0, |bit| 1 << bit))
    }

    /// The union.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The difference.
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether they share a model.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether it has no model.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Its models.
    pub fn iter(self) -> impl Iterator<Item = ExecutionModel> {
        EACH.iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 != 0).map(|(_, &model)| model)
    }
}

impl fmt::Display for Models {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::one_of(self.iter()))
    }
}
