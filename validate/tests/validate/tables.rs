//! Tests that follow from the rows of `spirl_spec::rules`: each row is tried where it holds and where it does not.

use spirl_spec::grammar::{Category, Enumerant};
use spirl_spec::rules::built_ins::{self, Rate};
use spirl_spec::rules::decorations::{self, Target};
use spirl_spec::rules::shape::{Component, Holder, Lanes};
use spirl_spec::rules::{Models, Shape, environments, modes, storage};
use spirl_spec::spv::{BuiltIn, Capability, Decoration, ExecutionModel, StorageClass};
use spirl_spec::{Api, Env};

use crate::Sample;

/// A module for Vulkan with one entry point, and lines to add to each of its sections.
#[derive(Default)]
struct Shader {
    uses: Vec<&'static Enumerant>,
    interface: &'static str,
    modes: String,
    decorations: String,
    globals: String,
    code: &'static str,
}

impl Shader {
    fn sample(mut self, model: ExecutionModel) -> Sample {
        self.uses.extend(model.enumerant());
        let needed = self
            .uses
            .iter()
            .filter_map(|it| it.requires.capabilities.iter().find(|&&it| it != Capability::Kernel));
        let capabilities: Vec<_> = needed.filter_map(|it| it.enumerant()).collect();
        let extensions = self.uses.iter().chain(&capabilities).flat_map(|it| it.requires.extensions);
        let mut text: String = capabilities.iter().map(|it| format!("OpCapability {}\n", it.name)).collect();
        text.extend(extensions.map(|name| format!("OpExtension \"{name}\"\n")));
        let required = modes::CHOICES
            .iter()
            .filter(|choice| choice.required && choice.models.intersects(Models::of(model)));
        for choice in required {
            if !choice.modes.iter().any(|mode| self.modes.contains(&format!(" {mode} "))) {
                self.modes.insert_str(0, &mode(choice.modes[0].enumerant().unwrap()));
            }
        }
        if Models::WORKGROUPS.intersects(Models::of(model))
            && !self.modes.contains("LocalSize")
            && !self.modes.contains("Rate")
        {
            self.modes += "OpExecutionMode %main LocalSize 1 1 1\n";
        }
        let Self { interface, modes, decorations, globals, code, .. } = self;
        let text = format!(
            "OpCapability Shader\n{text}OpMemoryModel Logical GLSL450\nOpEntryPoint {model} %main \"main\" {interface}\n{modes}{decorations}
            %void = OpTypeVoid\n%bool = OpTypeBool\n%u32 = OpTypeInt 32 0\n%f32 = OpTypeFloat 32\n%n1 = OpConstant %u32 1\n{globals}
            %signature = OpTypeFunction %void\n%main = OpFunction %void None %signature\n%start = OpLabel\n{code}\nOpReturn\nOpFunctionEnd"
        );
        Sample { env: Env::VULKAN_1_3, text }
    }
}

fn parameters(entry: &Enumerant) -> (&'static str, String) {
    let takes_ids = entry.parameters.iter().any(|it| it.kind.category() == Category::Id);
    (
        if takes_ids { "Id" } else { "" },
        (if takes_ids { "%n1 " } else { "1 " }).repeat(entry.parameters.len()),
    )
}

fn mode(entry: &Enumerant) -> String {
    let (suffix, parameters) = parameters(entry);
    format!("OpExecutionMode{suffix} %main {} {parameters}\n", entry.name)
}

fn shaders(models: Models) -> impl Iterator<Item = ExecutionModel> {
    models.without(Models::KERNEL).iter()
}

/// Declares `%type` with a shape, as the element of an array if `is_arrayed`.
fn declare(shape: Shape, is_arrayed: bool) -> (String, String) {
    let mut ty = String::from(match shape.component {
        Component::Bool => "%bool",
        Component::Float => "%f32",
        _ => "%u32",
    });
    let mut text = String::new();
    let mut wrap = |name: &str, op: &str, operand: String| {
        text += &format!("{name} = {op} {} {operand}\n", std::mem::replace(&mut ty, name.into()));
    };
    if let Lanes::Exactly(count) = shape.lanes {
        wrap("%vector", "OpTypeVector", count.to_string());
    }
    let mut length = 1;
    match shape.holder {
        Holder::None => {}
        Holder::Matrix(count) => wrap("%matrix", "OpTypeMatrix", count.to_string()),
        Holder::Array(count) => {
            length = count.unwrap_or(1);
            wrap("%array", "OpTypeArray", "%length".into());
        }
    }
    if is_arrayed {
        wrap("%each", "OpTypeArray", "%n1".into());
    }
    (format!("%length = OpConstant %u32 {length}\n{text}"), ty)
}

