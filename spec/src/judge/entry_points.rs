//! Entry points, and what the functions that they reach ask of them.

use std::fmt;

use super::prelude::*;
use super::{built_ins, interfaces, locations, modes};
use crate::grammar::Class;
use crate::rules::modes::{DERIVATIVE_GROUPS, INTERLOCKS};
use crate::spv::{BuiltIn, ExecutionModel};

pub struct Entry<'e> {
    pub site: u32,
    pub function: u32,
    pub name: &'e str,
    pub execution_model: ExecutionModel,
    /// The same, as a set.
    pub model: Models,
    pub modes: &'e [Inst<'e>],
    /// The variables of its interface, each once.
    pub listed: &'e [Listed],
    /// The global variables and composite constants that its functions use, each with the site of a user.
    pub used: &'e [(u32, u32)],
    /// The module's `WorkgroupSize`.
    pub size_constant: Option<u32>,
    /// Whether another entry point's `LocalSizeId` excuses it from having a size.
    pub sees_size_ids: bool,
}

/// A variable of an interface.
#[derive(Clone, Copy)]
pub struct Listed {
    pub id: u32,
    pub site: u32,
    pub class: StorageClass,
    /// What it holds.
    pub ty: u32,
    pub built_in: Option<BuiltIn>,
}

impl Listed {
    #[inline]
    pub fn new(m: &impl View, variable: &Inst) -> Self {
        let (id, class) = (variable.id, StorageClass(variable.arg(0)));
        let built_in = m.decoration(id, Decoration::BuiltIn).map(BuiltIn);
        Self { id, site: variable.index, class, ty: m.data_type(variable), built_in }
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} entry point `{:.80}`", self.execution_model, self.name)
    }
}

impl Entry<'_> {
    pub(super) fn mode(&self, mode: ExecutionMode) -> Option<&Inst<'_>> {
        self.modes.iter().find(|inst| inst.arg(1) == mode.0)
    }
}

pub fn check(m: &impl View, entry: &Entry) {
    if let Err(fault) = m.spend(4 * (entry.used.len() + entry.listed.len() + 1)) {
        return m.report(entry.site, fault, true);
    }
    m.judge_at(entry.site, signature(m, entry));
    m.judge_at(entry.site, modes::check(m, entry));
    m.judge_at(entry.site, interfaces::check(m, entry));
    m.judge_at(entry.site, locations::check(m, entry));
    m.judge_at(entry.site, built_ins::check_entry(m, entry));
}

/// Checks the stages of all entry points together.
pub fn check_models(m: &impl View, all: Models) -> Verdict {
    let [old, new] = [Models::MESH_NV.or(Models::TASK_NV), Models::MESH_EXT.or(Models::TASK_EXT)]
        .map(|models| all.intersects(models));
    ensure!(!(old && new && m.is_vulkan()), ["MeshEXT-07102"] "the module has mesh or task shaders of both NV and EXT");
    Ok(())
}

/// What a pointer into a storage class needs of the entry points that use it.
#[inline]
pub fn need_of_storage(m: &impl View, class: StorageClass) -> Option<Need> {
    let row = storage::row(class);
    (row.models != Models::ALL && (m.is_vulkan() || row.traits & storage::VULKAN_STAGES == 0))
        .then_some(Need::Storage(class))
}

fn signature(m: &impl View, entry: &Entry) -> Verdict {
    let id = entry.function;
    ensure!(!m.is_decorated(id, Decoration::LinkageAttributes), ["2.16.1"] "{entry} can't have LinkageAttributes");
    Ok(())
}

/// Checks what an instruction that the entry point reaches has [demanded](View::demand).
pub fn meets(m: &impl View, entry: &Entry, inst: &Inst, need: Need) -> Verdict {
    check_need(m, entry, inst, need).map_err(Fault::of_stage)
}

fn check_need(m: &impl View, entry: &Entry, inst: &Inst, need: Need) -> Verdict {
    let has_one = |modes: &[ExecutionMode]| modes.iter().any(|&mode| entry.mode(mode).is_some());
    let (op, model) = (inst.op, entry.model);
    match need {
        Need::Stage(models, what, rule) => {
            ensure!(models.intersects(model), [rule] "{what} is for {models}, but {entry} reaches it")
        }
        Need::Storage(class) => {
            let row = storage::row(class);
            ensure!(row.models.intersects(model), [row.models_rule] "{entry} can't use the storage class {class}");
        }
        Need::Derivatives if model == Models::FRAGMENT => {}
        Need::Derivatives => {
            ensure!(model.intersects(Models::COMPUTE.or(Models::MESH_EXT).or(Models::TASK_EXT)),
                "{op} needs derivatives, which {entry} does not have"; "give the level of detail explicitly");
            if !has_one(DERIVATIVE_GROUPS) {
                let is_certain = inst.class == Class::Image
                    || has!(m, ComputeDerivativeGroupQuadsKHR ComputeDerivativeGroupLinearKHR);
                let fault =
                    fault!("{op} needs derivatives, so {entry} needs the mode {}", one_of(DERIVATIVE_GROUPS));
                m.judge_if(is_certain, inst, Err(fault));
            }
        }
        Need::Interlock => ensure!(has_one(INTERLOCKS), "{op} needs an interlock mode, which {entry} lacks"),
        Need::AtLeast(mode, count) => {
            let declared = entry.mode(mode).map_or(count, |mode| mode.arg(2));
            ensure!(count <= declared, "{op} asks for {count}, but {entry} has {mode} {declared}");
        }
        Need::NoFastMathDefault => {
            ensure!(!has_one(&[ExecutionMode::FPFastMathDefault]),
                ["SPV_KHR_float_controls2"]
                "{entry} has FPFastMathDefault, so it can't reach NoContraction or Fast");
        }
        Need::NoMaximalReconvergence(reason) => {
            ensure!(!has_one(&[ExecutionMode::MaximallyReconvergesKHR]),
                ["SPV_KHR_maximal_reconvergence"] "{entry} reconverges maximally, so {reason}");
        }
    }
    Ok(())
}
