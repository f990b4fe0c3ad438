//! The limits that `VK_NV_cooperative_matrix2` sets on matrices of any size, and on those of a whole workgroup.

use crate::beyond_limit;
use crate::interface::CooperativeMatrix;
use ash::vk;
use spirl_ir::Error;
use spirl_ir::spv::Scope;
use std::ffi::c_void;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct MatrixLimits {
    invocations: u32,
    side: u32,
    /// How much workgroup memory the driver keeps for the matrices of a workgroup.
    reserved_bytes: u32,
}

/// `VkPhysicalDeviceCooperativeMatrix2PropertiesNV`, which is newer than `ash`.
#[repr(C)]
struct Properties {
    s_type: i32,
    next: *mut c_void,
    limits: MatrixLimits,
}

impl MatrixLimits {
    /// # Safety
    ///
    /// The handle is the instance's, and the device has the extension.
    pub unsafe fn of(instance: &ash::Instance, handle: vk::PhysicalDevice) -> Self {
        let mut own = Properties { s_type: 1000593002, next: std::ptr::null_mut(), limits: Self::default() };
        let mut head = vk::PhysicalDeviceProperties2 { p_next: (&raw mut own).cast(), ..Default::default() };
        // SAFETY: the device knows the structure.
        unsafe { instance.get_physical_device_properties2(handle, &mut head) };
        own.limits
    }

    /// The kernel has these `invocations`, and leaves `spare_bytes` of workgroup memory.
    pub fn check(self, matrix: &CooperativeMatrix, invocations: u64, spare_bytes: u64) -> Result<(), Error> {
        let Self { invocations: most, side, reserved_bytes } = self;
        let CooperativeMatrix { rows, columns, scope, .. } = *matrix;
        let why = if rows.max(columns) > side {
            format!("sides of at most {side}")
        } else if scope != Scope::Workgroup {
            return Ok(());
        } else if !invocations.is_power_of_two() || invocations > most.into() {
            format!("a workgroup whose size is a power of two up to {most}, not {invocations}")
        } else if spare_bytes < reserved_bytes.into() {
            format!("{reserved_bytes} bytes of workgroup memory, and the kernel leaves {spare_bytes}")
        } else {
            return Ok(());
        };
        Err(beyond_limit(format!("for {rows}x{columns} matrices in a {scope}, the device needs {why}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirl_ir::{Type, spv::CooperativeMatrixUse};

    #[test]
    fn each_limit_is_held() {
        let limits = MatrixLimits { invocations: 256, side: 1024, reserved_bytes: 8192 };
        let allows = |scope, rows, invocations, spare_bytes| {
            let usage = CooperativeMatrixUse::MatrixAKHR;
            let matrix = CooperativeMatrix { element: Type::F16, scope, rows, columns: 16, usage };
            limits.check(&matrix, invocations, spare_bytes).is_ok()
        };
        assert!(allows(Scope::Workgroup, 1024, 256, 8192) && allows(Scope::Subgroup, 16, 96, 0));
        assert!(!allows(Scope::Subgroup, 1040, 256, 8192));
        assert!(!allows(Scope::Workgroup, 16, 512, 8192) && !allows(Scope::Workgroup, 16, 96, 8192));
        assert!(!allows(Scope::Workgroup, 16, 256, 8191));
    }
}