fn built_in(row: &built_ins::Row, shape: Shape, class: StorageClass, model: ExecutionModel) -> Sample {
    let is_per_primitive = row.rate == Rate::Primitive && Models::MESH.intersects(Models::of(model));
    let (types, ty) =
        declare(shape, is_per_primitive || row.rate == Rate::Vertex && model == ExecutionModel::MeshEXT);
    let mut shader = Shader {
        interface: "%variable",
        code: "%copy = OpCopyObject %pointer %variable",
        ..Shader::default()
    };
    shader.uses.extend(row.built_in.enumerant());
    shader.globals =
        format!("{types}%pointer = OpTypePointer {class} {ty}\n%variable = OpVariable %pointer {class}");
    shader.decorations = format!("OpDecorate %variable BuiltIn {}\n", row.built_in);
    if matches!(row.built_in, BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter) {
        shader.decorations += "OpDecorate %variable Patch\n";
    } else if is_per_primitive {
        shader.decorations += "OpDecorate %variable PerPrimitiveEXT\n";
    } else if model == ExecutionModel::Fragment && class == StorageClass::Input {
        shader.decorations += "OpDecorate %variable Flat\n";
    }
    if model == ExecutionModel::Fragment {
        shader.modes = "OpExecutionMode %main DepthReplacing\n".into();
    }
    shader.modes.extend(
        row.mode.filter(|_| model == ExecutionModel::MeshEXT).and_then(|it| it.enumerant()).map(mode),
    );
    shader.sample(model)
}

#[test]
fn a_built_in_has_its_type_its_stages_and_its_direction() {
    for row in built_ins::ROWS.iter().filter(|row| row.built_in != BuiltIn::WorkgroupSize) {
        let (class, other) = if row.inputs.is_empty() {
            (StorageClass::Output, StorageClass::Input)
        } else {
            (StorageClass::Input, StorageClass::Output)
        };
        let mut models = shaders(row.models_in(class));
        let model = if Models::FRAGMENT.intersects(row.inputs) {
            ExecutionModel::Fragment
        } else {
            models.next().unwrap()
        };
        let right = built_in(row, row.shape, class, model).checked_report();
        assert!(right.is_valid() && right.warnings().is_empty(), "{}: {right:?}", row.built_in);

        let mut wrong =
            vec![(built_in(row, spirl_spec::rules::shape::F32.vec(2).columns(2), class, model), 2)];
        wrong.extend(
            (!row.models_in(other).intersects(Models::of(model)))
                .then(|| (built_in(row, row.shape, other, model), 1)),
        );
        wrong.extend(
            shaders(Models::ALL.without(row.models()))
                .next()
                .map(|model| (built_in(row, row.shape, class, model), 0)),
        );
        for (sample, vuid) in wrong {
            let (report, rule) = (sample.checked_report(), format!("rule: {}", row.vuid(vuid)));
            let found = if row.advisory { report.warnings() } else { report.errors() };
            assert!(found.iter().any(|error| error.notes().contains(&rule)), "{rule}: {report:?}");
        }
    }
}

#[test]
fn a_mode_is_for_its_stages() {
    for (row, entry) in
        modes::ROWS.iter().flat_map(|row| row.modes.iter().map(move |mode| (row, mode.enumerant().unwrap())))
    {
        let sample = |model| Sample {
            env: Env::SPV_1_6,
            ..Shader { uses: vec![entry], modes: mode(entry), ..Shader::default() }.sample(model)
        };
        if let Some(model) = shaders(row.models).next() {
            sample(model).checked_report().into_result().unwrap();
            let report = sample(shaders(Models::ALL.without(row.models)).next().unwrap()).checked_report();
            let first = report.errors().iter().chain(report.warnings()).next();
            assert!(first.is_some_and(|it| it.message().contains("is for")), "{}: {report:?}", entry.name);
        }
    }
}

