//! The logical layout of a module (section 2.4): the order of sections, and what functions and blocks hold.

use spirl_spec::grammar::Class;
use spirl_spec::spv::ShaderDebug;

use super::Function;
use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    #[default]
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    AddressingMode,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    Declarations,
    Functions,
    Graphs,
}

const NAMES: [&str; Section::Graphs as usize + 1] = [
    "capabilities",
    "extensions",
    "imports",
    "the memory model",
    "the addressing mode of images",
    "entry points",
    "execution modes",
    "sources and strings",
    "names",
    "OpModuleProcessed",
    "decorations",
    "types, constants and global variables",
    "functions",
    "graphs",
];

/// Where the walk is, within a function or a graph.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Within {
    #[default]
    Nothing,
    Parameters,
    /// The start of the first block.
    Variables,
    /// The start of any other.
    Phis,
    Block,
    BetweenBlocks,
    Graph,
}

#[derive(Default)]
pub(super) struct Sections {
    section: Section,
    within: Within,
    has_memory_model: bool,
    has_addressing_mode: bool,
}

impl Sections {
    /// Gives an instruction its function and its block.
    #[inline]
    pub fn place(&mut self, m: &mut Module, inst: &mut Inst) -> Verdict {
        let verdict = match self.within {
            Within::Nothing if inst.op != Opcode::Function => return self.outside(m, inst),
            Within::Graph => return self.in_graph(inst),
            Within::Nothing => {
                m.functions.push(Function { insts: inst.index..0, blocks: m.blocks.len() as u32..0 });
                self.within = Within::Parameters;
                self.enter(Section::Functions, inst)
            }
            Within::Parameters | Within::BetweenBlocks => self.between_blocks(m, inst),
            Within::Variables | Within::Phis | Within::Block => self.in_block(m, inst),
        };
        inst.function = m.functions.len() as u32 - 1;
        let function = &mut m.functions[inst.function as usize];
        (function.insts.end, function.blocks.end) = (inst.index + 1, m.blocks.len() as u32);
        verdict
    }

    pub fn finish(&self) -> Verdict {
        ensure!(self.within == Within::Nothing, ["2.4"] "the module ends inside a function or a graph");
        ensure!(self.has_memory_model, ["2.4"] "the module has no OpMemoryModel");
        Ok(())
    }

    fn enter(&mut self, section: Section, inst: &Inst) -> Verdict {
        let (ours, current) = (NAMES[section as usize], NAMES[self.section as usize]);
        ensure!(section >= self.section, ["2.4"] "{} stands after {current}", inst.op; "put {ours} before {current}");
        self.section = section;
        Ok(())
    }

    fn outside(&mut self, m: &Module, inst: &Inst) -> Verdict {
        let op = inst.op;
        match op {
            Opcode::MemoryModel | Opcode::SamplerImageAddressingModeNV => {
                let seen = if is!(inst, MemoryModel) {
                    &mut self.has_memory_model
                } else {
                    &mut self.has_addressing_mode
                };
                ensure!(!std::mem::replace(seen, true), ["2.4"] "a module has one {op}");
            }
            Opcode::GraphARM => {
                self.within = Within::Graph;
                return self.enter(Section::Graphs, inst);
            }
            op!(Line NoLine) if self.section >= Section::Functions => return Ok(()),
            op!(ExtInst ExtInstWithForwardRefsKHR) => {
                let name = m.name_of(inst);
                spirl_spec::judge::sets::may_be_global(m, inst)?;
                ensure!(!is_local_debug_info(m, inst), ["2.4"] "{name} must be in a block");
                if !m.is_debug_info(inst) && self.section >= Section::Functions {
                    return Ok(());
                }
                return self.enter(Section::Declarations, inst);
            }
            _ => {}
        }
        match section_of(inst) {
            Some(section) => self.enter(section, inst),
            None if is!(inst, Line NoLine Undef Variable UntypedVariableKHR PoisonKHR) => {
                self.enter(Section::Declarations, inst)
            }
            None => Err(fault!(["2.4"] "{op} must be in a function")),
        }
    }

    fn in_graph(&mut self, inst: &Inst) -> Verdict {
        if inst.op == Opcode::GraphEndARM {
            self.within = Within::Nothing;
        }
        ensure!(is!(inst, GraphInputARM GraphSetOutputARM GraphEndARM ExtInst CompositeExtract), ["SPV_ARM_graph"]
            "{} can't be in a graph", inst.op);
        Ok(())
    }

