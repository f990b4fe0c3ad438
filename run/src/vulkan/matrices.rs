//! The products of cooperative matrices that a device has. One that it does not list gives wrong numbers, even
//! if each of its types is in some other.

use super::adapter::Adapter;
use super::features::Offers;
use super::limits::workgroup_bytes;
use super::matrix_limits::MatrixLimits;
use crate::interface::{CooperativeMatrix, Plan};
use ash::prelude::VkResult;
use ash::vk::{self, ComponentTypeKHR as Component};
use spirl_ir::spv::{
    CooperativeMatrixOperands as Modifiers, CooperativeMatrixUse, FPEncoding, Opcode, Scope,
};
use spirl_ir::{Context, Error, Type, TypeKind};
use spirl_spec::offer;
use std::ffi::c_void;

/// Each component, with its name and its type.
const COMPONENTS: [(Component, &str, Type); 11] = [
    (Component::FLOAT16, "f16", Type::F16),
    (Component::FLOAT32, "f32", Type::F32),
    (Component::FLOAT64, "f64", Type::F64),
    (Component::SINT8, "i8", Type::I8),
    (Component::UINT8, "u8", Type::U8),
    (Component::SINT16, "i16", Type::I16),
    (Component::UINT16, "u16", Type::U16),
    (Component::SINT32, "i32", Type::I32),
    (Component::UINT32, "u32", Type::U32),
    (Component::SINT64, "i64", Type::I64),
    (Component::UINT64, "u64", Type::U64),
];

/// The components that are newer than `ash`.
const ENCODINGS: [(Component, &str, FPEncoding); 3] = [
    (Component::from_raw(1000141000), "bfloat16", FPEncoding::BFloat16KHR),
    (Component::from_raw(1000491002), "e4m3", FPEncoding::Float8E4M3EXT),
    (Component::from_raw(1000491003), "e5m2", FPEncoding::Float8E5M2EXT),
];

/// A × B + C.
#[derive(Clone, Copy, Debug)]
struct Product {
    /// M, N and K.
    sizes: [u32; 3],
    /// Of A, B, C and the result.
    components: [Component; 4],
    saturates: bool,
    scope: Scope,
    /// Whether multiples of the sizes do too.
    is_flexible: bool,
    /// The size of workgroup that it needs, or 0.
    invocations: u32,
}

/// `VkCooperativeMatrixFlexibleDimensionsPropertiesNV`
#[repr(C)]
#[derive(Clone, Copy)]
struct Flexible {
    s_type: i32,
    next: *mut c_void,
    sizes: [u32; 3],
    components: [Component; 4],
    saturates: vk::Bool32,
    scope: u32,
    invocations: u32,
}

#[derive(Clone, Default)]
pub struct Matrices {
    products: Vec<Product>,
    limits: Option<MatrixLimits>,
}

impl Matrices {
    /// # Safety
    ///
    /// The handle is the instance's, and the offers are the device's.
    pub unsafe fn of(
        entry: &ash::Entry,
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
        offers: &Offers,
    ) -> VkResult<Self> {
        let mut all = Vec::new();
        if offers.has(offer!("VK_KHR_cooperative_matrix")) {
            let api = ash::khr::cooperative_matrix::Instance::new(entry, instance);
            // SAFETY: the device has the extension.
            let listed = unsafe { api.get_physical_device_cooperative_matrix_properties(handle) }?;
            all.extend(listed.iter().map(|it| Product {
                sizes: [it.m_size, it.n_size, it.k_size],
                components: [it.a_type, it.b_type, it.c_type, it.result_type],
                saturates: it.saturating_accumulation != 0,
                scope: Scope(it.scope.as_raw() as u32),
                is_flexible: false,
                invocations: 0,
            }));
        }
        if offers.has(offer!("cooperativeMatrixFlexibleDimensions")) {
            // SAFETY: the device has the extension.
            all.extend(unsafe { flexible(entry, instance, handle) }?.iter().map(|it| Product {
                sizes: it.sizes,
                components: it.components,
                saturates: it.saturates != 0,
                scope: Scope(it.scope),
                is_flexible: true,
                invocations: it.invocations,
            }));
        }
        let has_limits = offers.has(offer!("VK_NV_cooperative_matrix2"));
        // SAFETY: the device has the extension.
        Ok(Self { products: all, limits: has_limits.then(|| unsafe { MatrixLimits::of(instance, handle) }) })
    }
}