#[test]
fn the_modes_of_a_choice_exclude_each_other() {
    for choice in modes::CHOICES.iter().filter(|choice| choice.modes.len() > 1) {
        let uses: Vec<_> = choice.modes[..2].iter().filter_map(|mode| mode.enumerant()).collect();
        let shader =
            Shader { modes: uses.iter().map(|entry| mode(entry)).collect(), uses, ..Shader::default() };
        let report = Sample { env: Env::SPV_1_6, ..shader.sample(choice.models.iter().next().unwrap()) }
            .checked_report();
        assert!(report.errors()[0].message().contains("only one of"), "{report:?}");
    }
}

#[test]
fn a_decoration_is_refused_on_other_targets() {
    for (row, &kind) in
        decorations::ROWS.iter().flat_map(|row| row.decorations.iter().map(move |kind| (row, kind)))
    {
        let entry = kind.enumerant().unwrap();
        let (suffix, parameters) = parameters(entry);
        let on_constant =
            (row.target != Target::Any).then(|| format!("OpDecorate{suffix} %late {kind} {parameters}"));
        let is_plain = entry.parameters.iter().all(|it| it.kind.name() == "LiteralInteger");
        let on_member =
            (!row.on_members && is_plain).then(|| format!("OpMemberDecorate %struct 0 {kind} {parameters}"));
        for decorations in on_constant.into_iter().chain(on_member) {
            let globals = "%late = OpConstant %u32 2\n%struct = OpTypeStruct %u32".into();
            let shader = Shader { uses: vec![entry], decorations, globals, ..Shader::default() };
            let env = if kind == Decoration::BufferBlock { Env::SPV_1_3 } else { Env::SPV_1_6 };
            let report = Sample { env, ..shader.sample(ExecutionModel::Vertex) }.checked_report();
            let names_it = |message: &str| {
                message.starts_with(&format!("{kind} is for"))
                    || message.starts_with(&format!("{kind} can't"))
            };
            assert!(report.errors().iter().any(|error| names_it(error.message())), "{kind}: {report:?}");
        }
    }
}

#[test]
fn a_storage_class_is_for_its_stages() {
    for row in storage::ROWS.iter().filter(|row| row.models != Models::ALL) {
        let class = row.class;
        let sample = |model| {
            let mut shader = Shader {
                interface: "%variable",
                code: "%value = OpLoad %f32 %variable",
                ..Shader::default()
            };
            shader.uses.extend(class.enumerant());
            shader.globals =
                format!("%pointer = OpTypePointer {class} %f32\n%variable = OpVariable %pointer {class}");
            shader.decorations =
                if class == StorageClass::Output { "OpDecorate %variable Location 0" } else { "" }.into();
            shader.sample(model).checked_report()
        };
        sample(shaders(row.models).next().unwrap()).into_result().unwrap();
        let report = sample(shaders(Models::ALL.without(row.models)).next().unwrap());
        assert!(report.errors()[0].message().contains("can't use the storage class"), "{class}: {report:?}");
    }
}

#[test]
fn vulkan_has_each_capability_from_its_version() {
    let envs = [Env::VULKAN_1_0, Env::VULKAN_1_1, Env::VULKAN_1_2, Env::VULKAN_1_3];
    for row in environments::ROWS.iter().filter(|row| row.api == Api::Vulkan) {
        for capability in row.capabilities.iter().filter(|&&it| it != Capability::VulkanMemoryModel) {
            for env in envs
                .into_iter()
                .filter(|env| [0, 1].contains(&(i32::from(row.since.1) - i32::from(env.api_version().1))))
            {
                let text = format!(
                    "OpCapability {capability}\n{}",
                    Shader::default().sample(ExecutionModel::Vertex).text
                );
                assert_eq!(
                    Sample { env, text }.checked_report().is_valid(),
                    env.api_version() == row.since,
                    "{capability} in {env}"
                );
            }
        }
    }
}
