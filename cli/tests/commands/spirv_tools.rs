//! `spirl opt`, and the binary under the names of SPIRV-Tools.
#![cfg(unix)]

use super::{folder_with, shell, text};
use std::path::{Path, PathBuf};

const SHADER: &str = "; Version: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1
OpName %main \"main\"
OpDecorate %n SpecId 17
OpDecorate %Word Block
OpMemberDecorate %Word 0 Offset 0
OpDecorate %used DescriptorSet 0
OpDecorate %used Binding 0
OpDecorate %idle DescriptorSet 0
OpDecorate %idle Binding 9
%void = OpTypeVoid
%Main = OpTypeFunction %void
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%n = OpSpecConstant %uint 4
%Word = OpTypeStruct %uint
%Buffer = OpTypePointer StorageBuffer %Word
%Shared = OpTypePointer StorageBuffer %uint
%Local = OpTypePointer Function %uint
%used = OpVariable %Buffer StorageBuffer
%idle = OpVariable %Buffer StorageBuffer
%main = OpFunction %void DontInline %Main
%entry = OpLabel
%local = OpVariable %Local Function
OpStore %local %n
%value = OpLoad %uint %local
%to = OpAccessChain %Shared %used %zero
OpStore %to %value
OpReturn
OpFunctionEnd
";

/// A folder with the shader as `a.spvasm` and `a.spv`, and the tools' names in `bin`.
fn project(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let folder = folder_with(name, &[files, &[("a.spvasm", SHADER), ("bin/.keep", "")]].concat());
    for tool in ["opt", "val", "as", "dis", "link"] {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_spirl"), folder.join(format!("bin/spirv-{tool}")))
            .unwrap();
    }
    output(&folder, "spirl as a.spvasm -o a.spv");
    folder
}

#[track_caller]
fn output(folder: &Path, line: &str) -> String {
    let done = shell(folder, line);
    assert!(done.status.success(), "{line}: {}", text(&done.stderr));
    text(&done.stdout).to_owned()
}

#[test]
fn flags_have_the_meaning_that_spirv_opt_gives_them() {
    let config = "# A comment\n--ssa-rewrite --set-spec-const-default-value \"17:8 3:1\"\n--strip-debug";
    let folder = project("opt", &[("passes", config)]);
    for (flags, has, lacks) in [
        ("--target-env=vulkan1.3", &["Version: 1.3", "Binding 9", "OpLoad"][..], &[][..]),
        ("-O -O -Os --target-env vulkan1.1", &["OpSpecConstant %uint 4"], &["Binding 9", "OpLoad"]),
        ("-O --preserve-bindings", &["Binding 9"], &["OpLoad"]),
        ("--ssa-rewrite --compact-ids --scalar-replacement=100", &["Binding 9"], &["OpLoad"]),
        ("-Oconfig=passes", &["OpSpecConstant %uint 8"], &["OpLoad", "OpName"]),
        ("--set-spec-const-default-value 0x11:7 --freeze-spec-const", &["OpConstant %uint 7"], &["OpSpec"]),
        ("--freeze-spec-const --set-spec-const-default-value=17:7", &["OpConstant %uint 4"], &["OpSpec"]),
        ("--switch-descriptorset=0:1 --switch-descriptorset=1:2", &["DescriptorSet 2"], &["DescriptorSet 1"]),
        ("--fix-opextinst-opcodes", &["DontInline"], &[]),
        ("--remove-dont-inline", &[], &["DontInline"]),
        ("--modify-maximal-reconvergence=add", &["MaximallyReconverges", "maximal_reconvergence"], &[]),
    ] {
        let result = output(
            &folder,
            &format!("cp a.spv b.spv && spirl opt {flags} b.spv -o b.spv && spirl dis b.spv"),
        );
        assert!(has.iter().all(|it| result.contains(it)), "{flags}: {result}");
        assert!(!lacks.iter().any(|it| result.contains(it)), "{flags}: {result}");
    }
}

#[test]
fn what_can_not_be_done_is_refused_and_writes_nothing() {
    let folder = project("opt refusals", &[]);
    for (flags, code, complaint) in [
        ("--sa-rewrite", 2, "ssa-rewrite"),
        ("--struct-packing=Word:std140", 2, "spirl can't do --struct-packing"),
        ("--switch-descriptorset=1", 2, "takes two sets"),
        ("a.spv", 2, "a second input"),
        ("--target-env=vulkan1.0", 1, "is SPIR-V 1.3"),
    ] {
        let done = shell(&folder, &format!("spirl opt {flags} a.spv -o b.spv"));
        assert!(
            done.status.code() == Some(code) && text(&done.stderr).contains(complaint),
            "{}",
            text(&done.stderr)
        );
        assert!(!folder.join("b.spv").exists());
    }
}

#[test]
fn compile_moves_bindings() {
    let line = "spirl compile a.spv --move 0=3 --move 0.9=1.2 --host upgrade-memory-model -o - | spirl dis -";
    let result = output(&project("host", &[]), line);
    let wanted = ["DescriptorSet 3", "DescriptorSet 1", "Binding 2", "Logical Vulkan"];
    assert!(wanted.iter().all(|it| result.contains(it)), "{result}");
}

#[test]
fn a_makefile_for_spirv_tools_builds_with_spirl_alone() {
    let makefile = "a.txt: a.spvasm
\tspirv-as --target-env vulkan1.1 < a.spvasm
\tspirv-link --use-highest-version --target-env vulkan1.3 out.spv -o linked.spv
\tspirv-opt -O --strip-debug --target-env=vulkan1.1 -o small.spv < linked.spv
\tspirv-val --target-env vulkan1.1 --scalar-block-layout small.spv
\tspirv-dis --nested-indent --raw-id -o a.txt < small.spv
bad:
\tspirv-val --target-env vulkan1.0 small.spv
";
    let Some(mut make) = spirl_testkit::tool("make") else { return };
    let folder = project("make", &[("Makefile", makefile)]);
    let done = make.current_dir(&folder).env("PATH", folder.join("bin")).output().unwrap();
    assert!(done.status.success(), "{}", text(&done.stderr));
    let result = std::fs::read_to_string(folder.join("a.txt")).unwrap();
    assert!(
        result.contains("Version: 1.3") && result.contains("OpStore") && !result.contains("OpLoad"),
        "{result}"
    );
    assert!(!make.arg("bad").output().unwrap().status.success());
}