/// # Safety
///
/// The handle is the instance's, and the device has `VK_NV_cooperative_matrix2`.
unsafe fn flexible(
    entry: &ash::Entry,
    instance: &ash::Instance,
    handle: vk::PhysicalDevice,
) -> VkResult<Vec<Flexible>> {
    type List = unsafe extern "system" fn(vk::PhysicalDevice, *mut u32, *mut Flexible) -> vk::Result;
    let name = c"vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV";
    let blank = Flexible {
        s_type: 1000593001,
        next: std::ptr::null_mut(),
        sizes: [0; 3],
        components: Default::default(),
        saturates: 0,
        scope: 0,
        invocations: 0,
    };
    // SAFETY: the function of this name has this type, and writes no more than `count` structures.
    unsafe {
        let Some(list) = entry.get_instance_proc_addr(instance.handle(), name.as_ptr()) else {
            return Ok(Vec::new());
        };
        let (list, mut count) = (std::mem::transmute::<unsafe extern "system" fn(), List>(list), 0);
        list(handle, &mut count, std::ptr::null_mut()).result()?;
        let mut all = vec![blank; count as usize];
        list(handle, &mut count, all.as_mut_ptr()).result()?;
        all.truncate(count as usize);
        Ok(all)
    }
}

impl Product {
    /// Whether a matrix can be its A, B, C or result, by `role`.
    fn takes(&self, role: usize, matrix: &CooperativeMatrix, component: Option<Component>) -> bool {
        use CooperativeMatrixUse as Use;
        let [m, n, k] = self.sizes;
        let (usage, rows, columns) = match role {
            0 => (Use::MatrixAKHR, m, k),
            1 => (Use::MatrixBKHR, k, n),
            _ => (Use::MatrixAccumulatorKHR, m, n),
        };
        let suits = |size: u32, own| size == own || self.is_flexible && size > 0 && size.is_multiple_of(own);
        (usage, self.scope, Some(self.components[role])) == (matrix.usage, matrix.scope, component)
            && suits(matrix.rows, rows)
            && suits(matrix.columns, columns)
    }

    fn describe(&self) -> String {
        let ([m, n, k], [a, b, c, sum]) = (self.sizes, self.components.map(name_of));
        let saturating = if self.saturates { ", saturating" } else { "" };
        format!("{m}x{n}x{k} {a} * {b} + {c} -> {sum} in a {}{saturating}", self.scope)
    }
}

fn name_of(component: Component) -> &'static str {
    let mut names =
        COMPONENTS.iter().map(|row| (row.0, row.1)).chain(ENCODINGS.iter().map(|row| (row.0, row.1)));
    names.find(|row| row.0 == component).map_or("another type", |row| row.1)
}

/// The sign of an integer is the op's to say, not the type's.
fn component(cx: &Context, element: Type, is_signed: bool) -> Option<Component> {
    if let TypeKind::Generic { opcode: Opcode::TypeFloat, literals, .. } = *cx.type_kind(element) {
        let encoding = FPEncoding(*cx.literals(literals).get(1)?);
        return ENCODINGS.iter().find(|row| row.2 == encoding).map(|row| row.0);
    }
    let pairs =
        [[Type::U8, Type::I8], [Type::U16, Type::I16], [Type::U32, Type::I32], [Type::U64, Type::I64]];
    let ty = pairs
        .iter()
        .find(|pair| pair.contains(&element))
        .map_or(element, |pair| pair[usize::from(is_signed)]);
    COMPONENTS.iter().find(|row| row.2 == ty).map(|row| row.0)
}