    fn between_blocks(&mut self, m: &mut Module, inst: &mut Inst) -> Verdict {
        let is_first = self.within == Within::Parameters;
        match inst.op {
            Opcode::Label => {
                self.within = if is_first { Within::Variables } else { Within::Phis };
                inst.block = m.blocks.len() as u32;
                m.blocks.push(inst.index..inst.index + 1);
            }
            Opcode::FunctionEnd => {
                self.within = Within::Nothing;
                ensure!(!is_first || m.blocks.is_empty(),
                    ["2.4"] "a function without a body stands after one with a body";
                    "put declarations of functions before definitions");
            }
            Opcode::FunctionParameter => {
                ensure!(is_first, ["2.4"] "parameters stand right after their OpFunction")
            }
            op!(Line NoLine) => {}
            op!(ExtInst) if is_local_debug_info(m, inst) => {}
            op => return Err(fault!(["2.4"] "{op} is not in a block"; "start a block with OpLabel")),
        }
        Ok(())
    }

    #[inline]
    fn in_block(&mut self, m: &mut Module, inst: &mut Inst) -> Verdict {
        let (op, within) = (inst.op, self.within);
        if is!(inst, Label FunctionEnd) {
            self.within = Within::BetweenBlocks;
            self.between_blocks(m, inst)?;
            return Err(
                fault!(["2.2.5"] "the block before this {op} has no terminator"; "end it with a branch or a return"),
            );
        }
        inst.block = m.blocks.len() as u32 - 1;
        m.blocks[inst.block as usize].end = inst.index + 1;
        self.within = if is_terminator(inst) { Within::BetweenBlocks } else { Within::Block };
        let before = m.at(inst.index - 1);
        match before.op {
            Opcode::LoopMerge => {
                ensure!(
                    is!(inst, Branch BranchConditional),
                    "OpLoopMerge must be right before OpBranch or OpBranchConditional"
                );
            }
            Opcode::SelectionMerge => {
                ensure!(
                    is!(inst, BranchConditional Switch),
                    "OpSelectionMerge must be right before OpBranchConditional or OpSwitch"
                );
            }
            _ => {}
        }
        match op {
            op!(Line NoLine) => self.within = within,
            Opcode::Phi => {
                self.within = within;
                ensure!(within == Within::Phis, ["2.4"] "OpPhi must be at the start of a block that is not the first");
            }
            op!(Variable UntypedVariableKHR) => {
                self.within = within;
                ensure!(within == Within::Variables,
                    ["2.4"] "a variable must be at the start of its function's first block";
                    "move it there");
            }
            op!(ExtInst ExtInstWithForwardRefsKHR) if m.is_debug_info(inst) => {
                ensure!(is_local_debug_info(m, inst),
                    ["2.4"] "{} must be outside functions, among the types", m.name_of(inst));
                if m.set_of(inst) != Some(SetKind::ShaderDebug) {
                    self.within = within;
                }
            }
            op!(Function FunctionParameter) => return Err(fault!(["2.4"] "{op} can't be in a block")),
            _ => {
                ensure!(section_of(inst).is_none(), ["2.4"] "{op} can't be in a function";
                    "move it before the functions")
            }
        }
        Ok(())
    }
}

/// The section of an instruction that is never in a function.
#[inline]
fn section_of(inst: &Inst) -> Option<Section> {
    Some(match inst.class {
        Class::TypeDeclaration | Class::ConstantCreation => Section::Declarations,
        Class::Annotation => Section::Annotations,
        _ => match inst.op {
            op!(Capability ConditionalCapabilityINTEL) => Section::Capabilities,
            op!(Extension ConditionalExtensionINTEL) => Section::Extensions,
            op!(ExtInstImport) => Section::Imports,
            op!(MemoryModel) => Section::MemoryModel,
            op!(SamplerImageAddressingModeNV) => Section::AddressingMode,
            op!(EntryPoint ConditionalEntryPointINTEL) => Section::EntryPoints,
            op!(ExecutionMode ExecutionModeId) => Section::Modes,
            op!(Source SourceContinued SourceExtension String) => Section::Sources,
            op!(Name MemberName) => Section::Names,
            op!(ModuleProcessed) => Section::Processes,
            op!(GraphConstantARM AsmTargetINTEL AsmINTEL AliasDomainDeclINTEL AliasScopeDeclINTEL
                AliasScopeListDeclINTEL) => Section::Declarations,
            op!(GraphEntryPointARM) => Section::Graphs,
            _ => return None,
        },
    })
}

#[inline]
fn is_terminator(inst: &Inst) -> bool {
    is!(inst, Branch BranchConditional Switch Return ReturnValue Kill Unreachable TerminateInvocation
        IgnoreIntersectionKHR TerminateRayKHR EmitMeshTasksEXT AbortKHR)
}

/// Whether it is debug information about a place in the code. The three sets number those alike.
fn is_local_debug_info(m: &Module, inst: &Inst) -> bool {
    m.is_debug_info(inst)
        && matches!(
            ShaderDebug(inst.arg(1)),
            any!(ShaderDebug: DebugScope DebugNoScope DebugDeclare DebugValue
            DebugLine DebugNoLine DebugFunctionDefinition)
        )
}
