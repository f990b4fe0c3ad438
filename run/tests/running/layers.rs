//! The other tests again, under Vulkan's validation layers, which see what lavapipe forgives.

use std::path::PathBuf;
use std::process::Command;

#[test]
fn the_validation_layers_are_silent() {
    let Some(prefix) = std::env::var_os("SPIRL_VULKAN_LAYERS").map(PathBuf::from) else {
        return spirl_testkit::skip("what needs Vulkan's validation layers (scripts/test installs them)");
    };
    let libraries = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let libraries = std::env::split_paths(&libraries).chain([prefix.join("lib")]);
    let mut tests = Command::new(std::env::current_exe().unwrap());
    tests.args(["--skip", "layers::", "--skip", "sanitizer::", "--skip", "opencl::"]);
    tests.env("VK_LAYER_PATH", prefix.join("share/vulkan/explicit_layer.d"));
    tests.env("LD_LIBRARY_PATH", std::env::join_paths(libraries).unwrap());
    tests.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").env("VK_LOADER_DEBUG", "layer");
    // This finds a missing barrier, which lavapipe does not need.
    tests.env("VK_LAYER_VALIDATE_SYNC", "1").env("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1");
    let done = tests.output().unwrap();
    let said = String::from_utf8_lossy(&done.stdout) + String::from_utf8_lossy(&done.stderr);
    assert!(said.contains("Insert instance layer \"VK_LAYER_KHRONOS_validation\""), "{said}");
    assert!(
        done.status.success() && !said.contains("Validation Error"),
        "{}",
        String::from_utf8_lossy(&done.stdout)
    );
}