/// Refuses a type of matrix or a product that the device does not list.
pub fn check(adapter: &Adapter, plan: &Plan) -> Result<(), Error> {
    let (module, has) = (&plan.kernel.module, |offer| adapter.offers.has(offer));
    let is_usable = |it: &&Product| {
        (!it.is_flexible || has(offer!("cooperativeMatrixFlexibleDimensions")))
            && (it.scope != Scope::Workgroup || has(offer!("cooperativeMatrixWorkgroupScope")))
            && [0, plan.invocations()].contains(&it.invocations.into())
    };
    let listed = adapter.matrices.products.iter().filter(is_usable);
    let lacks = |what: String| {
        let all: Vec<_> = listed.clone().map(Product::describe).collect();
        adapter.lacks(&what, "cooperative matrix ops").with_note(format!("its products: {}", all.join("; ")))
    };
    let (cx, shared) = (&module.cx, adapter.properties.limits.max_compute_shared_memory_size);
    let spare_bytes = u64::from(shared).saturating_sub(workgroup_bytes(plan)?);
    for func in plan.slots.functions.iter().map(|&func| &module[func]) {
        let matrix_of = |value| plan.constants.cooperative_matrix(func.type_of(cx, value));
        for op in func.ops().map(|op| &func[op]) {
            let Some(result) = op.result().map_or(Ok(None), matrix_of)? else { continue };
            let either = [false, true].map(|is_signed| component(cx, result.element, is_signed));
            let has_it =
                |it: &Product| (0..4).any(|role| either.iter().any(|&one| it.takes(role, &result, one)));
            if !listed.clone().any(has_it) {
                let CooperativeMatrix { element, rows, columns, usage, scope } = result;
                return Err(lacks(format!(
                    "{rows}x{columns} {usage} matrices of {} in a {scope}",
                    cx.type_name(element)
                )));
            }
            adapter
                .matrices
                .limits
                .map_or(Ok(()), |it| it.check(&result, plan.invocations(), spare_bytes))?;
            if let (Some(Opcode::CooperativeMatrixMulAddKHR), &[a, b, c]) = (op.kind.opcode(), &*op.operands)
                && let (Some(a), Some(b), Some(c)) = (matrix_of(a)?, matrix_of(b)?, matrix_of(c)?)
            {
                let modifiers = Modifiers(cx.literals(op.literals()).first().copied().unwrap_or(0));
                let matrices = [a, b, c, result];
                let wanted = product_of(cx, &matrices, modifiers);
                let is_it = |it: &Product| {
                    it.saturates == wanted.saturates
                        && (0..4).all(|role| it.takes(role, &matrices[role], Some(wanted.components[role])))
                };
                if !listed.clone().any(is_it) {
                    return Err(lacks(format!("the product {}", wanted.describe())));
                }
            }
        }
    }
    Ok(())
}

fn product_of(cx: &Context, matrices: &[CooperativeMatrix; 4], modifiers: Modifiers) -> Product {
    let signs = [
        Modifiers::MatrixASignedComponentsKHR,
        Modifiers::MatrixBSignedComponentsKHR,
        Modifiers::MatrixCSignedComponentsKHR,
        Modifiers::MatrixResultSignedComponentsKHR,
    ];
    let component = |role: usize| component(cx, matrices[role].element, modifiers.contains(signs[role]));
    let [a, b, ..] = matrices;
    Product {
        sizes: [a.rows, b.columns, a.columns],
        components: std::array::from_fn(|role| component(role).unwrap_or(Component::from_raw(-1))),
        saturates: modifiers.contains(Modifiers::SaturatingAccumulationKHR),
        scope: a.scope,
        is_flexible: false,
        invocations: 0,
    }
}
