//! What a module says of itself: its version, its models and its needs.

use crate::spv::{AddressingModel, Capability, MemoryModel, Version};
use crate::{Module, Provenance, SourceNote, Target};

impl Module {
    /// What narrows the environment, since [`Self::retarget`].
    pub fn target(&self) -> Option<&Target> {
        self.target.as_ref()
    }

    /// Sets [`Self::target`] alone.
    #[doc(hidden)]
    pub fn set_target(&mut self, target: Option<Target>) {
        self.target = target;
    }

    /// The version of SPIR-V that it is written in, which is at most the environment's.
    #[inline]
    pub fn version(&self) -> Version {
        self.version
    }

    /// Sets [`Self::version`].
    #[inline]
    pub fn set_version(&mut self, version: Version) {
        self.version = version;
    }

    /// Where it came from.
    #[inline]
    pub fn provenance(&self) -> Provenance {
        self.provenance
    }

    /// Sets [`Self::provenance`].
    #[inline]
    pub fn set_provenance(&mut self, provenance: Provenance) {
        self.provenance = provenance;
    }

    /// How pointers work.
    #[inline]
    pub fn addressing(&self) -> AddressingModel {
        self.addressing
    }

    /// Sets [`Self::addressing`].
    #[inline]
    pub fn set_addressing(&mut self, addressing: AddressingModel) {
        self.addressing = addressing;
    }

    /// The memory model. OpenCL's makes this a Kernel module.
    #[inline]
    pub fn memory_model(&self) -> MemoryModel {
        self.memory_model
    }

    /// Sets [`Self::memory_model`].
    #[inline]
    pub fn set_memory_model(&mut self, memory_model: MemoryModel) {
        self.memory_model = memory_model;
    }

    /// Capabilities that it was read with or told to require. The emitter adds those that it can derive.
    #[inline]
    pub fn capabilities(&self) -> &[Capability] {
        &self.capabilities
    }

    /// Whether it declares a capability that is newer than the grammar, and may mean anything.
    #[doc(hidden)]
    pub fn has_unknown_capability(&self) -> bool {
        self.capabilities.iter().any(|it| it.enumerant().is_none())
    }

    /// [`Self::capabilities`], to change them.
    pub fn capabilities_mut(&mut self) -> &mut Vec<Capability> {
        &mut self.capabilities
    }

    /// Likewise, extensions.
    #[inline]
    pub fn extensions(&self) -> &[String] {
        &self.extensions
    }

    /// [`Self::extensions`], to change them.
    pub fn extensions_mut(&mut self) -> &mut Vec<String> {
        &mut self.extensions
    }

    /// What it says about its source.
    #[inline]
    pub fn notes(&self) -> &[SourceNote] {
        &self.notes
    }

    /// [`Self::notes`], to change them.
    pub fn notes_mut(&mut self) -> &mut Vec<SourceNote> {
        &mut self.notes
    }
}
